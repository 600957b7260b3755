"""Texts and their n-grams as 64-bit keys, which spares spelling out millions of terms.

Saved classifiers hold these keys, so they are part of the store's format.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import mmh3
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.text.tokenized import Tokenized, runs

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Keys = NDArray[np.uint64]

_LENGTH_BITS = np.uint64(7)
_SHORTEST_CHARACTERS, _LONGEST_CHARACTERS = 2, 5
_STEP = np.uint64(0x9E3779B97F4A7C15)


def mixed(values: Keys) -> Keys:
    """Scramble the bits of each value, by SplitMix64's finalizer."""
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def words_in(keys: Keys) -> NDArray[np.uint8]:
    """The length of each term in words, which is 0 for a run of characters."""
    return (keys & _LENGTH_BITS).astype(np.uint8)


def text_keys(tokens: Tokenized) -> Keys:
    """A hash of each text, equal for texts that have the same words in the same order."""
    positions = np.arange(len(tokens.ids)) - np.repeat(tokens.offsets[:-1], tokens.lengths)
    values = mixed(_word_keys(tokens.words).take(tokens.ids) + positions.astype(np.uint64) * _STEP)
    return np.diff(np.append(np.uint64(0), values.cumsum())[tokens.offsets])


def count_terms(tokens: Tokenized, ngrams: int, characters: bool) -> tuple[Keys, csr_matrix]:
    """The texts' distinct terms in order of key, and (texts, terms): how often each has each."""
    owners = tokens.owners()
    found = _runs(_word_keys(tokens.words).take(tokens.ids), owners, ngrams)
    terms = [(keys & ~_LENGTH_BITS | np.uint64(length), texts) for length, keys, texts in found]
    keys, counts = _counted(terms, len(tokens))
    if not characters:
        return keys, counts
    from scipy.sparse import csr_matrix, hstack

    more, by_word = _count_characters(tokens.words)
    ones = np.ones(len(owners), np.float32)
    uses = csr_matrix((ones, (owners, tokens.ids)), (len(tokens), len(tokens.words)))
    order = np.argsort(keys := np.concatenate([keys, more]))
    counts = hstack([counts, uses @ by_word], "csr")[:, order]
    counts.sort_indices()
    return keys[order], counts


def _count_characters(words: pa.Array) -> tuple[Keys, csr_matrix]:
    """Each word's character n-grams, padded with spaces as in scikit-learn's `char_wb`."""
    padded = [f" {word} " for word in words.to_pylist()]
    points = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(padded), dtype=np.int32), [len(word) for word in padded])
    found = _runs(mixed(points), owners, _LONGEST_CHARACTERS)
    terms = [(keys & ~_LENGTH_BITS, word) for n, keys, word in found if n >= _SHORTEST_CHARACTERS]
    return _counted(terms, len(padded))


def _word_keys(words: pa.Array) -> Keys:
    spelled = words.cast(pa.large_binary()).to_pylist()
    return np.fromiter((mmh3.hash64(word, signed=False)[0] for word in spelled), np.uint64)


def _runs(
    values: Keys, owners: NDArray[np.int32], longest: int
) -> Iterator[tuple[int, Keys, NDArray[np.int32]]]:
    """For each length, the key and the owner of every run of values that have one owner."""
    keys = values
    yield 1, keys, owners
    for extra in range(1, longest):
        keys = mixed(keys[:-1] * _STEP + values[extra:])
        whole = owners[:-extra] == owners[extra:]
        yield extra + 1, keys[whole], owners[extra:][whole]


def _counted(terms: list[tuple[Keys, NDArray[np.int32]]], rows: int) -> tuple[Keys, csr_matrix]:
    from scipy.sparse import csc_matrix

    keys, owners = (np.concatenate(column) for column in zip(*terms, strict=True))
    order = np.argsort(keys)
    starts, _ = runs(keys := keys.take(order))
    cells = np.ones(len(keys), np.float32), owners.take(order), np.append(starts, len(keys))
    counts = csc_matrix(cells, (rows, len(starts))).tocsr()
    counts.sum_duplicates()
    return keys.take(starts), counts
