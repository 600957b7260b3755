"""Fitting a model's `Calibration` to validation rows.

First the logits become probabilities, by one scale, and a shift that follows each label's share of
the training rows. Then the probabilities become answers. The likeliest label is seldom a rare one,
so rare labels get more weight, or a lower threshold, as far as that raises the F1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.classifiers.answers import answers, best_labels, probabilities
from sparknlp_embed.classifiers.f1 import f1_scores, mean_f1
from sparknlp_embed.store.classifier_records import Calibration
from sparknlp_embed.vectors.neighbours import Matrix

_POWERS = np.linspace(0, 1, 21)  # of a label's share, by which its probability is divided
_THRESHOLDS = np.geomspace(0.005, 0.8, 46)
_LEAST_GAIN = 0.001  # in the mean F1, for which the likeliest label is given up
# A rare label has few validation rows, and the best cut between those is largely chance. So a row
# counts partly as its labels, and partly as its probabilities.
_TRUST = 0.5


@dataclass(frozen=True)
class Task:
    """What the training rows and the settings say about a classifier's answers."""

    shares: tuple[float, ...]  # of the training rows that have each label
    multilabel: bool
    always_answers: bool  # whether every training row has a label
    class_weights: str

    @property
    def priors(self) -> NDArray[np.floating]:
        """The logits of a model that knows nothing of a text."""
        shares = np.array(self.shares, np.float32)
        if self.multilabel:
            return np.log(shares / (1 - shares))
        return np.log(shares) - np.log(shares).mean()


@dataclass(frozen=True)
class Scored:
    """A model's logits for a sample of the validation rows."""

    logits: Matrix
    truth: Matrix  # (rows, labels): 1 where the row has the label
    weights: NDArray[np.float32]  # the validation rows that each stands for

    def figures(self, calibration: Calibration) -> tuple[float, float]:
        """The accuracy and the mean F1."""
        given = answers(probabilities(self.logits, calibration), calibration).toarray()
        accuracy = np.average((given == self.truth).all(axis=1), weights=self.weights)
        counts = (self.weights @ cells for cells in (given * self.truth, self.truth, given))
        return float(accuracy), mean_f1(*counts)


def calibrate(scored: Scored, task: Task) -> Calibration:
    calibration = _to_probabilities(scored, task)
    scores = probabilities(scored.logits, calibration)
    expected = (_TRUST * scored.truth + (1 - _TRUST) * scores) * scored.weights[:, None]
    if task.multilabel:
        thresholds = _thresholds(scores, expected, scored.weights, task)
        return calibration.model_copy(update={"thresholds": thresholds})
    weights = _class_weights(scores, expected, scored.weights, task)
    return calibration.model_copy(update={"weights": weights})


def _to_probabilities(scored: Scored, task: Task) -> Calibration:
    """Logistic regression on the logits, the priors and a constant, with Platt's smoothing."""
    from scipy.optimize import minimize

    logits, priors, rows = scored.logits, task.priors, len(scored.logits)
    centred = logits if task.multilabel else logits - logits.mean(axis=1, keepdims=True)
    spread = float(centred.std()) or 1
    centred = np.ascontiguousarray(centred.T) / np.float32(spread)  # (labels, rows) sums faster
    weights = scored.weights / scored.weights.sum()
    doubt = np.float32(2 / (scored.weights.sum() + 2))
    usual = np.array(task.shares, np.float32)[:, None]
    truth = ((1 - doubt) * scored.truth.T + doubt * usual) * weights
    sum_of_logits, sum_by_label = float(np.vdot(truth, centred)), truth.sum(axis=1)

    def loss(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scale, slope, constant = point.astype(np.float32)
        shifts = slope * priors + constant
        values = scale * centred + shifts[:, None]
        if task.multilabel:
            normalizers = np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
            scores, normalizers = np.exp(values - normalizers) * weights, normalizers.sum(axis=0)
        else:
            odds = np.exp(values - (highest := values.max(axis=0)))
            scores, normalizers = odds * (weights / odds.sum(axis=0)), highest + np.log(odds.sum(0))
        value = weights @ normalizers.astype(float) - scale * sum_of_logits - shifts @ sum_by_label
        surplus = scores.sum(axis=1) - sum_by_label
        gradient = [np.vdot(scores, centred) - sum_of_logits, surplus @ priors, surplus.sum()]
        held = point * [0, 1, 1] / rows  # a few rows move the shifts only a little
        return float(value + held @ point / 2), np.array(gradient, float) + held

    bounds = [(1e-3, 1e3), (None, None), (None, None) if task.multilabel else (0, 0)]
    best = minimize(loss, [2, 0, 0], jac=True, bounds=bounds, options={"ftol": 1e-5}).x
    return Calibration(
        scale=best[0] / spread,
        shifts=(best[1] * priors + best[2]).tolist(),
        multilabel=task.multilabel,
        always_answers=task.always_answers,
    )


def _class_weights(
    scores: Matrix, expected: Matrix, rows: NDArray[np.float32], task: Task
) -> list[float]:
    """For a text that has one label. An empty list weighs all alike."""
    ratios, support = max(task.shares) / np.array(task.shares), expected.sum(axis=0)

    def f1(power: float) -> float:
        best = best_labels(scores, Calibration(weights=(ratios**power).tolist()))
        right = np.bincount(best, expected[np.arange(len(best)), best], len(ratios))
        return mean_f1(right, support, np.bincount(best, rows, len(ratios)))

    if task.class_weights != "auto":
        return ratios.tolist() if task.class_weights == "balanced" else []
    found = np.array([f1(power) for power in _POWERS])
    power = _POWERS[found.argmax()]
    return (ratios**power).tolist() if found.max() > found[0] + _LEAST_GAIN else []


def _thresholds(
    scores: Matrix, expected: Matrix, rows: NDArray[np.float32], task: Task
) -> list[float]:
    """For texts with any number of labels: the probability that each label must reach."""
    if task.class_weights != "auto":
        return list(task.shares) if task.class_weights == "balanced" else [0.5] * len(task.shares)
    labels, steps = len(task.shares), len(_THRESHOLDS) + 1
    reached = (np.searchsorted(_THRESHOLDS, scores, "right") * labels + np.arange(labels)).ravel()

    def above_each_threshold(values: Matrix) -> NDArray[np.floating]:
        sums = np.bincount(reached, values.ravel(), steps * labels).reshape(steps, labels)
        return np.cumsum(sums[:0:-1], axis=0)[::-1]

    given = above_each_threshold(np.broadcast_to(rows[:, None], scores.shape))
    found = f1_scores(above_each_threshold(expected), expected.sum(axis=0), given)
    # Of equal thresholds the middle one, which is farthest from the rows on both sides.
    is_best = found >= found.max(axis=0) - 1e-9
    return _THRESHOLDS[np.argmax(2 * is_best.cumsum(axis=0) >= is_best.sum(axis=0), 0)].tolist()
