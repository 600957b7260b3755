"""The solver beside LIBLINEAR, which solves the same problem."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from sparknlp_embed.classifiers.classical import dual_solver
from sparknlp_embed.classifiers.classical.dual_solver import Loss, fit_weights


def noisy_rows(seed, classes):
    generator = np.random.default_rng(seed)
    labels = generator.permutation(np.arange(120) % classes)
    features = generator.normal(size=(classes, 12))[labels] + generator.normal(size=(120, 12))
    features *= generator.random(features.shape) < 0.3  # which leaves a few rows empty
    return csr_matrix(features / 3), labels


def converged(features, truth, loss, cost, seed, joint_passes=25):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(dual_solver.TOLERANCES, loss, 1e-5 if loss else 1e-4)
        patch.setattr(dual_solver, "_JOINT_PASSES", joint_passes)
        patch.setattr(dual_solver, "_SOFTMAX_PASSES", 2000)
        return fit_weights(features, truth, loss, cost, seed)


def logistic_regression(cost):
    return LogisticRegression(alpha=1 / cost, fit_intercept=False, solver="newton-cg", tol=1e-8)


def with_ones(features):
    """The intercept is the weight of this column, and is regularized too."""
    return np.column_stack([features.toarray(), np.ones(features.shape[0])])


SEEDS, COSTS = st.integers(0, 2**63 - 1), st.sampled_from([0.01, 1, 10])


@given(SEEDS, st.integers(2, 40), COSTS, st.sampled_from([1, 1000]), st.booleans(), st.data())
def test_weights_are_liblinears(seed, classes, cost, joint_passes, is_svm, data):
    features, labels = noisy_rows(seed, classes)
    truth = labels[:, None] == np.arange(data.draw(st.integers(0, classes - 1)), classes)
    loss = Loss.SQUARED_HINGE if is_svm else Loss.SIGMOID
    weights = converged(features, truth, loss, cost, seed, joint_passes)
    reference = LinearSVC(C=cost, dual=False, fit_intercept=False, tol=1e-8)
    if not is_svm:
        reference = logistic_regression(cost)
    for column in {0, truth.shape[1] - 1}:
        [expected] = reference.fit(with_ones(features), truth[:, column]).coef_
        assert weights[:, column] == pytest.approx(expected, abs=2e-3)


@given(SEEDS, st.integers(3, 12), COSTS)
def test_multinomial_weights_are_scikit_learns(seed, classes, cost):
    features, labels = noisy_rows(seed, classes)
    weights = converged(features, labels[:, None] == np.arange(classes), Loss.SOFTMAX, cost, seed)
    reference = logistic_regression(cost).fit(with_ones(features), labels)
    assert weights == pytest.approx(reference.coef_.T, abs=2e-3)


def test_a_shard_may_lack_a_class_or_have_no_rows():
    features, labels = noisy_rows(0, 2)
    truth = labels[:, None] == np.arange(3)
    weights = fit_weights(features, truth, Loss.SQUARED_HINGE, 1.0, 0)
    assert (features @ weights[:-1, 2] + weights[-1, 2] < -0.8).all()
    assert not any(fit_weights(features[:0], truth[:0], loss, 1.0, 0).any() for loss in Loss)
