"""The validation split. It follows from the texts, the labels and the seed, not from row order."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.text.hashed_terms import Keys, mixed
from sparknlp_embed.text.tokenized import runs

Levels = NDArray[np.int8]

# A row's level. A model is fitted to the rows up to some level.
QUARTER, HALF, TRAINING, VALIDATION, UNLABELLED = range(5)

SAMPLE_ROWS = 20_000  # of the validation rows, on which a model is chosen and calibrated


def assign_levels(texts: Keys, classes: NDArray[np.int32], share: float, seed: int) -> Levels:
    """Each row's level. Equal texts share one, and each class has a row at the lowest.

    Of each class that has two texts or more, about `share` is for validation. Class -1 is none.
    """
    levels = np.full(len(texts), UNLABELLED, np.int8)
    labelled = np.flatnonzero(classes >= 0)
    classes = classes[labelled]
    _, groups = np.unique(
        mixed(texts[labelled] ^ mixed(np.full(1, seed, np.uint64))), return_inverse=True
    )
    # A text that has several labels counts for its commonest, and only with that label's rows.
    pairs, counts = np.unique(groups.astype(np.int64) << 32 | classes, return_counts=True)
    ranked = np.lexsort([-counts, pairs >> 32])
    firsts = ranked[runs(pairs[ranked] >> 32)[0]]
    strata, sizes = pairs[firsts] & 0xFFFFFFFF, counts[firsts]
    of_group = np.empty(len(firsts), np.int8)
    order = np.argsort(strata, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        middles = (np.cumsum(sizes[members]) - sizes[members] / 2) / sizes[members].sum()
        of_group[members] = np.searchsorted(np.array([0.25, 0.5, 1]) * (1 - share), middles)
        of_group[members[-1]] = VALIDATION
        of_group[members[0]] = QUARTER
    for number in np.setdiff1d(classes, classes[of_group[groups] == QUARTER]):
        members = np.unique(groups[classes == number])
        of_group[members[np.argmin(of_group[members])]] = QUARTER
    levels[labelled] = of_group[groups]
    return levels


def strata_of(targets: csr_matrix) -> NDArray[np.int32]:
    """The class by which each row is split: its rarest label; or for none, one past the last."""
    labels, starts = targets.shape[1], targets.indptr
    order = np.argsort(np.bincount(targets.indices, minlength=labels), kind="stable")
    strata, filled = np.full(targets.shape[0], labels, np.int32), np.diff(starts) > 0
    ranks = np.argsort(order).astype(np.int32).take(targets.indices)
    strata[filled] = order[np.minimum.reduceat(ranks, starts[:-1][filled])]
    return strata


def validation_sample(
    targets: csr_matrix, levels: Levels, sizes: NDArray[np.int64], rows: int, wanted: int
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """A part's share of about `wanted` validation rows, and how many each stands for.

    There are `rows` in all, and `sizes` of each label. Only the common labels are thinned.
    """
    chosen = np.flatnonzero(levels == VALIDATION)
    if rows <= wanted:
        return chosen, np.ones(len(chosen), np.float32)
    ordered = np.sort(sizes)
    quota = np.max((wanted - np.cumsum(ordered) + ordered) / np.arange(len(sizes), 0, -1))
    own = targets[chosen].multiply(np.minimum(quota / np.maximum(sizes, 1), 1)).max(axis=1)
    chances = np.where(np.diff(targets.indptr)[chosen], own.toarray().ravel(), wanted / rows)
    is_kept = np.diff(np.ceil(np.cumsum(chances)), prepend=0) > 0
    return chosen[is_kept], (1 / chances[is_kept]).astype(np.float32)
