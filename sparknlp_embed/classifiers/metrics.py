"""Accuracy, precision, recall and F1, as scikit-learn defines them."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def averages(scores: dict[str, Any]) -> dict[str, float]:
    """The few figures of `metrics` that a summary shows."""
    means = {key: scores[key] for key in ("accuracy", "precision", "recall", "f1")}
    return means | {"baseline": scores["baseline"]["accuracy"]}


def metrics(pairs: Sequence[tuple[str, str, int]], majority_label: str) -> dict[str, Any]:
    """All scores, from (label, prediction, rows) triples. Where a ratio would be 0 / 0, it is 0."""
    labels = sorted({label for pair in pairs for label in pair[:2]})
    numbers = {label: number for number, label in enumerate(labels)}
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    for label, predicted, rows in pairs:
        confusion[numbers[label], numbers[predicted]] += rows
    right, support, chosen = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    scores = {
        "precision": right / np.maximum(chosen, 1),
        "recall": right / np.maximum(support, 1),
        "f1": 2 * right / (support + chosen),
    }
    total = int(support.sum())
    majority = support[numbers[majority_label]] if majority_label in numbers else 0
    return {
        "accuracy": float(right.sum() / total),
        **{name: float(values.mean()) for name, values in scores.items()},
        "weighted": {name: float(values @ support / total) for name, values in scores.items()},
        "baseline": {"label": majority_label, "accuracy": float(majority / total)},
        "classes": {
            label: {name: float(values[n]) for name, values in scores.items()}
            | {"support": int(support[n])}
            for label, n in numbers.items()
        },
        "confusion": {"labels": labels, "matrix": confusion.tolist()},
    }
