"""The training loop on TensorFlow, the same for one worker and for many."""

import math
from collections.abc import Callable
from typing import Protocol

import keras
import numpy as np
import pyarrow as pa
import tensorflow as tf
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.training.batches import Block, Feed, prefetched
from sparknlp_embed.training.model import WordModel
from sparknlp_embed.training.objectives import Batch, Tensor
from sparknlp_embed.training.plan import Plan

_PREFETCHED_BLOCKS = 8
_DIVERGED = 1.5  # times the loss of an untrained model, in the last epoch


class Team(Protocol):
    """The other workers."""

    rank: int

    def merge(self, model: WordModel, block: Block | None) -> bool:
        """Share what `block` taught. False once every worker has come to the end of the epoch."""

    def end_epoch(self, model: WordModel, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        """The total of all workers' `sums`."""


class Alone:
    rank = 0

    def merge(self, model: WordModel, block: Block | None) -> bool:
        return block is not None

    def end_epoch(self, model: WordModel, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        return sums


def fit(
    model: WordModel,
    plan: Plan,
    vocabulary: pa.Table,
    team: Team,
    report: Callable[[float, list[float]], None],
) -> list[float]:
    """Train, and return each epoch's mean loss. `report` gets the epochs done and those losses."""
    train_block = compile_block(model)
    feed = Feed(plan, vocabulary, team.rank)
    losses: list[float] = []
    for epoch in range(plan.epochs):
        blocks = prefetched(feed.epoch(epoch), _PREFETCHED_BLOCKS)
        sums = np.zeros(2)  # loss, examples
        while True:
            # A worker that has run out goes on merging until all have.
            block = next(blocks, None)
            if block:
                sums += train_block(block)
                _check_loss(sums[0], math.inf, plan, epoch)
                report(epoch + block.done, losses)
            if not team.merge(model, block):
                break
        loss, examples = team.end_epoch(model, sums)
        if not examples:
            raise InputError(
                "nothing to learn from: no document kept two vocabulary words after subsampling.\n"
                "A document is a line or a row, and needs several words."
            )
        losses.append(float(loss / examples))
        report(epoch + 1, losses)
    untrained_loss = (1 + plan.negatives) * math.log(2)
    _check_loss(losses[-1], _DIVERGED * untrained_loss, plan, plan.epochs - 1)
    return losses


def compile_block(model: WordModel) -> Callable[[Block], NDArray[np.float32]]:
    """A function that trains on a block in one XLA call, and returns its loss and examples."""

    @tf.function(jit_compile=True, autograph=False)  # type: ignore[untyped-decorator]
    def run(batches: Batch, rates: Tensor, steps: Tensor) -> Tensor:
        # XLA updates variables in place, whereas it would copy a table passed as an argument.
        values = keras.tree.map_structure(keras.ops.convert_to_tensor, model.tables)
        values, sums = model.run_steps(values, batches, rates, steps)
        keras.tree.map_structure(lambda variable, new: variable.assign(new), model.tables, values)
        return sums

    def train_block(block: Block) -> NDArray[np.float32]:
        batches = Batch(block.words, block.documents, block.negatives)
        return run(batches, block.rates, tf.constant(block.steps)).numpy()

    return train_block


def _check_loss(loss: float, limit: float, plan: Plan, epoch: int) -> None:
    if not loss < limit:  # true for NaN too
        raise EmbedError(
            f"training diverged: the loss became {loss:.3g} in epoch {epoch + 1}, so nothing was "
            f"published.\nLower training.learning_rate, which was {plan.learning_rate:.3g}."
        )
