"""Each token's best neighbours: by cosine, or by the chance of coming next in a session."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.store.location import Location
from sparknlp_embed.store.version_records import Blend
from sparknlp_embed.store.versions import MATRIX
from sparknlp_embed.vectors.neighbours import Matches, Matrix, Rows, nearest, unit_rows
from sparknlp_embed.vectors.next_items import (
    MODEL_CANDIDATES,
    NextItemModel,
    blended,
    read_followers,
)

_KEY_NUMBERS = 1 << 24  # that an exact search holds at a time
_BLOCK_ROWS = 1 << 16
_COMMON_ITEMS = 10_000


@dataclass(frozen=True)
class CosineModel:
    """The vectors in a version's `folder`. A query's dot product with a key is their cosine."""

    folder: Location

    def __len__(self) -> int:
        return len(self._matrix)

    @cached_property
    def _matrix(self) -> Matrix:
        return np.asarray((self.folder / MATRIX).map_array())

    def usable(self) -> Rows:
        """The rows that can ask and answer. Zeros have no direction."""
        blocks = np.split(self._matrix, range(_BLOCK_ROWS, len(self), _BLOCK_ROWS))
        return np.flatnonzero(np.concatenate([block.any(axis=1) for block in blocks]))

    def keys(self, rows: Rows) -> Matrix:
        return unit_rows(self._matrix.take(rows, axis=0))

    queries = keys


class Search(Protocol):
    def __call__(self, rows: Rows, count: int) -> Matches:
        """For each of `rows`, the `count` other candidates that the model scores highest."""


@dataclass(frozen=True)
class Ranking:
    """How the tokens of the model in `folder` are ranked. It reads files only as it is used."""

    folder: Location
    top: int
    blend: Blend | None = None  # for sessions; without it, the cosine ranks
    allowed: Location | None = None  # an array of the rows that may be neighbours

    def __getstate__(self) -> dict[str, object]:
        """Tasks get it without what it has read, which may be more than Spark can send."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def model(self) -> CosineModel | NextItemModel:
        return (NextItemModel if self.blend else CosineModel)(self.folder)

    @cached_property
    def askers(self) -> Rows:
        """The rows that get neighbours, in order."""
        return self.model.usable()

    @cached_property
    def candidates(self) -> Rows:
        """The rows that may be neighbours, in order."""
        if self.allowed is None:
            return self.askers
        return np.intersect1d(self.askers, self.allowed.read_array())

    @cached_property
    def width(self) -> int:
        """The length of a key."""
        return self.model.keys(np.zeros(1, np.int64)).shape[1]

    def neighbours(self, rows: Rows, search: Search) -> Matches:
        """The `top` of each of `rows`, which are distinct and in order."""
        if self.blend is None:
            return search(rows, self.top)
        odds = search(rows, max(self.top, MODEL_CANDIDATES))
        near, after = read_followers(self.folder, rows)
        if self.allowed:
            odds = Matches.joined([odds, self._odds_of_the_barred(rows, near.counts)])
        found = blended(near, after, odds, self.blend, len(self.model))
        return found.select(self._is_candidate[found.rows]).best(self.top)

    def exact_search(self, rows: Rows, count: int) -> Matches:
        """A `Search` that scores every candidate."""
        return self._best_among(self.candidates, rows, count)

    def _best_among(self, among: Rows, rows: Rows, count: int) -> Matches:
        queries, size = self.model.queries(rows), _KEY_NUMBERS // self.width
        found = Matches(rows[:0], rows[:0], np.zeros(0, np.float32))
        for block in (among[start : start + size] for start in range(0, len(among), size)):
            own = np.searchsorted(block[:-1], rows)
            excluded = np.where(block[own] == rows, own, -1)[:, None]
            places, scores = nearest(self.model.keys(block), None, queries, excluded, count)
            found = Matches.joined([found, Matches.of_dense(block[places], scores)]).best(count)
        return found

    def _odds_of_the_barred(self, rows: Rows, counted: Matches) -> Matches:
        """Likely followers that are not allowed keep their share, or others would seem likelier.

        They are sought among the commonest items, and among the rarer ones that were `counted`.
        """
        common = np.flatnonzero(~self._is_candidate[:_COMMON_ITEMS])
        rare = counted.select((counted.rows >= _COMMON_ITEMS) & ~self._is_candidate[counted.rows])
        queries, size = self.model.queries(rows), _KEY_NUMBERS // self.width
        odds = np.empty(len(rare.rows), np.float32)
        for block in (slice(start, start + size) for start in range(0, len(odds), size)):
            odds[block] = np.vecdot(queries[rare.queries[block]], self.model.keys(rare.rows[block]))
        found = self._best_among(common, rows, MODEL_CANDIDATES), rare._replace(scores=odds)
        return Matches.joined(found).best(MODEL_CANDIDATES)

    @cached_property
    def _is_candidate(self) -> NDArray[np.bool_]:
        flags = np.zeros(len(self.model), bool)
        flags[self.candidates] = True
        return flags
