"""The feed: stored units in, shuffled blocks of training steps out, in bounded memory."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.threads import made_ahead
from sparknlp_embed.training.cell_chunks import CellChunks
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.schedule import Buffer, Schedule
from sparknlp_embed.training.word_chunks import WordChunks

_REMOTE_READERS = 16  # an object store is slow to answer, but answers many at once
_MOST_THREADS = 12


@dataclass(frozen=True)
class StepBlock:
    """The batches of up to `block_steps` steps. Arrays have room for all, so shapes never vary."""

    steps: int
    batches: tuple[NDArray[Any], ...]  # each (block_steps, chunks, length)
    rates: NDArray[np.float32]  # (block_steps,)
    round: tuple[int, int]  # the epoch, and the round within it
    epochs_done: float  # after this block


class Feed:
    """The replicas' batches. They follow from the plan alone, whichever thread makes them."""

    def __init__(self, plan: Plan, vocabulary: pa.Table):
        self.plan = plan
        self.chunks: Any = (CellChunks if plan.reads_cells else WordChunks)(plan, vocabulary)
        # A GPU leaves the cores free, and needs them all. On CPU a step costs 10 times its batch.
        self.threads = min(max(1, plan.cores - 1), _MOST_THREADS) if plan.gpu else 1

    def blocks(self, start: Schedule, replica: int = 0) -> Iterator[StepBlock]:
        """A replica's blocks from `start` to the end of training, made ahead on threads."""
        jobs = ((epoch, buffer) for epoch in start.onward() for buffer in epoch.buffers(replica))
        for blocks in made_ahead(lambda job: self._blocks(*job), jobs, self.threads):
            yield from blocks

    def _blocks(self, schedule: Schedule, buffer: Buffer) -> list[StepBlock]:
        plan, units = self.plan, buffer.units.tolist()

        def generator(unit: int, purpose: int) -> np.random.Generator:
            return np.random.default_rng([plan.seed, schedule.epoch, unit, purpose])

        with ThreadPoolExecutor(1 if plan.source.is_local else _REMOTE_READERS) as pool:
            read = list(pool.map(lambda unit: self.chunks.read(unit, generator(unit, 2)), units))
        batches = self.chunks.batches(read, generator(units[0], 3))
        ends = np.linspace(buffer.start, buffer.end, len(batches[0]) + 1)
        shares = (ends[:-1] + ends[1:]) / 2
        rates, rounds = schedule.learning_rates(shares), (shares * schedule.rounds).astype(int)
        blocks = []
        for number in np.unique(rounds[rounds >= schedule.first_round]).tolist():
            first, end = np.searchsorted(rounds, [number, number + 1]).tolist()
            for start in range(first, end, plan.block_steps):
                stop = min(start + plan.block_steps, end)
                *arrays, block_rates = (self._filled(a[start:]) for a in (*batches, rates))
                done = float(schedule.epochs_done(ends[stop]))
                when = schedule.epoch, number
                blocks.append(StepBlock(stop - start, tuple(arrays), block_rates, when, done))
        return blocks

    def _filled(self, steps: NDArray[Any]) -> NDArray[Any]:
        size = self.plan.block_steps
        return steps[:size] if len(steps) >= size else np.resize(steps, (size, *steps.shape[1:]))
