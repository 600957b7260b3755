"""Ranking terms that are spread over many tasks, without bringing them together.

Terms rank by falling count, and then by hash. Each task holds one range of hashes, so the driver
needs only how many terms of each count a task has, to tell it where those terms' ranks start.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.text.tokenized import runs

Integers = NDArray[np.int64]


def histogram(counts: Integers) -> Integers:
    """Two rows: each distinct value of the falling `counts`, and how many terms have it."""
    starts, sizes = runs(counts)
    return np.stack([counts[starts], sizes])


def first_ranks(histograms: Sequence[Integers]) -> list[Integers]:
    """For each task, the rank from 0 of its first term of each count."""
    counts, sizes = np.hstack(histograms)
    order = np.argsort(-counts, kind="stable")
    firsts = np.empty_like(sizes)
    firsts[order] = np.cumsum(sizes[order]) - sizes[order]
    return np.split(firsts, np.cumsum([each.shape[1] for each in histograms])[:-1])


def ranks(counts: Integers, firsts: Integers) -> Integers:
    """The rank of each of a task's terms, given its part of `first_ranks`."""
    starts, sizes = runs(counts)
    return np.arange(len(counts)) + np.repeat(firsts - starts, sizes)
