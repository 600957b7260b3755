"""How often each word is trained on, as itself and as a negative."""

import numpy as np
from numpy.typing import NDArray

_LOWEST_THRESHOLD = 10  # in a tiny corpus, every word is above the share that is subsampled


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float32]:
    """The chance that an occurrence of each word survives subsampling, by word2vec's formula."""
    if not sample:
        return np.ones(len(counts), np.float32)
    ratio = max(sample * counts.sum(), _LOWEST_THRESHOLD) / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


def noise_weights(counts: NDArray[np.int64], sample: float, exponent: float) -> NDArray[np.float32]:
    """Weights under which the words that subsampling keeps are distributed as word2vec's noise."""
    kept = counts * keep_probabilities(counts, sample).astype(np.float64)
    return (counts ** float(exponent) / kept).astype(np.float32)
