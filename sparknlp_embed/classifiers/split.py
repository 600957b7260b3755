"""The validation split. It follows from the texts, the labels and the seed, not from row order."""

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.text.hashed_terms import Keys, mixed
from sparknlp_embed.text.tokenized import runs

Levels = NDArray[np.int8]

# A row's level. A model is fitted to the rows up to some level.
QUARTER, HALF, TRAINING, VALIDATION, UNLABELLED = range(5)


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
