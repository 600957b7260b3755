"""Finding words in a long list, many at a time."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_HASH_ROWS = 8192  # strings that are hashed at a time, to stay in the processor's cache
_BASE = 0x9E3779B97F4A7C15


class WordIndex:
    """A list of words that is hashed once. Arrow's `index_in` hashes it again on every call."""

    def __init__(self, words: pa.ChunkedArray):
        hashes = string_hashes(words)
        self._words, self._order = words.combine_chunks(), np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._order]

    def positions(
        self, words: pa.ChunkedArray, hashes: NDArray[np.uint64] | None = None
    ) -> NDArray[np.int32]:
        """Where each of `words` is in the list, or -1."""
        hashes = string_hashes(words) if hashes is None else hashes
        order = np.argsort(hashes)  # searching in order keeps to the cache
        places = np.empty(len(words), np.int64)
        places[order] = np.searchsorted(self._hashes[:-1], hashes[order])
        hits = np.flatnonzero(self._hashes[places] == hashes)
        found = np.full(len(words), -1, np.int32)
        found[hits] = self._order[places[hits]]
        collided = hits[pc.not_equal(self._words.take(found[hits]), words.take(hits)).to_numpy()]
        if len(collided):
            found[collided] = pc.index_in(words.take(collided), self._words).fill_null(-1)
        return found


def string_hashes(column: pa.ChunkedArray) -> NDArray[np.uint64]:
    """A polynomial hash of each string, none of which may be empty. Arrow has no such function."""
    hashes = [np.zeros(0, np.uint64)]
    for chunk in column.cast(pa.large_string()).chunks:
        for first in range(0, len(chunk), _HASH_ROWS):
            strings = chunk[first : first + _HASH_ROWS]
            offsets = np.frombuffer(strings.buffers()[1], np.int64)[strings.offset :]
            data = np.frombuffer(strings.buffers()[2], np.uint8)[offsets[0] : offsets[len(strings)]]
            starts = offsets[: len(strings)] - offsets[0]
            # Weigh each byte by its place among all, and then divide out where its string starts.
            powers, inverses = _powers(len(data).bit_length())
            hashes.append(np.add.reduceat(data * powers[: len(data)], starts) * inverses[starts])
    mixed = np.concatenate(hashes)
    return (mixed ^ mixed >> 29) * np.uint64(_BASE)


@cache
def _powers(bits: int) -> list[NDArray[np.uint64]]:
    inverse = pow(_BASE, -1, 2**64)
    return [
        np.full(1 << bits, base, np.uint64).cumprod(dtype=np.uint64) for base in (_BASE, inverse)
    ]
