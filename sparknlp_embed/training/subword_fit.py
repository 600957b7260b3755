"""Fitting n-gram vectors to finished word vectors, and blending the two.

The idea is that of Zhao, Mudgal and Liang (2018). Ridge regression finds a table in which a word's
n-grams add up to about its direction. It is solved in the dual, one word at a time, which is near
enough after two passes. No column depends on another, so each thread takes a few.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.compiling import compiled
from sparknlp_embed.vectors.character_ngrams import ngrams_of
from sparknlp_embed.vectors.neighbours import Matrix, inverse_lengths, unit_rows
from sparknlp_embed.vectors.subwords import Subwords, distinct

_PASSES = 2
_THREAD_COLUMNS, _LINE_NUMBERS = 64, 16
# A rare word's vector is noisy, so the fit follows it less closely. This is the penalty for a word
# of at least that count; below, it grows as the root.
_PENALTY, _STEADY_COUNT = 0.5, 1000
# The weight of spelling beside the word's own direction, which has 1. It is halfway at that count.
_COMMON_WEIGHT, _RARE_WEIGHT, _HALFWAY_COUNT = 1.5, 2.0, 30
# Of an unknown word's n-grams, that must be trained. A typo has half, and random letters an eighth.
_LEAST_SHARE = 0.25
_PROBES = 1000
_DAMPING, _DAMPING_WORDS, _BLOCK_ROWS = 0.25, 20_000, 1 << 12


def add_subwords(
    words: Sequence[str],
    counts: NDArray[np.int64],
    vectors: Matrix,
    buckets: int,
    cores: int,
    blend: bool = True,
) -> Subwords:
    """Fit a table, and with `blend`, turn each of `vectors` toward its spelling, in place.

    They keep their lengths. A row of zeros is of an untrained word, which gets what an unknown
    word would.
    """
    scales = inverse_lengths(vectors)
    if blend:
        _damp_main_directions(vectors)
    vectors *= inverse_lengths(vectors)[:, None]
    rows, offsets, order, trained = _spelled(words, scales > 0, buckets)
    penalties = (_PENALTY * np.sqrt(np.maximum(_STEADY_COUNT / counts, 1))).astype(np.float32)
    rarity = _HALFWAY_COUNT / (_HALFWAY_COUNT + counts)
    weights = (_COMMON_WEIGHT + (_RARE_WEIGHT - _COMMON_WEIGHT) * rarity).astype(np.float32)
    weights *= blend
    rates = 1 / (_overlaps(rows, offsets) + penalties)
    table, dimensions = _aligned_zeros(buckets, vectors.shape[1]), vectors.shape[1]

    def fit(start: int) -> None:
        columns = start, min(start + _THREAD_COLUMNS, dimensions)
        _fit_and_blend(table, vectors, columns, rows, offsets, order, penalties, rates, weights)

    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(fit, range(0, dimensions, _THREAD_COLUMNS)))
    vectors *= (inverse_lengths(vectors) / np.where(scales > 0, scales, 1))[:, None]
    subwords = Subwords(table[:, :dimensions], trained, least_share=_LEAST_SHARE)
    table *= _lengthening(subwords, words, scales)
    untrained = np.flatnonzero(scales == 0)
    vectors[untrained] = subwords.vectors([words[row] for row in untrained.tolist()])
    return subwords


def _spelled(
    words: Sequence[str], is_trained: NDArray[np.bool_], buckets: int
) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.int64], NDArray[np.uint32]]:
    """All n-grams' rows; where each word's begin; the words to fit; and their n-grams' hashes.

    The words are in an order that follows from their spelling, and so is the same every night.
    """
    hashes, offsets = ngrams_of(words)
    order = np.argsort(np.add.reduceat(hashes, offsets[:-1], dtype=np.uint32), kind="stable")
    trained = distinct(hashes[np.repeat(is_trained, np.diff(offsets))])
    return hashes % np.uint32(buckets), offsets, order[is_trained[order]], trained


def _lengthening(subwords: Subwords, words: Sequence[str], scales: Matrix) -> np.float32:
    """The factor that makes an unknown word's vector about as long as a rare known one's.

    Halves of two rare words, joined, stand for unknown ones.
    """
    rare = slice(len(words) // 2, None, max(len(words) // 2 // _PROBES, 1))
    joined = [a[: -len(a) // 2] + b[len(b) // 2 :] for a, b in pairwise([words[0], *words[rare]])]
    made_up, known = inverse_lengths(subwords.vectors(joined)), scales[rare]
    if not (made_up.any() and known.any()):
        return np.float32(1)
    return np.float32(np.median(made_up[made_up > 0]) / np.median(known[known > 0]))


def _damp_main_directions(vectors: Matrix) -> None:
    """In place. Spelling predicts these best, so in the blend they would drown out the others."""
    commonest = unit_rows(vectors[:_DAMPING_WORDS])
    variances, axes = np.linalg.eigh((commonest.T @ commonest).astype(np.float64))
    shares = np.maximum(variances / max(variances.mean(), 1e-30), 1) ** -_DAMPING
    damping = (axes * shares @ axes.T).astype(np.float32)
    for start in range(0, len(vectors), _BLOCK_ROWS):
        vectors[start : start + _BLOCK_ROWS] @= damping


def _aligned_zeros(rows: int, width: int) -> Matrix:
    """With rows of whole cache lines, so that no two threads write to one line."""
    width += -width % _LINE_NUMBERS
    numbers = np.zeros(rows * width + _LINE_NUMBERS, np.float32)
    start = -(numbers.ctypes.data // numbers.itemsize) % _LINE_NUMBERS
    return numbers[start : start + rows * width].reshape(rows, width)


@compiled
def _overlaps(rows: NDArray[np.uint32], offsets: NDArray[np.int64]) -> NDArray[np.float32]:
    """How often a word has each of its rows, on average. In "aaaaaaaa" that is well over 1."""
    overlaps = np.zeros(len(offsets) - 1, np.float32)
    for word in range(len(overlaps)):
        own, pairs = rows[offsets[word] : offsets[word + 1]], 0
        for first in range(len(own)):
            for second in range(first):
                pairs += own[first] == own[second]
        overlaps[word] = 1 + 2 * pairs / len(own)
    return overlaps


@compiled
def _fit_and_blend(
    table: Matrix,
    directions: Matrix,
    columns: tuple[int, int],
    rows: NDArray[np.uint32],
    offsets: NDArray[np.int64],
    order: NDArray[np.int64],
    penalties: NDArray[np.float32],
    rates: NDArray[np.float32],
    weights: NDArray[np.float32],
) -> None:
    """A word's spelling is the sum of its rows over the root of their number."""
    start, end = columns
    width = end - start
    duals, spelling = np.zeros((len(directions), width), np.float32), np.empty(width, np.float32)
    for done in range(_PASSES + 1):
        for word in order:
            own, direction = rows[offsets[word] : offsets[word + 1]], directions[word, start:end]
            share, dual = np.float32(1 / np.sqrt(len(own))), duals[word]
            spelling[:] = 0
            for row in own:
                numbers = table[row, start:end]
                for place in range(width):
                    spelling[place] += numbers[place]
            if done == _PASSES:
                for place in range(width):
                    direction[place] += weights[word] * share * spelling[place]
                continue
            for place in range(width):
                error = direction[place] - share * spelling[place]
                step = (error - penalties[word] * dual[place]) * rates[word]
                dual[place] += step
                spelling[place] = share * step
            for row in own:
                numbers = table[row, start:end]
                for place in range(width):
                    numbers[place] += spelling[place]
