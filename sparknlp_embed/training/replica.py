"""Replicas: copies of the model that a worker trains side by side, each on a thread of its own.

A step is too short to share among cores. So each core trains its own copy on its own text for a
round, and then the copies are merged.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.training.batches import Feed, StepBlock
from sparknlp_embed.training.model import Model, Tables
from sparknlp_embed.training.schedule import Schedule
from sparknlp_embed.training.xla import TrainBlock, compile_block, copy_of, variables_of


class Replica:
    def __init__(
        self,
        model: Model,
        train_block: TrainBlock,
        blocks: Iterator[StepBlock],
        report: Callable[[float], None],
    ):
        self._model, self._train_block, self._report = model, train_block, report
        self._blocks, self._upcoming = blocks, list[StepBlock]()
        self.tables: Tables = variables_of(model)
        if model.plan.all_replicas > 1:  # the only replica trains the model itself
            self.tables = copy_of(self.tables)
        # For each table, the rows that may have changed since the last merge.
        self.touched = [np.zeros(table.squares.shape, bool) for table in self.tables]

    def train_round(self, schedule: Schedule) -> NDArray[np.float64]:
        """Train on this replica's blocks of the current round, and return the model's sums."""
        sums = np.zeros(3)
        # A replica that has diverged goes straight to the others, so that all stop together.
        while np.isfinite(sums[0]) and (block := self._next_block(schedule)):
            sums += self._train_block(self.tables, block)
            self._note_rows(block)
            self._report(block.epochs_done)
        return sums

    def _next_block(self, schedule: Schedule) -> StepBlock | None:
        """The next one, unless it is of a later round."""
        block = self._upcoming.pop() if self._upcoming else next(self._blocks, None)
        if block and block.round != (schedule.epoch, schedule.first_round):
            self._upcoming.append(block)
            return None
        return block

    def _note_rows(self, block: StepBlock) -> None:
        if self._model.plan.all_replicas == 1:
            return
        rows_by_table = self._model.touched([array[: block.steps] for array in block.batches])
        for touched, arrays in zip(self.touched, rows_by_table, strict=True):
            for rows in arrays:
                touched[rows] = True


def make_replicas(
    model: Model, feed: Feed, start: Schedule, rank: int, reporter: Reporter
) -> list[Replica]:
    """The replicas of the worker of this `rank`. They keep pace, so only the first reports."""
    train_block, count = compile_block(model), model.plan.replicas
    return [
        Replica(
            model,
            train_block,
            feed.blocks(start, rank * count + number),
            reporter.report if number == 0 else lambda epochs_done: None,
        )
        for number in range(count)
    ]
