"""Finding passages that repeat, exactly or as a template whose numbers and names change.

A few hundred copies of one line would outweigh all other uses of its words, so training leaves the
surplus out. Two rules find them, and to both a number is like any other:

- Short documents repeat if they have the same *skeleton*: their words, less those that rarely have
  these neighbours. A template's fixed words meet in each copy, and a changing name does not.
- Anywhere else, a run of eight words repeats if it comes again as it is, as a footer does.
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
_RUN, _SHORT = 8, 40  # tokens
_FEWEST_FIXED, _LEAST_SHARE = 4, 0.5  # of the words of a document, for its skeleton to tell
_NUMBER = 2**31  # beyond all word ids
_FACTORS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)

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
    is_short = lengths <= _SHORT
    short = np.flatnonzero(np.repeat(is_short, lengths))
    starts, lengths = starts[is_short], lengths[is_short]
    rank, copies = _copies(_skeletons(words[short], lengths))
    is_repeated = copies > FREE_COPIES
    whole = np.stack([starts, starts + lengths, copies], axis=1)[is_repeated & (rank == 0)]
    run_starts, run_rank, run_copies = _repeated_runs(words, short[np.repeat(is_repeated, lengths)])
    surplus = np.zeros(len(ids), bool)
    surplus[short[np.repeat(_is_surplus(rank, copies), lengths)]] = True
    chosen = run_starts[_is_surplus(run_rank, run_copies)]
    for offset in range(_RUN):
        surplus[chosen + offset] = True
    within = _joined(run_starts[run_rank == 0], run_copies[run_rank == 0])
    return Repeats(surplus, np.vstack([whole, within]))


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


def _repeated_runs(words: Words, known: Positions) -> tuple[Positions, Positions, Positions]:
    """The start, rank and copies of each repeated run, apart from those that start at `known`."""
    hashes = words
    for width, factor in zip((1, 2, 4), _FACTORS, strict=True):  # of the words from each token on
        hashes = (hashes ^ hashes >> 15) * factor
        hashes = hashes[:-width] * factor + hashes[width:]
    # A hash that comes often enough is equal to the one `FREE_COPIES` after it, once sorted.
    ordered = np.sort(hashes)
    common = np.unique(ordered[FREE_COPIES:][ordered[FREE_COPIES:] == ordered[:-FREE_COPIES]])
    is_suspect = np.zeros(1 << 16, bool)
    is_suspect[common >> 16] = True
    suspects = np.flatnonzero(is_suspect.take(hashes >> 16))
    suspects = np.setdiff1d(suspects, known, assume_unique=True)
    rank, copies = _copies(hashes[suspects])
    is_repeated = copies > FREE_COPIES
    return suspects[is_repeated], rank[is_repeated], copies[is_repeated]


def _joined(starts: Positions, copies: Positions) -> Positions:
    """As `Repeats.passages`: runs that overlap are one passage."""
    opens = np.flatnonzero(np.diff(starts, prepend=-_RUN) >= _RUN)
    last, most = (np.maximum.reduceat(values, opens) for values in (starts, copies))
    return np.stack([starts[opens], last + _RUN, most], axis=1)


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
