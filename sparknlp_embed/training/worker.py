"""A Keras worker's work: train, and on worker 0 write the model."""

from importlib import import_module

import numpy as np
import tensorflow as tf

from sparknlp_embed.compiling import start_numba
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.devices import check_device
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.versions import GATE_WORDS
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.checkpoints import Checkpoints
from sparknlp_embed.training.communicator import Alone, Communicator
from sparknlp_embed.training.finish import finish
from sparknlp_embed.training.job_spec import VectorJobSpec
from sparknlp_embed.training.loop import fit
from sparknlp_embed.training.model import Model, make_model
from sparknlp_embed.training.optimizer import INITIAL_SQUARES
from sparknlp_embed.training.warm_start.weights import start_from
from sparknlp_embed.training.xla import set_up_xla
from sparknlp_embed.vectors.neighbours import Matrix

_CALL_ROWS = 1 << 16

# A worker imports this ahead of its work, which would otherwise begin by waiting for these.
start_numba()
import_module("pandas")  # as pyarrow does at its first array


def work(spec: VectorJobSpec, rank: int, reporter: Reporter) -> None:
    plan = spec.plan
    set_up_xla(plan)
    check_device(plan.gpu)
    communicator = _join_workers(reporter) if plan.workers > 1 else Alone()
    reporter.start()
    vocabulary = plan.vocabulary.read_table()
    checkpoints = Checkpoints(plan, spec.checkpoints, spec.start, spec.checkpoint_seconds)
    try:
        model = make_model(plan)
        remove_inertia = spec.warm_start and start_from(spec.warm_start, model, vocabulary["token"])
        fit(model, Feed(plan, vocabulary), communicator, checkpoints, reporter)
        if remove_inertia:
            remove_inertia()
    except tf.errors.ResourceExhaustedError:
        raise InputError(
            f"worker {rank} ran out of {'GPU ' * plan.gpu}memory.\n"
            "Lower vocabulary.max_size, training.dimensions or training.batch_tokens."
        ) from None
    if rank == 0:
        vectors, for_the_gate = word_vectors(model, plan.words, plan.add_outputs), None
        if len(model.tables) > 1 and not plan.add_outputs:
            for_the_gate = word_vectors(model, min(plan.words, GATE_WORDS))
        finish(spec, vocabulary, vectors, model.state(), reporter.status, for_the_gate)


def word_vectors(model: Model, words: int, add_outputs: bool = True) -> Matrix:
    """The model's vectors of the commonest `words`, with zeros for one that was never trained."""
    vectors = np.empty((words, model.plan.dimensions), np.float32)
    for start in range(0, len(vectors), _CALL_ROWS):
        end = min(start + _CALL_ROWS, len(vectors))
        vectors[start:end] = model(np.arange(start, end, dtype=np.int32), add_outputs=add_outputs)
    # A word that was in no pair still has its random start, which would pass for a meaning.
    vectors[model.tables[0].squares.numpy()[:words] == np.float32(INITIAL_SQUARES)] = 0
    return vectors


def _join_workers(reporter: Reporter) -> Communicator:
    from sparknlp_embed.runtime.transport import HorovodTransport

    return HorovodTransport(reporter)
