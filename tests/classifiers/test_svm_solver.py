"""The solver beside LIBLINEAR, which solves the same problem."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from sparknlp_embed.classifiers.classical import svm_solver


def noisy_rows(seed, classes):
    generator = np.random.default_rng(seed)
    labels = generator.permutation(np.arange(120) % classes)
    features = generator.normal(size=(classes, 12))[labels] + generator.normal(size=(120, 12))
    features *= generator.random(features.shape) < 0.3  # which leaves a few rows empty
    return csr_matrix(features / 3), labels


@given(
    st.integers(0, 2**63 - 1),
    st.integers(2, 40),
    st.sampled_from([0.01, 1, 10]),
    st.sampled_from([1, 1000]),
    st.data(),
)
def test_weights_are_liblinears(seed, classes, cost, joint_passes, data):
    features, labels = noisy_rows(seed, classes)
    group = np.arange(data.draw(st.integers(0, classes - 1)), classes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svm_solver, "_TOLERANCE", 1e-4)
        patch.setattr(svm_solver, "_JOINT_PASSES", joint_passes)
        weights = svm_solver.fit_machines(features, labels, group, cost, seed)
    for column in {0, len(group) - 1}:
        reference = LinearSVC(C=cost, dual=False, tol=1e-8).fit(features, labels == group[column])
        expected = np.append(reference.coef_, reference.intercept_)
        assert weights[:, column] == pytest.approx(expected, abs=2e-3)


def test_a_shard_may_lack_a_class_or_have_no_rows():
    features, labels = noisy_rows(0, 2)
    weights = svm_solver.fit_machines(features, labels, np.arange(3), 1.0, 0)
    assert (features @ weights[:-1, 2] + weights[-1, 2] < -0.8).all()
    assert not svm_solver.fit_machines(features[:0], labels[:0], np.arange(3), 1.0, 0).any()
