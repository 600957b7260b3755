"""Who trains on what, and when.

An epoch is a seeded order of the units, whatever the number of workers. Each worker takes a stretch
of it, and reads that in buffers. The epoch is also cut into rounds: all workers have the same
number, however many batches they have, and they merge after each.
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
    """Units whose chunks are shuffled together, and where they lie in a worker's stretch."""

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
        return max(1, math.ceil(self.tokens / self.plan.workers / self.plan.merge_tokens))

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
        """How far training has come when each worker is `shares` through its stretch."""
        return self.epoch + 1 - (1 - shares) * self.tokens / self.plan.tokens

    def learning_rates(self, shares: NDArray[np.float64]) -> NDArray[np.float32]:
        """The rate rises from zero, and then falls to zero as the root of the share left."""
        plan, done = self.plan, self.epochs_done(shares)
        rates = np.minimum(done / plan.warm_up_epochs, 1) * np.sqrt(1 - done / plan.epochs)
        return (plan.learning_rate * rates).astype(np.float32)

    def buffers(self, rank: int) -> list[Buffer]:
        """A worker's buffers, without those that ended before the first round."""
        return [b for b in self._buffers(self._stretches()[rank]) if not self._is_finished(b)]

    def finished_units(self) -> tuple[int, ...]:
        """The units that other workers may skip on resuming. Half-done buffers are repeated."""
        buffers = (b for stretch in self._stretches() for b in self._buffers(stretch))
        finished = (unit for b in buffers if self._is_finished(b) for unit in b.units.tolist())
        return (*self.skipped, *finished)

    def _is_finished(self, buffer: Buffer) -> bool:
        return buffer.end * self.rounds <= self.first_round

    def _parts(self) -> Indices:
        """Each unit's group: its part, whose units share a dictionary; or for cells, itself."""
        units = self.plan.units
        return np.arange(len(units)) if self.plan.reads_cells else units.file_of

    def _stretches(self) -> list[Indices]:
        """Each worker's units, with its fair share of the tokens."""
        plan, parts = self.plan, self._parts()
        places = np.random.default_rng([plan.seed, self.epoch]).permutation(parts[-1] + 1)
        units = np.argsort(places[parts], kind="stable")
        units = units[(plan.units.tokens[units] > 0) & ~np.isin(units, self.skipped)]
        tokens = plan.units.tokens[units]
        owners = (tokens.cumsum() - tokens / 2) * plan.workers // tokens.sum()
        return np.split(units, np.searchsorted(owners, np.arange(1, plan.workers)))

    def _buffers(self, stretch: Indices) -> Iterator[Buffer]:
        if not len(stretch):
            return
        plan = self.plan
        generator = np.random.default_rng([plan.seed, self.epoch, stretch[0], 1])
        total, start = int(plan.units.tokens[stretch].sum()), 0
        part_starts = np.flatnonzero(np.diff(self._parts()[stretch], prepend=-1))
        open_parts = len(part_starts) if plan.reads_cells else OPEN_PARTS
        for mixed in np.split(stretch, part_starts[open_parts::open_parts]):
            count = math.ceil(len(mixed) / plan.buffer_units)
            for units in np.array_split(generator.permutation(mixed), count):
                end = start + int(plan.units.tokens[units].sum())
                yield Buffer(units, start / total, end / total)
                start = end
