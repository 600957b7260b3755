"""Exact nearest neighbours, for many queries at once, in bounded memory."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Matrix = NDArray[np.float32]
Rows = NDArray[np.int64]

_QUERIES = 1024
_SCORES = 1 << 19  # scores in a block, to stay in the processor's cache


class Matches(NamedTuple):
    """Pairs of a query's number and a row that may answer it, each with its score."""

    queries: Rows
    rows: Rows
    scores: Matrix

    @classmethod
    def joined(cls, pieces: Iterable[Matches]) -> Matches:
        """Those of at least one piece."""
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    @classmethod
    def of_dense(cls, rows: Rows, scores: Matrix) -> Matches:
        """From a line of rows and scores for each query, padded with -inf."""
        is_found = scores > -np.inf
        return cls(np.nonzero(is_found)[0], rows[is_found], scores[is_found])

    @classmethod
    def of_sparse(cls, scores: csr_matrix) -> Matches:
        queries = np.repeat(np.arange(scores.shape[0]), np.diff(scores.indptr))
        return cls(queries, scores.indices, scores.data)

    def to_sparse(self, shape: tuple[int, int]) -> csr_matrix:
        from scipy.sparse import csr_matrix

        return csr_matrix((self.scores, (self.queries, self.rows)), shape)

    def select(self, chosen: Rows | NDArray[np.bool_]) -> Matches:
        return Matches(self.queries[chosen], self.rows[chosen], self.scores[chosen])

    def best(self, top: int) -> Matches:
        """Each query's `top`, by query and then best first. Equal scores keep their order."""
        bits = (self.scores.astype(np.float32) + np.float32(0)).view(np.int32)  # -0 becomes 0
        # As integers, negative floats are in reverse order.
        keys = (self.queries << 32) - np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
        order = np.argsort(keys)
        if not np.diff(keys[order]).all():  # a stable sort takes several times as long
            order = np.argsort(keys, kind="stable")
        return self.select(order[_places_among_equals(self.queries[order]) < top])

    def ranks(self) -> Rows:
        """Each pair's place among its query's, from 0. They must be in order of query."""
        return _places_among_equals(self.queries)


def _places_among_equals(ordered: Rows) -> Rows:
    counts = np.bincount(ordered)
    return np.arange(len(ordered)) - (counts.cumsum() - counts)[ordered]


def inverse_lengths(matrix: Matrix) -> Matrix:
    """1 over each row's length. A zero row gets 0, and so has the cosine 0 with everything."""
    lengths = np.sqrt(np.einsum("wd,wd->w", matrix, matrix))
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def unit_rows(matrix: Matrix) -> Matrix:
    return matrix * inverse_lengths(matrix)[:, None]


def nearest(
    matrix: Matrix, scales: Matrix | None, queries: Matrix, excluded: Rows, top: int
) -> tuple[Rows, Matrix]:
    """For each query the `top` rows of `matrix` by dot product, best first, and those products.

    `scales` multiply the rows, as inverse lengths do for a cosine. `excluded` has, for each query,
    rows to leave out.
    """

    def search(batch: slice) -> tuple[Rows, Matrix]:
        def products(block: slice) -> Matrix:
            scores = queries[batch] @ matrix[block].T
            if scales is not None:
                scores *= scales[block]
            return scores

        return best_rows(products, len(matrix), excluded[batch], top)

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
    found: list[Matches] = []  # since the last sorting, after those that it kept
    for start in range(0, words, size):
        scores = score(slice(start, start + size))
        asked, which = np.nonzero((excluded >= start) & (excluded < start + scores.shape[1]))
        scores[asked, excluded[asked, which] - start] = -np.inf
        # Few scores beat a query's worst so far, and only those need sorting.
        floors = best[:, -1] if start else _just_below_the_top(scores, top)
        queries, columns = np.divmod(np.flatnonzero(scores > floors[:, None]), scores.shape[1])
        found.append(Matches(queries, start + columns, scores[queries, columns]))
        is_first_or_last = not start or start + size >= words
        if is_first_or_last or sum(len(matches.rows) for matches in found) > 2 * best.size:
            found = [kept := Matches.joined(found).best(top)]
            places = kept.queries, kept.ranks()
            rows[places], best[places] = kept.rows, kept.scores
    return rows, best


def _just_below_the_top(scores: Matrix, top: int) -> Matrix:
    """For each query, the highest number that its `top` scores all exceed. NaN is no score."""
    worst = -np.partition(-scores, top - 1, axis=1)[:, top - 1]
    return np.nextafter(np.fmax(worst, -np.inf), -np.inf)
