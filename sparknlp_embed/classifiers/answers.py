"""From a model's logits to probabilities, and from those to the labels that it answers.

Labels of many texts are a sparse matrix of ones, (texts, labels). In a row of answers, the
column numbers are in order of preference.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.classifier_records import Calibration
from sparknlp_embed.vectors.neighbours import Matrix


def probabilities(logits: Matrix, calibration: Calibration) -> Matrix:
    logits = logits * calibration.scale + np.array(calibration.shifts or 0, np.float32)
    if calibration.multilabel:
        return 1 / (1 + np.exp(np.minimum(-logits, 80)))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def best_labels(scores: Matrix, calibration: Calibration) -> NDArray[np.int64]:
    """Each text's first choice."""
    return _preferences(scores, calibration).argmax(axis=1)


def answers(
    scores: Matrix, calibration: Calibration, top: int | None = None, threshold: float | None = None
) -> csr_matrix:
    """Those of each text's `top` labels that reach `threshold`. Without either, its usual ones."""
    rows, is_usual = np.arange(len(scores)), top is None and threshold is None
    if is_usual and not calibration.multilabel:
        return label_matrix(best_labels(scores, calibration), np.ones_like(rows), scores.shape[1])
    preferences = _preferences(scores, calibration)
    is_given = scores >= np.array(
        calibration.thresholds if is_usual else threshold or 0, np.float32
    )
    if is_usual and calibration.always_answers:
        is_given[rows, preferences.argmax(axis=1)] |= ~is_given.any(axis=1)
    if not calibration.multilabel:  # where the best is withheld, no other takes its place
        is_given &= is_given[rows, preferences.argmax(axis=1)][:, None]
    if top:
        is_given[rows[:, None], np.argsort(-preferences, axis=1, kind="stable")[:, top:]] = False
    owners, labels = np.nonzero(is_given)
    ranked = labels[np.lexsort((-preferences[owners, labels], owners))]
    return label_matrix(ranked, is_given.sum(axis=1), scores.shape[1])


def first_answers(given: csr_matrix) -> NDArray[np.int64]:
    """Each text's best label among its `answers`, or -1 for none."""
    return np.where(np.diff(given.indptr), np.append(given.indices, 0)[given.indptr[:-1]], -1)


def check_selection(top: int | None, threshold: float | None) -> None:
    if top is not None and top < 1:
        raise InputError(f"top must be 1 or more, but got {top}.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a probability, from 0 to 1, but got {threshold}.")


def label_matrix(
    labels: NDArray[np.integer], lengths: NDArray[np.integer], width: int
) -> csr_matrix:
    """From all texts' label numbers, one after another, and how many each text has."""
    cells = np.ones(len(labels), np.int32), labels, np.append(0, np.cumsum(lengths))
    return csr_matrix(cells, (len(lengths), width))


def _preferences(scores: Matrix, calibration: Calibration) -> Matrix:
    return scores * np.array(calibration.weights or 1, np.float32)
