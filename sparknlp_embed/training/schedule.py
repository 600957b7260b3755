"""Who trains on what, and when.

An epoch is a seeded order of the units, whatever the number of replicas. Each replica takes a
stretch of it, and reads that in buffers. The epoch is also cut into rounds: all replicas have the
same number, however many batches they have, and they merge after each.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.training.plan import Plan

Indices = NDArray[np.int64]

OPEN_PARTS = 32  # parts whose units are mixed with each other


@dataclass(frozen=True)
class Buffer:
    """Units whose chunks are shuffled together, and where they lie in a replica's stretch."""

    units: Indices
    start: float
    end: float


@dataclass(frozen=True)
class Schedule:
    """An epoch, or what is left of it."""

    plan: Plan
    epoch: int = 0
    skipped: tuple[int, ...] = ()  # units that another set of workers finished
    first_round: int = 0  # those before it are finished

    @cached_property
    def tokens(self) -> int:
        """The tokens of this epoch, less those of the skipped units."""
        return self.plan.tokens - int(self.plan.units.tokens[list(self.skipped)].sum())

    @property
    def rounds(self) -> int:
        return max(1, math.ceil(self.tokens / self.plan.all_replicas / self.plan.merge_tokens))

    def onward(self) -> Iterator[Schedule]:
        """This epoch and the later ones."""
        for epoch in range(self.epoch, self.plan.epochs):
            yield self if epoch == self.epoch else Schedule(self.plan, epoch)

    def after_round(self) -> Schedule:
        """The schedule once the current round is done: the next round, or the next epoch."""
        if self.first_round + 1 == self.rounds:
            return Schedule(self.plan, self.epoch + 1)
        return replace(self, first_round=self.first_round + 1)

    @property
    def start(self) -> float:
        """The epochs done before the first round."""
        return float(self.epochs_done(np.array(self.first_round / self.rounds)))

    def epochs_done(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far training has come when each replica is `shares` through its stretch."""
        return self.epoch + 1 - (1 - shares) * self.tokens / self.plan.tokens

    def learning_rates(self, shares: NDArray[np.float64]) -> NDArray[np.float32]:
        """The rate rises from zero, and then falls to zero as the fourth root of the share left."""
        plan, done = self.plan, self.epochs_done(shares)
        rates = np.minimum(done / plan.warm_up_epochs, 1) * (1 - done / plan.epochs) ** 0.25
        return (plan.learning_rate * rates).astype(np.float32)

    def buffers(self, replica: int) -> list[Buffer]:
        """A replica's buffers, without those that ended before the first round."""
        return [b for b in self._buffers(self._stretches[replica]) if not self._is_finished(b)]

    def finished_units(self) -> tuple[int, ...]:
        """The units that other workers may skip on resuming. Half-done buffers are repeated."""
        buffers = (b for stretch in self._stretches for b in self._buffers(stretch))
        finished = (unit for b in buffers if self._is_finished(b) for unit in b.units.tolist())
        return (*self.skipped, *finished)

    def _is_finished(self, buffer: Buffer) -> bool:
        return buffer.end * self.rounds <= self.first_round

    @cached_property
    def _stretches(self) -> list[Indices]:
        """Each replica's units, with its fair share of the tokens.

        A buffer's words are each other's negatives, so it has to be a fair sample of the corpus.
        The units of `OPEN_PARTS` parts are therefore shuffled before they are shared out. More
        would need more dictionaries in memory; files of cells have none.
        """
        plan, generator = self.plan, np.random.default_rng([self.plan.seed, self.epoch])
        parts = 1 if plan.reads_cells else len(plan.units.files)
        groups = generator.permutation(parts) % math.ceil(parts / OPEN_PARTS)
        units = generator.permutation(len(plan.units))
        units = units[np.argsort(groups[plan.units.file_of[units] % parts], kind="stable")]
        units = units[(plan.units.tokens[units] > 0) & ~np.isin(units, self.skipped)]
        tokens = plan.units.tokens[units]
        owners = (tokens.cumsum() - tokens / 2) * plan.all_replicas // tokens.sum()
        return np.split(units, np.searchsorted(owners, np.arange(1, plan.all_replicas)))

    def _buffers(self, stretch: Indices) -> Iterator[Buffer]:
        if not len(stretch):
            return
        tokens = self.plan.units.tokens
        total, start = int(tokens[stretch].sum()), 0
        for units in np.array_split(stretch, math.ceil(len(stretch) / self.plan.buffer_units)):
            end = start + int(tokens[units].sum())
            yield Buffer(units, start / total, end / total)
            start = end
