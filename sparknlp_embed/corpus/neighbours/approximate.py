"""Approximate search with faiss, at an effort that is measured to keep the recall.

The keys are sorted into clusters, and stored with 4 bits for every two numbers. A query looks
through its nearest clusters, and the best keys that it finds there are then scored exactly.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count as counting
from typing import Any

import faiss
import numpy as np

from sparknlp_embed.corpus.neighbours.ranking import Ranking
from sparknlp_embed.store.location import Location
from sparknlp_embed.vectors.neighbours import Matches, Matrix, Rows

WANTED_RECALL = 0.97

_SAMPLE = 1000  # queries, to choose the effort; and as many others, to measure the recall
_KEYS_A_CLUSTER = 40  # that clusters are trained on
_FEWEST_PROBES = 8
_BLOCK_NUMBERS, _SCORED_NUMBERS = 1 << 22, 1 << 18


@dataclass(frozen=True)
class ApproximateSearch:
    """A `Search` on the index in `file`."""

    ranking: Ranking
    file: Location
    probes: int  # the clusters that a query looks through
    shortlist: float  # the keys that are scored exactly, for each one that is wanted

    @cached_property
    def _index(self) -> Any:
        return faiss.deserialize_index(self.file.read_array())

    def __call__(self, rows: Rows, count: int) -> Matches:
        self._index.nprobe, length = self.probes, math.ceil(self.shortlist * (count + 1))
        size = max(_BLOCK_NUMBERS // max(length, self.ranking.width) // 4, 1)
        found = []
        for start in range(0, len(rows), size):
            asked = rows[start : start + size]
            queries = self.ranking.model.queries(asked)
            shortlists = self._index.search(_even(queries), length)[1]
            scores = self._exact_scores(queries, shortlists)
            scores[(shortlists < 0) | (shortlists == asked[:, None])] = -np.inf
            order = np.argsort(-scores, axis=1)[:, :count]
            best = Matches.of_dense(
                np.take_along_axis(shortlists, order, axis=1),
                np.take_along_axis(scores, order, axis=1),
            )
            found.append(best._replace(queries=start + best.queries))
        return Matches.joined(found)

    def _exact_scores(self, queries: Matrix, shortlists: Rows) -> Matrix:
        """A few queries at a time, so that their keys stay in the processor's cache."""
        scores = np.empty(shortlists.shape, np.float32)
        size = max(_SCORED_NUMBERS // shortlists.shape[1] // queries.shape[1], 1)
        for block in (slice(start, start + size) for start in range(0, len(queries), size)):
            keys = self.ranking.model.keys(shortlists[block].ravel())
            scores[block] = np.matvec(keys.reshape(*shortlists[block].shape, -1), queries[block])
        return scores


def tuned_search(ranking: Ranking, file: Location) -> tuple[int, float, float] | None:
    """Write an index to `file`, and find the least effort that reaches `WANTED_RECALL`.

    Returns its probes and shortlist, and its recall on other queries. None means that no effort
    is quicker than an exact search, as for vectors that have no structure.
    """
    clusters = _write_index(ranking, file)
    drawn = np.random.default_rng(0).permutation(ranking.askers)[: 2 * _SAMPLE]
    tuning, checking = map(np.sort, np.array_split(drawn, 2))
    wanted = ranking.neighbours(tuning, ranking.exact_search)
    for effort in counting():
        probes = round(_FEWEST_PROBES * 1.5**effort)
        if probes > clusters:
            break
        search = ApproximateSearch(ranking, file, probes, shortlist=2 + effort / 2)
        if _recall(ranking.neighbours(tuning, search), wanted) >= WANTED_RECALL:
            wanted = ranking.neighbours(checking, ranking.exact_search)
            return probes, search.shortlist, _recall(ranking.neighbours(checking, search), wanted)
    return None


def _write_index(ranking: Ranking, file: Location) -> int:
    """Returns the number of clusters."""
    candidates, width = ranking.candidates, ranking.width + ranking.width % 2
    clusters = max(min(2 * math.isqrt(len(candidates)), len(candidates) // _KEYS_A_CLUSTER), 1)
    recipe = f"IVF{clusters},PQ{width // 2}x4fsr"
    index = faiss.index_factory(width, recipe, faiss.METRIC_INNER_PRODUCT)
    sample = np.random.default_rng(0).permutation(candidates)[: _KEYS_A_CLUSTER * clusters]
    index.train(_even(ranking.model.keys(sample)))
    size = _BLOCK_NUMBERS // width
    for rows in np.split(candidates, range(size, len(candidates), size)):
        index.add_with_ids(_even(ranking.model.keys(rows)), rows)
    file.write_array(faiss.serialize_index(index))
    return clusters


def _even(vectors: Matrix) -> Matrix:
    """With a column of zeros, if that makes their number even."""
    return np.pad(vectors, [(0, 0), (0, vectors.shape[1] % 2)])


def _recall(found: Matches, wanted: Matches) -> float:
    """The share of the `wanted` that were found, or one as good, as a copy of a vector is."""
    worst = np.full(_SAMPLE, np.inf)
    np.minimum.at(worst, wanted.queries, wanted.scores)
    pairs, wanted_pairs = (matches.queries << 32 | matches.rows for matches in (found, wanted))
    is_tied = np.isclose(found.scores, worst[found.queries], rtol=1e-6, atol=0)
    return float(
        np.count_nonzero(np.isin(pairs, wanted_pairs) | is_tied) / max(len(wanted.rows), 1)
    )
