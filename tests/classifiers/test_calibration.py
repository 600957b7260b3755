"""Calibration on made-up logits, whose true probabilities are known."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from sparknlp_embed.classifiers.answers import answers, first_answers, probabilities
from sparknlp_embed.classifiers.calibration import Scored, Task, calibrate
from sparknlp_embed.store.classifier_records import Calibration

ROWS = 20_000


def drawn(multilabel):
    """The probability of a rare label; and logits that are too flat, and shifted."""
    generator = np.random.default_rng(0)
    margins = generator.normal(-5, 2, (ROWS, 2 if multilabel else 1)) + [0, 4][: 1 + multilabel]
    truth = generator.random(margins.shape) < expit(margins)
    logits = margins / 3 + 1
    if not multilabel:
        truth, logits = np.hstack([truth, ~truth]), np.hstack([logits, 0 * logits])
    return expit(margins[:, 0]), Scored(
        np.float32(logits), np.float32(truth), np.ones(ROWS, np.float32)
    )


@pytest.mark.parametrize("multilabel", [False, True])
def test_scores_are_the_true_probabilities_whatever_the_class_weights(multilabel):
    (expected, scored), found = drawn(multilabel), {}
    shares = tuple(scored.truth.mean(axis=0).tolist())
    for weights in "none", "auto", "balanced":
        calibration = calibrate(scored, Task(shares, multilabel, False, weights))
        scores = probabilities(scored.logits, calibration)
        assert scores[:, 0] == pytest.approx(expected, abs=0.04)
        found[weights] = answers(scores, calibration).toarray()[:, 0]
    assert np.mean(found["none"] == (expected > 0.5)) > 0.998
    assert np.mean(found["balanced"] == (expected > shares[0])) > 0.98
    best = max(f1_score(scored.truth[:, 0], expected > cut) for cut in np.arange(0.05, 0.5, 0.05))
    assert f1_score(scored.truth[:, 0], found["auto"]) > best - 0.01
    assert f1_score(scored.truth[:, 0], found["none"]) < best - 0.1


@pytest.mark.parametrize(
    ("multilabel", "top", "threshold", "labels", "firsts"),
    [
        (False, None, None, [[2], [1]], [2, 1]),
        (False, 2, None, [[2, 0], [1, 2]], [2, 1]),
        (False, 9, None, [[2, 0, 1], [1, 2, 0]], [2, 1]),
        (False, None, 0.35, [[], [1]], [-1, 1]),
        (False, 1, 0.35, [[], [1]], [-1, 1]),
        (True, None, None, [[0, 2], [1]], [0, 1]),
        (True, 1, None, [[0], [1]], [0, 1]),
        (True, None, 0.65, [[], [1]], [-1, 1]),
        (True, 2, 0.1, [[0, 2], [1, 0]], [0, 1]),
    ],
)
def test_top_and_threshold(multilabel, top, threshold, labels, firsts):
    scores = np.float32([[0.6, 0.1, 0.3], [0.2, 0.7, 0.1]])
    own = {"thresholds": [0.5, 0.9, 0.25]} if multilabel else {"weights": [1, 1, 3]}
    chosen = scores, Calibration(multilabel=multilabel, **own), top, threshold
    given = answers(*chosen)
    assert [row.tolist() for row in np.split(given.indices, given.indptr[1:-1])] == labels
    assert first_answers(given).tolist() == firsts
