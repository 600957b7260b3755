"""F1, by which thresholds and models are chosen. A ratio of 0 / 0 is 0."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = Any  # an array with a count for each label, or their sum


def f1_scores(right: Counts, support: Counts, given: Counts) -> NDArray[np.float64]:
    """From the rows that rightly got each label, those that have it, and those that got it."""
    return 2 * right / np.maximum(support + given, 1e-30)


def mean_f1(right: Counts, support: Counts, given: Counts) -> float:
    """The macro F1, over the labels that some row has or got."""
    return float(f1_scores(right, support, given).sum()) / max(int((support + given > 0).sum()), 1)
