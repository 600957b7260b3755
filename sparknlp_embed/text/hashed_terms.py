"""Texts and their n-grams as 64-bit keys, which spares spelling out millions of terms.

Saved classifiers hold these keys, so they are part of the store's format.
"""

from typing import TYPE_CHECKING

import mmh3
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.text.bulk import uses_kernels
from sparknlp_embed.text.tokenized import Tokenized, count_pairs, runs

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Keys = NDArray[np.uint64]

_LENGTH_BITS = np.uint64(7)
_SHORTEST_CHARACTERS, _LONGEST_CHARACTERS = 2, 5
_NO_TERM = np.uint64(7)  # no term has that length
_QUERY_WORDS = 200
_CACHED = 1 << 14  # values whose runs are hashed at a time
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


def count_terms(
    tokens: Tokenized, ngrams: int, characters: bool, wanted: Keys | None = None
) -> tuple[Keys, csr_matrix]:
    """The `wanted` terms, or else all in order of key; and how often each text has each."""
    terms = _runs(_word_keys(tokens.words).take(tokens.ids), tokens.offsets, 1, ngrams, True)
    if characters and wanted is not None and len(tokens) == 1 and len(tokens.ids) <= _QUERY_WORDS:
        # Making a sparse matrix is most of a query's time, so all terms are counted at once.
        terms = np.append(terms, _character_runs(tokens.words.take(tokens.ids))[0])[None]
        return wanted, _counted(_positions(wanted, terms), np.array([0, terms.size]), len(wanted))
    letters, ends = _character_runs(tokens.words) if characters else (terms[:0], tokens.offsets)
    if wanted is None:
        ordered = np.sort(np.concatenate([terms.ravel(), letters.ravel()]))
        wanted = ordered.take(runs(ordered)[0])
        wanted = wanted[wanted != _NO_TERM]
    counts = _counted(_positions(wanted, terms), tokens.offsets, len(wanted))
    if not characters:
        return wanted, counts
    uses = _counted(tokens.ids[None], tokens.offsets, len(tokens.words))
    return wanted, counts + uses @ _counted(_positions(wanted, letters), ends, len(wanted))


def counts_among(wanted: Keys, keys: Keys, counts: csr_matrix) -> csr_matrix:
    """`counts`, whose columns are `keys`, with the columns `wanted` instead. Both are in order."""
    from scipy.sparse import csr_matrix

    columns = _positions(wanted, keys).take(counts.indices)
    kept = np.flatnonzero(columns >= 0)
    cells = counts.data.take(kept), columns.take(kept), np.searchsorted(kept, counts.indptr)
    return csr_matrix(cells, (counts.shape[0], len(wanted)))


def _character_runs(words: pa.Array) -> tuple[Keys, NDArray[np.int64]]:
    """Each word's character n-grams, padded with spaces as in scikit-learn's `char_wb`."""
    padded = [f" {word} " for word in words.to_pylist()]
    points = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    offsets = np.cumsum([0, *map(len, padded)])
    return _runs(mixed(points), offsets, _SHORTEST_CHARACTERS, _LONGEST_CHARACTERS, False), offsets


def _word_keys(words: pa.Array) -> Keys:
    digests = map(mmh3.mmh3_x64_128_digest, words.cast(pa.large_binary()).to_numpy(False))
    return np.frombuffer(b"".join(digests), "<u8")[::2].copy()


def _runs(
    values: Keys, offsets: NDArray[np.int64], shortest: int, longest: int, are_words: bool
) -> Keys:
    """(lengths, values): the key of the run that starts at each value, if it ends in that text."""
    found = np.full((longest - shortest + 1, len(values)), _NO_TERM)
    for start in range(0, len(values), _CACHED):
        keys = own = values[start : start + _CACHED + longest - 1]
        for length in range(1, longest + 1):
            if length > 1:
                keys = mixed(keys[:-1] * _STEP + own[length - 1 :])
            if length >= shortest:
                marked = keys & ~_LENGTH_BITS | np.uint64(length * are_words)
                found[length - shortest, start : start + len(keys)] = marked
    for extra in range(1, longest):
        found[max(extra + 1 - shortest, 0) :, offsets[offsets >= extra] - extra] = _NO_TERM
    return found


def _positions(wanted: Keys, keys: Keys) -> NDArray[np.int32]:
    """Where each key is in `wanted`, or -1."""
    if not len(wanted):
        return np.full(keys.shape, -1, np.int32)
    if uses_kernels(keys.size):
        from sparknlp_embed.text.kernels import positions_among

        return positions_among(wanted, keys.ravel()).reshape(keys.shape)
    order, places = np.argsort(keys, axis=None), np.empty(keys.shape, np.int32)
    places.put(order, np.searchsorted(wanted[:-1], keys.take(order)))  # in order, it stays cached
    return np.where(wanted.take(places) == keys, places, -1)


def _counted(columns: NDArray[np.int32], offsets: NDArray[np.int64], width: int) -> csr_matrix:
    """(texts, width): how often a text's stretch of the rows of `columns` has each one but -1."""
    from scipy.sparse import csr_matrix

    shape = len(offsets) - 1, width
    if uses_kernels(columns.size):
        from sparknlp_embed.text.kernels import count_columns

        return csr_matrix(count_columns(columns, offsets, width), shape)
    owners = np.repeat(np.arange(shape[0], dtype=np.int32), np.diff(offsets) * len(columns))
    kept = np.flatnonzero((flat := columns.T.ravel()) >= 0)
    pairs, counts = count_pairs(owners.take(kept), flat.take(kept))
    starts = np.searchsorted(pairs, np.arange(len(offsets)) << 32).astype(np.int32)
    return csr_matrix((counts.astype(np.float32), pairs.astype(np.int32), starts), shape)
