"""Many texts' words, held as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_SORTED = 1 << 22  # pairs at a time, which bounds the memory for a very long text


@dataclass(frozen=True)
class Tokenized:
    """Text `i` is `words[ids[offsets[i] : offsets[i + 1]]]`. No word is in `words` twice."""

    words: pa.Array
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, lists: pa.ListArray | pa.LargeListArray) -> Tokenized:
        """From a list of strings for each text. A null list is an empty one."""
        encoded = lists.flatten().dictionary_encode()
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        offsets = np.append(0, lengths.cumsum(dtype=np.int64))
        return cls(encoded.dictionary, encoded.indices.to_numpy(), offsets)

    @classmethod
    def stacked(cls, batches: Sequence[Tokenized]) -> Tokenized:
        """The texts of all `batches`, one after another."""
        if len(filled := [batch for batch in batches if len(batch)]) == 1:
            return filled[0]
        encoded = pa.concat_arrays([batch.words for batch in batches]).dictionary_encode()
        offsets = np.append(0, np.concatenate([batch.lengths for batch in batches]).cumsum())
        ids, new_ids = np.empty(offsets[-1], np.int32), encoded.indices.to_numpy()
        word, token = 0, 0
        for batch in batches:
            ids[token : token + len(batch.ids)] = new_ids[word:][batch.ids]
            word, token = word + len(batch.words), token + len(batch.ids)
        return cls(encoded.dictionary, ids, offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def owners(self) -> NDArray[np.int32]:
        """For each token, the number of its text."""
        if len(self) == 1:  # which may be very long, and this takes no memory
            return np.broadcast_to(np.int32(0), len(self.ids))
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def to_arrow(self) -> pa.ListArray:
        return pa.ListArray.from_arrays(self.offsets, self.words.take(self.ids))

    def to_lists(self) -> list[list[str]]:
        return self.to_arrow().to_pylist()

    def joined(self, count: int) -> Tokenized:
        """Each `count` texts as one."""
        return Tokenized(self.words, self.ids, self.offsets[::count])

    def followed_by(self, other: Tokenized) -> Tokenized:
        """Each text with the tokens of the same text of `other` at its end."""
        if not len(self.ids) or not len(other.ids):
            return self if len(self.ids) else other
        both = Tokenized.stacked([self, other])
        in_turn = np.arange(len(both)).reshape(2, -1).T.ravel()
        lists = pa.LargeListArray.from_arrays(both.offsets, both.ids).take(in_turn)
        return Tokenized(both.words, lists.values.to_numpy(), lists.offsets.to_numpy()).joined(2)

    def keep_words(self, kept: NDArray[np.bool_]) -> Tokenized:
        """The same texts, with only the words that `kept` marks."""
        if kept.all():
            return self
        offsets = np.append(0, np.cumsum(kept))
        return self.replace_words(pa.ListArray.from_arrays(offsets, self.words.filter(kept)))

    def replace_words(self, replacements: pa.ListArray) -> Tokenized:
        """Put each distinct word's list of replacements, which may be empty, in its place."""
        encoded = replacements.flatten().dictionary_encode()
        expanded = pa.ListArray.from_arrays(replacements.offsets, encoded.indices).take(self.ids)
        offsets = expanded.offsets.to_numpy()[self.offsets].astype(np.int64)
        return Tokenized(encoded.dictionary, expanded.values.to_numpy(), offsets)

    def respelled(self, spellings: pa.Array) -> Tokenized:
        """Put a new spelling in the place of each distinct word."""
        encoded = spellings.dictionary_encode()
        return Tokenized(encoded.dictionary, encoded.indices.to_numpy()[self.ids], self.offsets)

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


def count_pairs(
    high: NDArray[np.int32], low: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The distinct pairs in order, each as `high << 32 | low`, and how often each occurs."""
    found = []
    for start in range(0, max(len(high), 1), _SORTED):
        pairs = high[start : start + _SORTED].astype(np.int64) << 32 | low[start : start + _SORTED]
        pairs.sort()
        starts, counts = runs(pairs)
        found.append((pairs[starts], counts))
    if len(found) == 1:
        return found[0]
    pairs, counts = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(pairs, kind="stable")
    starts, _ = runs(pairs := pairs[order])
    return pairs[starts], np.add.reduceat(counts[order], starts)


def count_ids(ids: NDArray[np.int32], owners: NDArray[np.int32]) -> NDArray[np.int64]:
    """Three rows: the distinct ids, how often each occurs, and with how many of the `owners`."""
    pairs, pair_counts = count_pairs(ids, owners)
    starts, owner_counts = runs(distinct := pairs >> 32)
    return np.array([distinct[starts], np.add.reduceat(pair_counts, starts), owner_counts])
