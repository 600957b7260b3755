"""Naive Bayes: multinomial on terms, and Gaussian on vectors. The sums of shards add up."""

import numpy as np
from scipy.sparse import csr_matrix, hstack

from sparknlp_embed.classifiers.classical.model import Linear
from sparknlp_embed.vectors.neighbours import Matrix

_MIXED_SMOOTHING = 0.01


def label_sums(features: csr_matrix, targets: csr_matrix, squares: bool = False) -> Matrix:
    """A row for each label, and a last for all: its features' sums, any squares', and its rows."""
    if squares:
        features = hstack([features, features.power(2)], "csr")
    by_label = targets.T.tocsr().astype(np.float32)
    sums = np.empty((by_label.shape[0] + 1, features.shape[1] + 1), np.float32)
    sums[:-1, :-1], sums[:-1, -1] = (by_label @ features).toarray(), np.diff(by_label.indptr)
    sums[-1, :-1] = np.ones(features.shape[0], np.float32) @ features
    sums[-1, -1] = features.shape[0]
    return sums


def naive_bayes(sums: Matrix, smoothing: float, is_gaussian: bool, multilabel: bool) -> Linear:
    """With several labels for a text, each label's rows are set against all others."""

    def parameters(sums: Matrix) -> Matrix:
        rows = np.maximum(sums[:, -1:], 0.5)
        if not is_gaussian:
            return np.hstack([_log_shares(sums[:, :-1], smoothing), np.log(rows)])
        means, squares = np.hsplit(sums[:, :-1].astype(np.float64) / rows, 2)
        variances = np.maximum(squares - means**2, 1e-3 / means.shape[1])
        constants = (means**2 / variances + np.log(variances)).sum(axis=1, keepdims=True) / 2
        return np.hstack([means / variances, -0.5 / variances, np.log(rows) - constants])

    own = parameters(sums[:-1])
    own -= parameters(sums[-1] - sums[:-1]) if multilabel else own.mean(axis=0)
    return Linear.of(own.T)


def term_ratios(features: csr_matrix, targets: csr_matrix) -> Matrix:
    """(features, labels): the logarithm of each term's share in a label, over that in all rows."""
    shares = _log_shares(label_sums(features, targets)[:, :-1], _MIXED_SMOOTHING)
    return (shares[:-1] - shares[-1]).T


def _log_shares(sums: Matrix, smoothing: float) -> Matrix:
    smoothed = np.maximum(sums, 0) + np.float32(smoothing)
    smoothed /= smoothed.sum(axis=1, keepdims=True)
    return np.log(smoothed, out=smoothed)
