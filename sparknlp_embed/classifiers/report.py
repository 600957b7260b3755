"""A classifier's report: one HTML file that needs nothing else."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sparknlp_embed.classifiers.findings import Findings
from sparknlp_embed.evaluation.report import chart, write_page
from sparknlp_embed.store.classifier_records import ClassifierManifest, Fitting
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Record

_MATRIX_CLASSES, _CONFUSIONS = 100, 15


def write_report(
    file: Location,
    title: str,
    judged_on: str,
    manifest: ClassifierManifest,
    findings: Findings,
    metrics: dict[str, Any],
) -> None:
    confusions = sorted(findings.confusions, key=lambda confusion: -confusion[2])
    taken_for = defaultdict(list)
    for label, other, rows in confusions:
        taken_for[label].append((other, rows))
    classes = sorted(metrics["classes"].items(), key=lambda c: (c[1]["f1"], -c[1]["support"]))
    # At the threshold 0, a text that may have several labels would get them all.
    thresholds = [
        row for row in metrics["thresholds"][manifest.calibration.multilabel :] if row["answered"]
    ]
    write_page(
        file,
        "classifier.html",
        title=title,
        judged_on=judged_on,
        manifest=manifest,
        findings=findings,
        metrics=metrics,
        classes=classes,
        taken_for=taken_for,
        has_matrix=metrics["confusion"] and len(classes) <= _MATRIX_CLASSES,
        confusions=confusions[:_CONFUSIONS] if len(classes) > 2 else [],
        thresholds=thresholds,
        coverage=_coverage(thresholds),
        charts=_charts(manifest.fitting),
    )


def _coverage(thresholds: list[dict[str, float]]) -> dict[str, Any] | None:
    """The accuracy against the share of rows that are answered."""
    points = {row["answered"]: row["accuracy"] for row in reversed(thresholds)}
    if len(points) < 2:
        return None
    return chart(list(points), "{:.0%} answered", {"validation": list(points.values())})


def _charts(fitting: Fitting) -> dict[str, dict[str, Any]]:
    charts = {}
    rows, epochs = [point.rows for point in fitting.curve], range(1, len(fitting.epochs) + 1)
    for key, name in {"accuracy": "Accuracy", "f1": "Mean F1", "loss": "Loss"}.items():
        if lines := _lines(fitting.curve, {"validation": key}):
            charts[f"{name} by training rows"] = chart(rows, "{:,} rows", lines)
        if lines := _lines(fitting.epochs, {"training": key, "validation": f"validation_{key}"}):
            charts[f"{name} by epoch"] = chart(epochs, "epoch {}", lines)
    return charts


def _lines(points: Sequence[Record], keys: dict[str, str]) -> dict[str, list[float]]:
    """Each line's figures, if all points have one."""
    lines: dict[str, Any] = {n: [dict(p).get(key) for p in points] for n, key in keys.items()}
    return {name: values for name, values in lines.items() if values and None not in values}
