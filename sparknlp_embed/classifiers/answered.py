"""Rows with a classifier's answers: their mean F1, and how much of it may be chance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.f1 import Counts, f1_scores, mean_f1
from sparknlp_embed.classifiers.labels import label_targets


@dataclass(frozen=True)
class Answered:
    truth: csr_matrix  # (rows, labels)
    given: csr_matrix

    @classmethod
    def of(cls, labels: pa.ChunkedArray, predicted: pa.ChunkedArray, names: list[str]) -> Answered:
        """From each row's lists of labels, all of which are among `names`."""
        number_of = {name: number for number, name in enumerate(names)}.__getitem__
        both = labels.combine_chunks(), predicted.combine_chunks()
        return cls(*(label_targets(lists, number_of, len(names)) for lists in both))

    def __len__(self) -> int:
        return self.truth.shape[0]

    def take(self, chosen: NDArray[np.bool_]) -> Answered:
        return Answered(self.truth[chosen], self.given[chosen])

    @cached_property
    def right(self) -> csr_matrix:
        return self.truth.multiply(self.given)

    @cached_property
    def counts(self) -> list[Counts]:
        """For each label, the rows that rightly got it, that have it, and that got it."""
        return [np.ones(len(self)) @ cells for cells in (self.right, self.truth, self.given)]

    @property
    def f1(self) -> float:
        return mean_f1(*self.counts)

    def error(self, other: Answered | None = None) -> float:
        """The standard error of `f1`, or of its gain over `other` answers to the same rows."""
        return float(
            np.linalg.norm(self._influences() - (other._influences() if other is not None else 0))
        )

    def always(self, label: int) -> float:
        """The mean F1 of giving this label to every row."""
        support = self.counts[1]
        is_it = np.arange(len(support)) == label
        return mean_f1(support * is_it, support, len(self) * is_it)

    def by_chance(self) -> tuple[float, float]:
        """The mean F1 of these answers in random order, and a bound on its standard error."""
        _, support, given = self.counts
        right = support * given / len(self)
        spread = np.sqrt(right * (1 - support / len(self)) * (1 - given / len(self)))
        return mean_f1(right, support, given), mean_f1(spread, support, given)

    def _influences(self) -> NDArray[np.float64]:
        """How much each row raises `f1`, to the first order."""
        right, support, given = self.counts
        slopes = 1 / np.maximum(support + given, 1) / max(int((support + given > 0).sum()), 1)
        scores = f1_scores(right, support, given)
        return self.right @ (2 * slopes) - (self.truth + self.given) @ (scores * slopes)
