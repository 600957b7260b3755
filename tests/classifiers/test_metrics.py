from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn import metrics as reference

from sparknlp_embed import Classifier, Tokenizer
from sparknlp_embed.classifiers.answered import Answered
from sparknlp_embed.classifiers.findings import combined, judge
from sparknlp_embed.classifiers.metrics import metrics
from sparknlp_embed.store.classifier_records import Calibration
from sparknlp_embed.store.parts import Documents

NAMES = ["007", "NA", "b", "null"]


def logits_of(tokens):
    """A text names its own answers, by their numbers."""
    logits = np.full((len(tokens), len(NAMES)), -3, np.float32)
    for row, words in enumerate(tokens.to_lists()):
        logits[row, list(map(int, words))] = 3
    return logits


def scores_of(rows, multilabel):
    """`rows` have the numbers of their labels, and of their answers."""
    calibration = Calibration(multilabel=multilabel, thresholds=[0.5] * 4, always_answers=False)
    classifier = Classifier(NAMES, Tokenizer(), SimpleNamespace(logits=logits_of), calibration)

    def findings(rows):
        tokens = Tokenizer().encode([" ".join(map(str, given)) for _, given in rows])
        documents = Documents(pa.table({"document_id": [""] * len(rows)}), tokens)
        return judge(classifier, documents, csr_matrix(marks(rows, 0)), NAMES)[0]

    return metrics(combined([findings(rows[:2]), findings(rows[2:])]), "b", multilabel)


def marks(rows, side):
    return np.array([[n in row[side] for n in range(4)] for row in rows], np.int32).reshape(-1, 4)


def assert_same(ours, report):
    for name, own in ours.items():
        expected = [report[name][key] for key in ("precision", "recall", "f1-score")]
        assert [own[key] for key in ("precision", "recall", "f1")] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_metrics_equal_scikit_learns(pairs):
    found = scores_of([([label], [answer]) for label, answer in pairs], multilabel=False)
    right, predicted = ([NAMES[n] for n in side] for side in zip(*pairs, strict=True))
    report = reference.classification_report(right, predicted, output_dict=True, zero_division=0)
    assert found["accuracy"] == pytest.approx(report.pop("accuracy"))
    ours = found["classes"] | {"macro avg": found, "weighted avg": found["weighted"]}
    assert ours.keys() == report.keys()
    assert_same(ours, report)
    assert found["confusion"]["matrix"] == reference.confusion_matrix(right, predicted).tolist()
    assert found["baseline"]["accuracy"] == right.count("b") / len(right)
    answered = {row["threshold"]: (row["answered"], row["accuracy"]) for row in found["thresholds"]}
    assert answered[0] == answered[0.99] == (1, found["accuracy"])
    assert found["thresholds"][-1]["recall"] == pytest.approx(found["recall"])


@given(st.lists(st.tuples(st.sets(st.integers(0, 3)), st.sets(st.integers(0, 3)))))
def test_so_do_those_of_several_labels(rows):
    rows = [*rows, ({0, 1, 2}, {3})]
    found, sides = scores_of(rows, multilabel=True), (marks(rows, 0), marks(rows, 1))
    report = reference.classification_report(
        *sides, target_names=NAMES, output_dict=True, zero_division=0
    )
    means = {"macro avg": found, "micro avg": found["micro"], "weighted avg": found["weighted"]}
    assert_same(found["classes"] | means, report)
    assert found["accuracy"] == reference.accuracy_score(*sides) and found["confusion"] is None
    given = [own == answers for own, answers in rows if answers]
    half = {"threshold": 0.5, "answered": len(given) / len(rows), "accuracy": np.mean(given)}
    assert found["thresholds"][5] == pytest.approx(half | {"recall": found["recall"]})
    assert found["thresholds"][-1]["answered"] == 0


def test_the_errors_of_the_mean_f1_are_those_of_resampling_and_of_shuffling():
    generator = np.random.default_rng(0)
    classes = (generator.random(3000) < 0.1).astype(int)
    guesses = np.where(generator.random(3000) < 0.1, 1 - classes, classes)
    truth, given = np.eye(2, dtype=int)[classes], np.eye(2, dtype=int)[guesses]

    def f1(rows, answers):
        return Answered(csr_matrix(truth[rows]), csr_matrix(given[answers])).f1

    answered = Answered(csr_matrix(truth), csr_matrix(given))
    assert answered.f1 == pytest.approx(reference.f1_score(classes, guesses, average="macro"))
    resampled = [f1(rows, rows) for rows in generator.integers(3000, size=(200, 3000))]
    assert answered.error() == pytest.approx(np.std(resampled), rel=0.2)
    shuffled = [f1(slice(None), generator.permutation(3000)) for _ in range(200)]
    assert answered.by_chance() == pytest.approx((np.mean(shuffled), np.std(shuffled)), abs=0.002)
