"""Each token's best neighbours: by cosine, or by the chance of coming next in a session."""

from dataclasses import dataclass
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
        found = blended(*read_followers(self.folder, rows), odds, self.blend, len(self.model))
        return found.select(self._is_candidate[found.rows]).best(self.top)

    def exact_search(self, rows: Rows, count: int) -> Matches:
        """A `Search` that scores every candidate."""
        queries, size = self.model.queries(rows), _KEY_NUMBERS // self.width
        found: list[Matches] = []
        for candidates in np.split(self.candidates, range(size, len(self.candidates), size)):
            own = np.searchsorted(candidates[:-1], rows)
            excluded = np.where(candidates[own] == rows, own, -1)[:, None]
            places, scores = nearest(self.model.keys(candidates), None, queries, excluded, count)
            matches = Matches.of_dense(candidates[places], scores)
            found = [Matches.joined([*found, matches]).best(count) if found else matches]
        return found[0]

    @cached_property
    def _is_candidate(self) -> NDArray[np.bool_]:
        flags = np.zeros(len(self.model), bool)
        flags[self.candidates] = True
        return flags
