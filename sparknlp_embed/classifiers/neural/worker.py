"""A network's worker: train, judge a share of the validation rows, and on worker 0 write."""

import keras
import tensorflow as tf

from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.findings import combined, validate
from sparknlp_embed.classifiers.neural.fitting import Allreduce, Trainer
from sparknlp_embed.classifiers.neural.model import NeuralModel
from sparknlp_embed.classifiers.neural.networks import (
    build_network,
    start_from_ratios,
    start_from_vectors,
)
from sparknlp_embed.classifiers.neural.plan import NetworkJobSpec
from sparknlp_embed.classifiers.neural.staging import RATIOS
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.devices import check_device
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.layout import table_file
from sparknlp_embed.store.versions import MATRIX, write_lookup
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.text.word_index import WordIndex


def work(spec: NetworkJobSpec, rank: int, reporter: Reporter) -> None:
    plan = spec.plan
    tf.config.threading.set_intra_op_parallelism_threads(plan.cores)
    check_device(plan.gpu)
    allreduce = _join_workers(reporter) if plan.workers > 1 else lambda values: values
    reporter.start()
    keras.utils.set_random_seed(plan.seed % 2**31)
    network = build_network(plan, spec.words)
    if (spec.start / MATRIX).exists():
        start_from_vectors(network, (spec.start / MATRIX).read_array())
    elif plan.starts_from_ratios:
        start_from_ratios(network, plan, (spec.start / RATIOS).read_array())
    try:
        trainer = Trainer(network, spec, rank, allreduce, reporter)
        reporter.status.usage["best_epoch"], calibration = trainer.fit()
    except tf.errors.ResourceExhaustedError:
        raise InputError(
            f"worker {rank} ran out of memory. Lower classifier.batch_size or classifier.length."
        ) from None
    vocabulary = table_file(spec.start / "vocabulary").read_table()
    model = NeuralModel(network, WordIndex(vocabulary["token"]), plan.length)
    classifier = Classifier(spec.examples.labels, Tokenizer(), model, calibration)
    parts = spec.examples.parts[rank :: plan.workers]
    findings = combined(validate(classifier, part) for part in parts)
    spec.findings_file(rank).write_text(findings.model_dump_json())
    if rank == 0:
        model.write(spec.result)
        spec.calibration_file.write_text(calibration.model_dump_json())
        embedding = network.get_layer("embedding").embeddings.numpy()
        write_lookup(spec.result, vocabulary, embedding[FIRST_ID:])


def _join_workers(reporter: Reporter) -> Allreduce:
    from sparknlp_embed.runtime.transport import HorovodTransport

    return HorovodTransport(reporter).allreduce
