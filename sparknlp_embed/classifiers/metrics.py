"""Accuracy, precision, recall and F1, as scikit-learn defines them. A ratio of 0 / 0 is 0."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.classifiers.f1 import Counts, f1_scores

if TYPE_CHECKING:
    from sparknlp_embed.classifiers.findings import Findings


def averages(scores: dict[str, Any]) -> dict[str, float]:
    """The few figures of `metrics` that a summary shows."""
    means = {key: scores[key] for key in ("accuracy", "precision", "recall", "f1")}
    micro = {} if scores["confusion"] else {"micro_f1": scores["micro"]["f1"]}
    return means | micro | {"baseline": scores["baseline"]["accuracy"]}


def metrics(findings: Findings, majority_label: str, multilabel: bool) -> dict[str, Any]:
    """All scores of some judged rows."""
    labels = sorted(findings.counts)
    counts = np.array([findings.counts[label] for label in labels], np.int64).reshape(-1, 4).T
    right, support, given, alone = counts
    scores, total = _ratios(right, support, given), max(int(support.sum()), 1)
    micro = _ratios(right.sum(), support.sum(), given.sum())
    majority = alone[labels.index(majority_label)] if majority_label in labels else 0
    has_one_each = not multilabel and alone.sum() == findings.rows
    return {
        "accuracy": findings.right_rows / findings.rows,
        **{name: float(values.sum() / max(len(labels), 1)) for name, values in scores.items()},
        "weighted": {name: float(values @ support / total) for name, values in scores.items()},
        "micro": {name: float(value) for name, value in micro.items()},
        "baseline": {"label": majority_label, "accuracy": float(majority / findings.rows)},
        "classes": {
            label: {name: float(values[n]) for name, values in scores.items()}
            | {"support": int(support[n])}
            for n, label in enumerate(labels)
        },
        "confusion": _confusion(findings, labels, right) if has_one_each else None,
        "thresholds": _thresholds(findings),
    }


def _thresholds(findings: Findings) -> list[dict[str, float]]:
    """The mean recall shows what accuracy hides: a threshold withholds rare labels first."""
    supports = {label: counts[1] for label, counts in findings.counts.items() if counts[1]}
    shares = [np.divide(findings.recalled.get(label, 0), rows) for label, rows in supports.items()]
    recalls = sum(shares, np.zeros(len(findings.answered))) / max(len(findings.counts), 1)
    return [
        {
            "threshold": threshold,
            "answered": rows / findings.rows,
            "accuracy": right / max(rows, 1),
            "recall": recall,
        }
        for (threshold, rows, right), recall in zip(
            findings.answered, recalls.tolist(), strict=True
        )
    ]


def _ratios(right: Counts, support: Counts, given: Counts) -> dict[str, NDArray[np.float64]]:
    return {
        "precision": right / np.maximum(given, 1),
        "recall": right / np.maximum(support, 1),
        "f1": f1_scores(right, support, given),
    }


def _confusion(findings: Findings, labels: list[str], right: Counts) -> dict[str, Any]:
    matrix, numbers = np.diag(right), {label: number for number, label in enumerate(labels)}
    for label, predicted, rows in findings.confusions:
        matrix[numbers[label], numbers[predicted]] = rows
    return {"labels": labels, "matrix": matrix.tolist()}
