"""Answering many queries at once from the counts in a TF-IDF table.

BM25 finds each query's best hundred documents. Word vectors, if there are any, then help to order
those. The table is read once for BM25's statistics and once for the scores, a file at a time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.corpus.tfidf.queries import Queries
from sparknlp_embed.corpus.tfidf.weights import sparse_rows
from sparknlp_embed.machine import usable_cores
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.threads import made_ahead
from sparknlp_embed.vectors.neighbours import Matches, Matrix, Rows, unit_rows
from sparknlp_embed.vectors.vectors import Vectors

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

K1, B = 1.2, 0.75  # BM25's saturation of counts, and its allowance for a document's length
VECTOR_WEIGHT = 0.75  # of the cosine, beside BM25's score over the query's highest

_REORDERED = 100
_BLOCK_QUERIES = 128
_MOST_THREADS = 8  # each holds one file in memory


class Results(list[tuple[str, float]]):
    """A query's documents, best first, as their ids and scores."""

    def __init__(self, found: Iterable[tuple[str, float]], ignored: list[str]):
        super().__init__(found)
        self.ignored = ignored  # the query's stop words, and those that no document has


@dataclass(frozen=True)
class Meanings:
    """The vectors of texts: the sum of their words', by idf, less what all words share."""

    vectors: Vectors
    terms: pa.Table

    @cached_property
    def _words(self) -> tuple[Rows, Matrix]:
        """The ids of the terms that have a vector, and those vectors, each with its weight."""
        index = WordIndex(pa.chunked_array([self.vectors.words], pa.string()))
        rows = index.positions(self.terms["token"])
        known = self.terms.filter(rows >= 0)
        matrix = self.vectors.matrix[rows[rows >= 0]]
        counts = known["document_count"].to_numpy()
        weights = np.log1p(counts.max(initial=1) / counts).astype(np.float32)
        shares = (counts * weights).astype(np.float32)
        matrix -= shares @ matrix / max(shares.sum(), 1)
        matrix *= weights[:, None]
        return known["id"].to_numpy(), matrix

    def of(self, counts: csr_matrix) -> Matrix:
        """A vector of length 1, or zeros, for each row of counts by term id."""
        ids, matrix = self._words
        return unit_rows(_regrouped(counts, ids, np.arange(len(ids)), len(ids)) @ matrix)


class _Found(NamedTuple):
    """Queries' best documents. A match's row is its place in the other two."""

    matches: Matches
    names: pa.ChunkedArray
    cosines: Matrix

    def followed_by(self, other: _Found, top: int) -> _Found:
        later = other.matches._replace(rows=other.matches.rows + len(self.names))
        best = Matches.joined([self.matches, later]).best(top)
        return _Found(
            best._replace(rows=np.arange(len(best.rows))),
            pa.chunked_array([*self.names.chunks, *other.names.chunks]).take(best.rows),
            np.append(self.cosines, other.cosines)[best.rows],
        )


