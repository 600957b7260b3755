from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from sparknlp_embed.classifiers.metrics import metrics

labels = st.sampled_from(["007", "NA", "b", "null"])


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(labels, labels), min_size=1))
def test_metrics_equal_scikit_learns(pairs):
    found = metrics([(*pair, rows) for pair, rows in Counter(pairs).items()], "b")
    right, predicted = zip(*pairs, strict=True)
    report = reference.classification_report(right, predicted, output_dict=True, zero_division=0)
    assert found["accuracy"] == pytest.approx(report.pop("accuracy"))
    ours = found["classes"] | {"macro avg": found, "weighted avg": found["weighted"]}
    assert ours.keys() == report.keys()
    for name, theirs in report.items():
        expected = [theirs[key] for key in ("precision", "recall", "f1-score")]
        assert [ours[name][key] for key in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert found["confusion"]["matrix"] == reference.confusion_matrix(right, predicted).tolist()
    assert found["baseline"]["accuracy"] == right.count("b") / len(right)
