"""The training loop on TensorFlow, the same for one worker and for many."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.training.batches import Feed, StepBlock
from sparknlp_embed.training.checkpoints import Checkpoints, Progress
from sparknlp_embed.training.communicator import Communicator
from sparknlp_embed.training.model import Model
from sparknlp_embed.training.objectives import Tensor
from sparknlp_embed.training.plan import Plan

_DIVERGED, _DIVERGED_AT_THE_END = 20, 1.5  # times the loss of an untrained model


def fit(
    model: Model,
    feed: Feed,
    communicator: Communicator,
    checkpoints: Checkpoints,
    reporter: Reporter,
) -> list[float]:
    """Train on from the last checkpoint, if there is one, and return each epoch's mean loss."""
    plan, train_block = model.plan, compile_block(model)
    progress = checkpoints.restore(model.state())
    communicator.start(model)
    blocks: Iterator[StepBlock] = feed.blocks(progress.schedule)
    block = next(blocks, None)
    while (schedule := progress.schedule).epoch < plan.epochs:
        sums = np.zeros(3)
        while block and block.round == (schedule.epoch, schedule.first_round):
            sums += train_block(block)
            communicator.trained(block)
            reporter.report(block.epochs_done)
            # A worker that has diverged goes straight to the others, so that all stop together.
            block = next(blocks, None) if np.isfinite(sums[0]) else None
        everyone = communicator.gather(np.append(sums, checkpoints.is_due()))
        progress = _advance(progress, everyone[:, :3].sum(axis=0))
        communicator.merge()
        reporter.status.losses = progress.losses
        is_due = everyone[0, 3] and progress.schedule.epoch < plan.epochs
        if is_due or progress.schedule.epoch > schedule.epoch:
            _check_same_weights(model, communicator)
        if is_due and communicator.rank == 0:
            checkpoints.save(progress, model.state())
    return list(progress.losses)


def compile_block(model: Model) -> Callable[[StepBlock], NDArray[np.float32]]:
    """A function that trains on a block in one XLA call, and returns its three sums."""

    @tf.function(jit_compile=True, autograph=False)  # type: ignore[untyped-decorator]
    def run(batches: tuple[Tensor, ...], rates: Tensor, steps: Tensor) -> Tensor:
        # XLA updates variables in place, whereas it would copy a table passed as an argument.
        values = keras.tree.map_structure(keras.ops.convert_to_tensor, model.tables)
        values, sums = model.run_steps(values, batches, rates, steps)
        keras.tree.map_structure(lambda variable, new: variable.assign(new), model.tables, values)
        return sums

    return lambda block: run(block.batches, block.rates, tf.constant(block.steps)).numpy()


def _advance(progress: Progress, round_sums: NDArray[np.float64]) -> Progress:
    """The progress after a round. Every worker computes the same, and so raises the same errors."""
    schedule, plan = progress.schedule, progress.schedule.plan
    loss, examples, untrained_loss = (progress.sums + round_sums).tolist()
    _check_loss(loss, math.inf, plan, schedule.epoch)
    upcoming = schedule.after_round()
    if upcoming.epoch == schedule.epoch:
        return replace(progress, schedule=upcoming, sums=(loss, examples, untrained_loss))
    if not examples:
        raise InputError(
            "nothing to learn from: no document kept two vocabulary words after subsampling.\n"
            "A document is a line or a row, and needs several words."
        )
    limit = _DIVERGED_AT_THE_END if upcoming.epoch == plan.epochs else _DIVERGED
    _check_loss(loss / examples, limit * untrained_loss / examples, plan, schedule.epoch)
    return Progress(upcoming, losses=(*progress.losses, loss / examples))


def _check_loss(loss: float, limit: float, plan: Plan, epoch: int) -> None:
    if not loss < limit:  # true for NaN too
        raise EmbedError(
            f"training diverged: the loss became {loss:.3g} in epoch {epoch + 1}, so nothing was "
            f"published.\nLower training.learning_rate, which was {plan.learning_rate:.3g}."
        )


def _check_same_weights(model: Model, communicator: Communicator) -> None:
    if model.plan.workers == 1:
        return
    checksum = 0
    for variable in model.state().values():
        checksum = zlib.crc32(variable.value.read_value_no_copy(), checksum)
    checksums = communicator.gather(np.array([checksum], np.float64))[:, 0]
    if differing := np.flatnonzero(checksums != checksums[0]).tolist():
        raise EmbedError(
            f"the weights of workers {differing} differ from those of worker 0 after a merge, so "
            "nothing was published."
        )
