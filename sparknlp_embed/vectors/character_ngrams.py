"""The character n-grams of words, hashed exactly as fastText hashes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SHORTEST, LONGEST = 3, 6

_OFFSET_BASIS, _PRIME = np.uint32(2166136261), np.uint32(16777619)  # of 32-bit FNV-1a
_BLOCK_WORDS = 1 << 13


class Ngrams(NamedTuple):
    hashes: NDArray[np.uint32]  # of the first word's n-grams, then of the second's, and so on
    offsets: NDArray[np.int64]  # (words + 1,): where each word's begin


def ngrams_of(words: Sequence[str], shortest: int = SHORTEST, longest: int = LONGEST) -> Ngrams:
    """The n-grams of each word, which has `<` before it and `>` after it."""
    starts = range(0, max(len(words), 1), _BLOCK_WORDS)
    blocks = [_hashed(words[start : start + _BLOCK_WORDS], shortest, longest) for start in starts]
    hashes, counts = map(np.concatenate, zip(*blocks, strict=True))
    return Ngrams(hashes, np.append(0, np.cumsum(counts)))


def _hashed(
    words: Sequence[str], shortest: int, longest: int
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The hashes, and how many each word has. All n-grams grow by a character at a time."""
    text = np.frombuffer("".join(f"<{word}>" for word in words).encode(), np.int8)
    lengths = np.fromiter(map(len, words), np.int64, len(words)) + 2
    ends = np.cumsum(lengths)
    firsts = np.flatnonzero(text >= -64)  # of each character's bytes
    widths = np.diff(firsts, append=len(text))
    left = np.repeat(ends, lengths) - np.arange(len(firsts))  # characters, to the word's end
    # fastText takes each byte as signed, and then widens it.
    places = range(widths.max(initial=0))
    codes = [text.take(firsts + place, mode="clip").astype(np.uint32) for place in places]
    hashes = np.empty((len(firsts), max(longest - shortest + 1, 0)), np.uint32)
    grown = np.full(len(firsts), _OFFSET_BASIS)
    for before in range(min(longest, len(firsts))):
        own = grown[: len(grown) - before]
        for place, code in enumerate(codes):
            np.copyto(own, (own ^ code[before:]) * _PRIME, where=widths[before:] > place)
        if before + 1 >= shortest:
            hashes[:, before + 1 - shortest] = grown
    fits = left[:, None] >= np.arange(shortest, longest + 1)
    if shortest == 1:  # a bracket alone is no n-gram
        fits[ends - lengths, :1] = fits[ends - 1, :1] = False
    totals = np.cumsum(np.count_nonzero(fits, axis=1))[ends - 1]
    return hashes[fits], np.diff(totals, prepend=0)
