"""Every row's raw features, staged once for all the fits that follow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack

from sparknlp_embed.classifiers.examples import Part
from sparknlp_embed.classifiers.split import UNLABELLED
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.hashed_terms import Keys

_ARRAYS = "data", "indices", "indptr"


@dataclass(frozen=True)
class LabelledRows:
    raw: csr_matrix
    targets: csr_matrix

    def take(self, rows: NDArray[np.int64]) -> LabelledRows:
        if len(rows) == self.raw.shape[0]:
            return self
        return LabelledRows(self.raw[rows], self.targets[rows])

    def weighed(self, weigh: Callable[[csr_matrix], csr_matrix]) -> LabelledRows:
        return replace(self, raw=weigh(self.raw))

    @classmethod
    def joined(cls, pieces: list[LabelledRows]) -> LabelledRows:
        if len(pieces) == 1:
            return pieces[0]
        raw, targets = [piece.raw for piece in pieces], [piece.targets for piece in pieces]
        return cls(vstack(raw, "csr"), vstack(targets, "csr"))


@dataclass(frozen=True)
class CountBlock:
    """One part's rows."""

    folder: Location
    part: Part
    cells: int
    columns: int

    @classmethod
    def write(cls, staging: Location, part: Part, raw: csr_matrix) -> CountBlock:
        folder = staging / uuid4().hex
        for name in _ARRAYS:
            (folder / f"{name}.npy").write_array(getattr(raw, name))
        return cls(folder, part, raw.nnz, raw.shape[1])

    def raw(self) -> csr_matrix:
        arrays = tuple((self.folder / f"{name}.npy").read_array() for name in _ARRAYS)
        return csr_matrix(arrays, (len(self.part.levels), self.columns))

    def read(self, level: int, first: int = 0, step: int = 1) -> LabelledRows:
        """Of the rows up to `level`, every `step`-th from `first` on."""
        rows = np.flatnonzero(self.part.levels <= level)[first::step]
        return LabelledRows(self.raw(), self.part.targets).take(rows)


@dataclass(frozen=True)
class CountTable:
    """The blocks, with totals and a sample for the driver."""

    blocks: list[CountBlock]
    keys: Keys  # of the columns; none for vectors
    fewest_documents: int  # that a term needs
    # For terms, (levels, terms): the documents that have each.
    # For vectors, (2 * levels, dimensions): each level's sums, and then its sums of squares.
    totals: NDArray[Any]
    label_totals: csr_matrix  # (levels * labels, terms), if some trial needs them
    sample: LabelledRows  # of the validation rows
    sample_weights: NDArray[np.float32]  # how many of those each stands for

    def frequencies(self, level: int) -> NDArray[np.int64]:
        """Of the rows up to `level`, those that have each term."""
        return self.totals[: level + 1].sum(axis=0)

    def by_label(self, level: int) -> csr_matrix:
        """(labels, terms): as `frequencies`, for the rows of each label."""
        labels = self.label_totals.shape[0] // UNLABELLED
        return sum(self.label_totals[n * labels : (n + 1) * labels] for n in range(level + 1))