@dataclass(frozen=True)
class Search:
    files: Sequence[Location]
    columns: int
    documents: int
    queries: Queries
    meanings: Meanings | None
    query_vectors: Matrix | None

    def results(self, top: int) -> list[Results]:
        """Each query's `top` documents, among those that have one of its words."""
        threads, kept = min(_MOST_THREADS, usable_cores()), max(top, _REORDERED)
        counted = reduce(np.add, made_ahead(self._statistics, self.files, threads))
        frequencies, mean_length = counted[:-1], counted[-1] / self.documents
        idf = np.log1p((self.documents - frequencies + 0.5) / (frequencies + 0.5))
        weights = self.queries.counts.multiply(idf.astype(np.float32)).tocsr()
        pieces = made_ahead(
            lambda file: self._best(file, weights, mean_length, kept), self.files, threads
        )
        found = next(pieces)
        for piece in pieces:
            found = found.followed_by(piece, kept)
        best = (self._reordered(found) if self.meanings else found.matches).best(top)
        pairs = list(
            zip(found.names.take(best.rows).to_pylist(), best.scores.tolist(), strict=True)
        )
        ends = np.searchsorted(best.queries, np.arange(len(self.queries.ignored) + 1)).tolist()
        return [
            Results(pairs[ends[number] : ends[number + 1]], ignored)
            for number, ignored in enumerate(self.queries.ignored)
        ]

    def _statistics(self, file: Location) -> Rows:
        """The documents that have each stem, and then the sum of all documents' lengths."""
        counts = self._counts(file.read_table(["term_ids", "counts"]))
        stems = self._by_stem(counts)
        frequencies = np.bincount(stems.indices, minlength=stems.shape[1])
        return np.append(frequencies, counts.data.sum(dtype=np.int64))

    def _best(self, file: Location, weights: csr_matrix, mean_length: float, top: int) -> _Found:
        table = file.read_table(["document_id", "term_ids", "counts"])
        counts = self._counts(table)
        stems = self._by_stem(counts)
        lengths = np.asarray(counts.sum(axis=1)).ravel() / np.float32(mean_length)
        stems.data /= stems.data + np.repeat(K1 * (1 - B + B * lengths), np.diff(stems.indptr))
        postings, blocks = stems.T.tocsr(), []
        vectors = self.meanings.of(counts) if self.meanings else None
        for start in range(0, weights.shape[0], _BLOCK_QUERIES):
            best = _best_cells(weights[start : start + _BLOCK_QUERIES] @ postings, top)
            best, cosines = best._replace(queries=start + best.queries), np.zeros(len(best.rows))
            if vectors is not None and self.query_vectors is not None:
                cosines = np.vecdot(self.query_vectors[best.queries], vectors[best.rows])
            blocks.append((best, cosines))
        matches = Matches.joined(best for best, _ in blocks)
        return _Found(
            matches._replace(rows=np.arange(len(matches.rows))),
            table["document_id"].take(matches.rows),
            np.concatenate([cosines for _, cosines in blocks], dtype=np.float32),
        )

    def _reordered(self, found: _Found) -> Matches:
        matches, highest = found.matches, np.zeros(len(self.queries.ignored), np.float32)
        np.maximum.at(highest, matches.queries, matches.scores)
        shares = matches.scores / highest[matches.queries]
        return matches._replace(scores=shares + VECTOR_WEIGHT * found.cosines[matches.rows])

    def _counts(self, table: pa.Table) -> csr_matrix:
        return sparse_rows(table["term_ids"], table["counts"], self.columns, np.float32)

    def _by_stem(self, counts: csr_matrix) -> csr_matrix:
        queries = self.queries
        return _regrouped(counts, queries.term_ids, queries.term_stems, queries.counts.shape[1])


def _regrouped(
    counts: csr_matrix, ids: NDArray[np.integer], groups: NDArray[np.integer], size: int
) -> csr_matrix:
    """The counts of the terms `ids`, summed in the columns `groups`."""
    from scipy.sparse import csr_matrix

    column_of = np.zeros(counts.shape[1], np.int32)
    column_of[ids] = groups + 1
    columns = column_of.take(counts.indices)
    kept = np.flatnonzero(columns)
    arrays = counts.data[kept], columns[kept] - 1, np.searchsorted(kept, counts.indptr)
    regrouped = csr_matrix(arrays, (counts.shape[0], size))
    regrouped.sum_duplicates()
    return regrouped


def _best_cells(scores: csr_matrix, top: int) -> Matches:
    """Each row's `top`. A row may have thousands, so most are left out before sorting."""
    floors = np.zeros(scores.shape[0], np.float32)
    for row in np.flatnonzero(np.diff(scores.indptr) > top).tolist():
        own = scores.data[scores.indptr[row] : scores.indptr[row + 1]]
        floors[row] = np.partition(own, -top)[-top]
    matches = Matches.of_sparse(scores)
    matches = matches.select(np.flatnonzero(matches.scores >= floors[matches.queries]))
    return matches.select(np.argsort(matches.rows, kind="stable")).best(top)
