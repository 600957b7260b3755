"""Exact nearest neighbours by cosine, for many queries at once, in bounded memory."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError

Matrix = NDArray[np.float32]
Rows = NDArray[np.int64]

_QUERIES = 512
_SCORES = 1 << 19  # scores in a block, to stay in the processor's cache


def inverse_lengths(matrix: Matrix) -> Matrix:
    """1 over each row's length. A zero row gets 0, and so has the cosine 0 with everything."""
    lengths = np.sqrt(np.einsum("wd,wd->w", matrix, matrix))
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def unit_rows(matrix: Matrix) -> Matrix:
    return matrix * inverse_lengths(matrix)[:, None]


def nearest(
    matrix: Matrix, scales: Matrix, queries: Matrix, excluded: Rows, top: int
) -> tuple[Rows, Matrix]:
    """For each unit-length query its `top` rows of `matrix`, best first, and their cosines.

    `scales` are the rows' inverse lengths. `excluded` has, for each query, rows to leave out.
    """

    def search(batch: slice) -> tuple[Rows, Matrix]:
        def cosines(block: slice) -> Matrix:
            scores = queries[batch] @ matrix[block].T
            scores *= scales[block]
            return scores

        return best_rows(cosines, len(matrix), excluded[batch], top)

    starts = range(0, max(len(queries), 1), _QUERIES)
    rows, scores = zip(*(search(slice(start, start + _QUERIES)) for start in starts), strict=True)
    return np.concatenate(rows), np.concatenate(scores)


def best_rows(
    score: Callable[[slice], Matrix], words: int, excluded: Rows, top: int
) -> tuple[Rows, Matrix]:
    """Each query's `top` rows and scores, padded with -inf. `score` scores a block of rows."""
    if top < 1:
        raise InputError(f"top must be at least 1, but got {top}.")
    top = min(top, words)
    rows = np.zeros((len(excluded), top), np.int64)
    best = np.full(rows.shape, -np.inf, np.float32)
    size = max(_SCORES // max(len(excluded), 1), top)
    for start in range(0, words, size):
        scores = score(slice(start, start + size))
        asked, which = np.nonzero((excluded >= start) & (excluded < start + scores.shape[1]))
        scores[asked, excluded[asked, which] - start] = -np.inf
        # After the first blocks few queries find anything better, and only those need sorting.
        better = np.flatnonzero(scores.max(axis=1) > best.min(axis=1))
        joined = np.hstack([best[better], scores[better]])
        places = np.argpartition(joined, -top, axis=1)[:, -top:]
        earlier = np.take_along_axis(rows[better], np.minimum(places, top - 1), axis=1)
        rows[better] = np.where(places < top, earlier, places - top + start)
        best[better] = np.take_along_axis(joined, places, axis=1)
    order = np.lexsort((rows, -best))
    return np.take_along_axis(rows, order, axis=1), np.take_along_axis(best, order, axis=1)
