"""The feed: stored documents in, shuffled blocks of training steps out, in bounded memory."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store.parts import read_id_map, read_tokens
from sparknlp_embed.training.plan import Plan, Unit, keep_probabilities

Ids = NDArray[np.int32]
Item = TypeVar("Item")

_OPEN_PARTS = 32  # parts whose units are mixed with each other
_BUFFER_UNITS = 32  # units whose chunks are mixed with each other: about 2 million tokens
_WARM_UP_EPOCHS, _WARM_UP_SHARE = 0.3, 0.1  # whichever is longer
_NOISE_POWER = 0.75


@dataclass(frozen=True)
class Block:
    """The batches of up to `block_steps` steps. Arrays have room for all, so shapes never vary."""

    steps: int
    words: Ids  # (block_steps, chunks, length): rows of the vocabulary
    documents: Ids  # (block_steps, chunks, length): equal where two words are in one document
    negatives: Ids  # (block_steps, chunks, chunk_negatives)
    rates: NDArray[np.float32]  # (block_steps,)
    done: float  # the share of this worker's epoch that is behind it after this block


def shard(plan: Plan, epoch: int, rank: int) -> list[Unit]:
    """A worker's units: a stretch of the epoch's order of parts, with its fair share of tokens."""
    parts = [list(units) for _, units in groupby(plan.units, lambda unit: unit.part)]
    order = np.random.default_rng([plan.seed, epoch]).permutation(len(parts))
    units = [unit for index in order for unit in parts[index] if unit.tokens]
    tokens = np.array([unit.tokens for unit in units])
    owners = (tokens.cumsum() - tokens / 2) * plan.workers // tokens.sum()
    return [unit for unit, owner in zip(units, owners, strict=True) if owner == rank]


class Feed:
    """One worker's batches."""

    def __init__(self, plan: Plan, vocabulary: pa.Table, rank: int = 0):
        self.plan, self.rank = plan, rank
        self.words = vocabulary["token"].combine_chunks()
        counts = vocabulary["count"].to_numpy()
        # The extra 0 is where -1, a word outside the vocabulary, looks.
        self.keep = np.append(keep_probabilities(counts, plan.sample), np.float32(0))
        self.noise = _noise_table(counts)

    def epoch(self, epoch: int) -> Iterator[Block]:
        plan = self.plan
        units = shard(plan, epoch, self.rank)
        generator = np.random.default_rng([plan.seed, epoch, 1 + self.rank])
        total, start = sum(unit.tokens for unit in units), 0
        for tokens, words, documents in self._buffers(units, epoch, generator):
            span = start / total, (start + tokens) / total
            yield from self._blocks(words, documents, epoch, span, generator)
            start += tokens

    def _buffers(
        self, units: Sequence[Unit], epoch: int, generator: np.random.Generator
    ) -> Iterator[tuple[int, Ids, Ids]]:
        """Subsampled words and their document numbers, from units drawn across several parts."""
        parts = [list(group) for _, group in groupby(units, lambda unit: unit.part)]
        for first in range(0, len(parts), _OPEN_PARTS):
            open_units = [unit for part in parts[first : first + _OPEN_PARTS] for unit in part]
            id_map = cache(lambda part: read_id_map(self.plan.store, part, self.words))
            order = generator.permutation(len(open_units))
            for indices in np.array_split(order, -(-len(order) // _BUFFER_UNITS)):
                chosen = [open_units[index] for index in indices]
                streams = [self._subsample(unit, id_map(unit.part), epoch) for unit in chosen]
                # Document numbers restart in each unit, so make them differ between units.
                documents = [d * len(streams) + n for n, (_, d) in enumerate(streams)]
                words = np.concatenate([words for words, _ in streams])
                yield sum(unit.tokens for unit in chosen), words, np.concatenate(documents)

    def _subsample(self, unit: Unit, id_map: Ids, epoch: int) -> tuple[Ids, Ids]:
        ids, documents = read_tokens(self.plan.store, unit.part, unit.row_group)
        # XLA would silently clamp a bad id, so a damaged file has to be caught here.
        if len(ids) != unit.tokens or ids.min() < 0 or ids.max() >= len(id_map):
            raise EmbedError(f"part {unit.part} of the documents in {self.plan.store} is damaged.")
        words = id_map.take(ids)
        seed = [self.plan.seed, epoch, unit.row_group, *map(int, unit.part.split("-")[1:]), 1]
        draws = np.random.default_rng(seed).random(len(words), np.float32)
        kept = np.flatnonzero(draws < self.keep.take(words))
        return words.take(kept), documents.take(kept)

    def _blocks(
        self,
        words: Ids,
        documents: Ids,
        epoch: int,
        span: tuple[float, float],
        generator: np.random.Generator,
    ) -> Iterator[Block]:
        plan = self.plan
        length, chunks = plan.chunk_length, plan.batch_chunks
        # The cuts between chunks fall elsewhere in every epoch, so no pair is always parted.
        lead = int(generator.integers(length))
        steps = -(-(lead + len(words)) // (length * chunks))
        size = steps * chunks * length
        padded_words = np.zeros(size, np.int32)
        padded_words[lead : lead + len(words)] = words
        # Each padding position is a document of its own, so it is in no pair.
        padded_documents = np.arange(-size, 0, dtype=np.int32)
        padded_documents[lead : lead + len(words)] = documents
        order = generator.permutation(steps * chunks).reshape(steps, chunks)
        done = np.linspace(*span, steps + 1)
        rates = learning_rates(plan, epoch + (done[:-1] + done[1:]) / 2)
        for batch in (
            np.array_split(np.arange(steps), -(-steps // plan.block_steps)) if steps else []
        ):
            filled = np.resize(batch, plan.block_steps)
            yield Block(
                steps=len(batch),
                words=padded_words.reshape(-1, length).take(order[filled], axis=0),
                documents=padded_documents.reshape(-1, length).take(order[filled], axis=0),
                negatives=self._negatives(generator),
                rates=rates[filled],
                done=float(done[batch[-1] + 1]),
            )

    def _negatives(self, generator: np.random.Generator) -> Ids:
        """Each chunk draws once from every equal slice of the noise: less variance, same mean."""
        plan = self.plan
        stratum = len(self.noise) // plan.chunk_negatives
        shape = plan.block_steps, plan.batch_chunks, plan.chunk_negatives
        starts = np.linspace(0, len(self.noise) - stratum, plan.chunk_negatives).astype(np.int64)
        return self.noise.take(starts + generator.integers(stratum, size=shape))


def learning_rates(plan: Plan, epochs_done: NDArray[np.floating]) -> NDArray[np.float32]:
    """The rate rises from zero, and then falls to zero as the root of the share that is left."""
    warm_up = np.minimum(epochs_done / max(_WARM_UP_EPOCHS, _WARM_UP_SHARE * plan.epochs), 1)
    return (plan.learning_rate * warm_up * np.sqrt(1 - epochs_done / plan.epochs)).astype(
        np.float32
    )


def prefetched(items: Iterator[Item], depth: int) -> Iterator[Item]:
    """`items`, made up to `depth` ahead by another thread."""
    pool = ThreadPoolExecutor(1)
    try:
        ahead = [pool.submit(next, items, None) for _ in range(depth)]
        while (item := ahead.pop(0).result()) is not None:
            ahead.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def _noise_table(counts: NDArray[np.int64]) -> Ids:
    """Each word as many times as its share of the negatives."""
    weights = np.cumsum(counts**_NOISE_POWER)
    ends = np.rint(weights / weights[-1] * max(1 << 22, 16 * len(counts))).astype(np.int64)
    return np.repeat(np.arange(len(counts), dtype=np.int32), np.diff(ends, prepend=0))
