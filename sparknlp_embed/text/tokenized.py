"""Many texts' words, held as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Tokenized:
    """Text `i` is `words[ids[offsets[i] : offsets[i + 1]]]`. No word is in `words` twice."""

    words: pa.Array
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def owners(self) -> NDArray[np.int32]:
        """For each token, the number of its text."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def to_lists(self) -> list[list[str]]:
        return pa.LargeListArray.from_arrays(self.offsets, self.words.take(self.ids)).to_pylist()

    def replace_words(self, replacements: pa.ListArray) -> Tokenized:
        """Put each distinct word's list of replacements, which may be empty, in its place."""
        encoded = replacements.flatten().dictionary_encode()
        expanded = pa.ListArray.from_arrays(replacements.offsets, encoded.indices).take(self.ids)
        offsets = expanded.offsets.to_numpy()[self.offsets].astype(np.int64)
        return Tokenized(encoded.dictionary, expanded.values.to_numpy(), offsets)

    def select(self, chosen: NDArray[np.bool_]) -> Tokenized:
        """The chosen texts, and only their words."""
        offsets = np.concatenate([[0], np.cumsum(self.lengths[chosen])])
        return Tokenized(self.words, self.ids[np.repeat(chosen, self.lengths)], offsets).pruned()

    def blocks(self, size: int) -> Iterator[tuple[slice, Tokenized]]:
        """The texts, `size` at a time."""
        for start in range(0, len(self), size):
            offsets = self.offsets[start : start + size + 1]
            block = Tokenized(self.words, self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])
            yield slice(start, start + size), block.pruned() if size < len(self) else block

    def pruned(self) -> Tokenized:
        """The same texts, without the words that none of them has."""
        used = np.zeros(len(self.words), bool)
        used[self.ids] = True
        new_ids = np.cumsum(used, dtype=np.int32) - 1
        return Tokenized(self.words.filter(used), new_ids[self.ids], self.offsets)


def runs(ordered: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each run of equal values starts, and its length."""
    is_bound = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_bound[1:-1])
    bounds = np.flatnonzero(is_bound)
    return bounds[:-1], bounds[1:] - bounds[:-1]


def count_ids(ids: NDArray[np.int32], owners: NDArray[np.int32]) -> NDArray[np.int64]:
    """Three rows: the distinct ids, how often each occurs, and with how many of the `owners`."""
    pairs = np.sort(ids.astype(np.int64) << 32 | owners)
    pair_starts, pair_counts = runs(pairs)
    distinct = pairs[pair_starts] >> 32
    starts, owner_counts = runs(distinct)
    return np.array([distinct[starts], np.add.reduceat(pair_counts, starts), owner_counts])
