"""Finding passages that repeat, exactly or as a template whose numbers and names change.

A few hundred copies of one line would outweigh all other uses of its words, so training leaves the
surplus out. Two rules find them, and to both a number is like any other:

- Documents repeat if they have the same *skeleton*: their words, less those that rarely have these
  neighbours. A template's fixed words meet in each copy, and a changing name does not.
- Anywhere else, a run of eight words repeats if it comes again as it is. At the end of documents,
  where footers are, four are enough. Elsewhere so short a run may well be a term of the field.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.text.hashed_terms import Keys, mixed
from sparknlp_embed.text.tokenized import runs

FREE_COPIES = 10  # ordinary text has this many of a phrase, so they all stay
KEPT_COPIES = 2  # of a passage that has more
# Of one that has more than this, none is kept. Even two would give its own words, which the other
# copies have brought into the vocabulary, a place beside its common ones.
FLOOD_COPIES = 40

_RICH_VOCABULARY = 2000
_SHORT, _LEAST_COMMON = 40, 0.15  # tokens; and the share of its runs of four in a longer document
_FEWEST_FIXED, _LEAST_SHARE = 4, 0.5  # of the words of a document, for its skeleton to tell
_NUMBER = 2**31  # beyond all word ids
_FACTORS = np.array([0x9E3779B1, 0x85EBCA77], np.uint32)

Words = NDArray[np.uint32]
Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Repeats:
    """The repeated passages among some tokens."""

    surplus: NDArray[np.bool_]  # for each token, whether it is in a copy too many
    passages: NDArray[np.int64]  # (passages, 3): the first copy's start and end, and the copies

    def left_out(self, vocabulary: int) -> NDArray[np.bool_]:
        """The `surplus`; but none of a toy corpus, which has few words and little but repeats."""
        is_toy = vocabulary < _RICH_VOCABULARY and 2 * self.surplus.sum() > len(self.surplus)
        return self.surplus & (not is_toy)


def numbers_among(words: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    """`is_number`, for `find_repeats`."""
    return pc.utf8_is_digit(words).to_numpy(zero_copy_only=False)


def find_repeats(
    ids: NDArray[np.int32], documents: NDArray[np.int32], is_number: NDArray[np.bool_]
) -> Repeats:
    """Each token has its word's id and its document's number; `is_number` is by word id."""
    starts, lengths = runs(documents)
    words = _alike_numbers(ids, starts, is_number)
    fours = _hashes_of_fours(words)
    is_common = _is_common(fours)
    # A long document has a skeleton worth finding only if many of its runs of four are common.
    common = np.add.reduceat(is_common, starts, dtype=np.int64)
    is_tried = (lengths <= _SHORT) | (common >= _LEAST_COMMON * lengths)
    tried, sizes = np.flatnonzero(np.repeat(is_tried, lengths)), lengths[is_tried]
    rank, copies = _copies(_skeletons(words[tried], sizes))
    surplus = np.zeros(len(ids), bool)
    surplus[tried[np.repeat(_is_surplus(rank, copies), sizes)]] = True
    is_first = (copies > FREE_COPIES) & (rank == 0)
    passages = [
        np.stack([starts[is_tried], (starts + lengths)[is_tried], copies], axis=1)[is_first]
    ]

    is_common[tried[np.repeat(copies > FREE_COPIES, sizes)]] = False  # those are accounted for
    eights = np.flatnonzero(is_common[:-4] & is_common[4:])
    rank, copies = _copies(fours[eights].astype(np.uint64) << np.uint64(32) | fours[eights + 4])
    _mark(surplus, eights[_is_surplus(rank, copies)], 8)
    is_first = (copies > FREE_COPIES) & (rank == 0)
    passages.append(_joined(eights[is_first], copies[is_first]))

    ends = (starts + lengths)[lengths >= 8]
    ends = ends[is_common[ends - 4] & ~surplus[ends - 1]]
    for width in range(4, 8):
        rank, copies = _copies(fours[ends - width])
        if width == 4:
            passages.append(
                np.stack([ends - 4, ends, copies], axis=1)[(copies > FLOOD_COPIES) & (rank == 0)]
            )
        ends = ends[copies > FLOOD_COPIES]
        _mark(surplus, ends - width, 4)
    return Repeats(surplus, np.vstack(passages))


def _mark(surplus: NDArray[np.bool_], starts: Positions, width: int) -> None:
    for offset in range(width):
        surplus[starts + offset] = True


def _is_surplus(rank: Positions, copies: Positions) -> NDArray[np.bool_]:
    return (copies > FLOOD_COPIES) | ((copies > FREE_COPIES) & (rank >= KEPT_COPIES))


def _alike_numbers(
    ids: NDArray[np.int32], starts: Positions, is_number: NDArray[np.bool_]
) -> Words:
    """The ids, with one for all numbers; but not in a document of mostly numbers, such as codes."""
    words, numbers = ids.astype(np.uint32), np.flatnonzero(is_number.take(ids))
    owners = np.searchsorted(starts, numbers, "right") - 1
    shares = np.bincount(owners, minlength=len(starts)) / np.diff(starts, append=len(ids))
    words[numbers[shares[owners] < 2 / 3]] = _NUMBER
    return words


def _skeletons(words: Words, lengths: Positions) -> Keys:
    """A key for each document. One whose skeleton is too slight to tell gets that of its text."""
    starts = np.cumsum(lengths) - lengths
    places = np.arange(len(words)) - np.repeat(starts, lengths)
    keys, counts = mixed(words.astype(np.uint64) + np.uint64(1)), np.ones(len(words))
    for distance in 1, 2:  # a document's start counts as a word before its first
        before = np.where(places >= distance, np.roll(keys, distance), np.uint64(0))
        pairs = np.where(places >= distance - 1, _counts(mixed(before) + keys), 1)
        counts = np.maximum(counts, pairs)
        counts = np.maximum(counts, np.roll(np.where(places >= distance, pairs, 1), -distance))
    levels = np.log2(counts)
    usual = np.add.reduceat(levels, starts) / lengths
    is_fixed = levels >= np.repeat(usual - 1, lengths)
    fixed = np.add.reduceat(is_fixed, starts, dtype=np.int64)
    tells = (fixed >= _FEWEST_FIXED) & (fixed >= _LEAST_SHARE * lengths)
    is_fixed |= np.repeat(~tells, lengths)
    order = np.cumsum(is_fixed)  # each fixed word's place among those of its document
    order -= np.repeat((order - is_fixed)[starts], lengths)
    return np.add.reduceat(mixed(keys + order.astype(np.uint64)) * is_fixed, starts)


def _hashes_of_fours(words: Words) -> Words:
    """A hash of the four words from each token on. Past the end they are made up."""
    hashes = np.append(words, np.arange(_NUMBER + 1, _NUMBER + 4, dtype=np.uint32))
    for width, factor in zip((1, 2), _FACTORS, strict=True):
        hashes = (hashes ^ hashes >> 15) * factor
        hashes = hashes[:-width] * factor + hashes[width:]
    return hashes


def _is_common(hashes: Words) -> NDArray[np.bool_]:
    """Whether each comes over `FREE_COPIES` times; and wrongly, for a few others."""
    ordered = np.sort(hashes)
    later = ordered[FREE_COPIES:]
    table = np.zeros(1 << 20, bool)
    table[later[later == ordered[: len(later)]] >> 12] = True
    return table.take(hashes >> 12)


def _joined(starts: Positions, copies: Positions) -> Positions:
    """As `Repeats.passages`: runs of eight that overlap are one passage."""
    opens = np.flatnonzero(np.diff(starts, prepend=-8) >= 8)
    last, most = (np.maximum.reduceat(values, opens) for values in (starts, copies))
    return np.stack([starts[opens], last + 8, most], axis=1)


def _counts(keys: Keys) -> Positions:
    """How often each key occurs. A hash table has a few too many, and is faster than sorting."""
    slots = (keys >> np.uint64(64 - max(len(keys).bit_length() + 1, 16))).view(np.int64)
    return np.bincount(slots).take(slots)


def _copies(keys: Keys | Words) -> tuple[Positions, Positions]:
    """For each key, how many equal ones come before it, and how many there are in all."""
    order = np.argsort(keys, kind="stable")
    starts, counts = runs(keys[order])
    rank, copies = np.empty((2, len(keys)), np.int64)
    rank[order] = np.arange(len(keys)) - np.repeat(starts, counts)
    copies[order] = np.repeat(counts, counts)
    return rank, copies
