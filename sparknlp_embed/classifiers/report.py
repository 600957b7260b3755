"""A classifier's report: one HTML file that needs nothing else."""

from typing import Any

from sparknlp_embed.classifiers.findings import Findings
from sparknlp_embed.evaluation.report import chart, write_page
from sparknlp_embed.store.classifier_records import ClassifierManifest, Fitting
from sparknlp_embed.store.location import Location

_MATRIX_CLASSES, _CONFUSIONS = 100, 15


def write_report(
    file: Location,
    title: str,
    judged_on: str,
    manifest: ClassifierManifest,
    findings: Findings,
    metrics: dict[str, Any],
) -> None:
    wrong = sorted((pair for pair in findings.pairs if pair[0] != pair[1]), key=lambda p: -p[2])
    write_page(
        file,
        "classifier.html",
        title=title,
        judged_on=judged_on,
        manifest=manifest,
        findings=findings,
        metrics=metrics,
        has_matrix=len(metrics["classes"]) <= _MATRIX_CLASSES,
        confusions=wrong[:_CONFUSIONS],
        charts=_charts(manifest.fitting),
    )


def _charts(fitting: Fitting) -> dict[str, dict[str, Any]]:
    if fitting.curve:
        accuracies = {"validation": [point.accuracy for point in fitting.curve]}
        rows = [point.rows for point in fitting.curve]
        return {"Accuracy by training rows": chart(rows, "{:,} rows", accuracies)}
    epochs = [epoch.model_dump() for epoch in fitting.epochs]
    return {
        f"{name.title()} by epoch": chart(
            range(1, len(epochs) + 1),
            "epoch {}",
            {
                "training": [epoch[name] for epoch in epochs],
                "validation": [epoch[f"validation_{name}"] for epoch in epochs],
            },
        )
        for name in ("accuracy", "loss")
        if epochs
    }
