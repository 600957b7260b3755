"""Running a stored classifier on Spark: to predict, or to be judged."""

import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from sparknlp_embed.classifiers.answers import check_selection
from sparknlp_embed.classifiers.findings import Findings, combined
from sparknlp_embed.classifiers.labels import MOST_CLASSES, check_are_single, quoted
from sparknlp_embed.classifiers.metrics import metrics
from sparknlp_embed.classifiers.report import write_report
from sparknlp_embed.classifiers.stored import StoredClassifier
from sparknlp_embed.config.corpus import InputToPredict, LabelledInput, TextSettings
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.applying import NewTable, Reading
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.report import report_file
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store.classifiers import find_classifier
from sparknlp_embed.store.layout import read_tokenizer
from sparknlp_embed.store.location import PathLike

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


def predict_labels(
    source: PathLike,
    output: PathLike,
    inputs: Inputs,
    settings: Settings | None = None,
    *,
    top: int | None = None,
    threshold: float | None = None,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Write a label and scores for each row of `inputs` to the new folder `output`.

    With `top` or `threshold`, or from a multilabel classifier, a row has a list of labels too.
    """
    check_selection(top, threshold)
    store, manifest = find_classifier(source)
    stored = StoredClassifier(store.root / manifest.folder, manifest)
    reading = Reading(inputs, settings, manifest.memory.settings, InputToPredict)
    predict = partial(stored.predict, top=top, threshold=threshold)
    table = NewTable("predictions", output, reading, store.root)
    summary = table.write(read_tokenizer(stored.folder), predict, spark)
    if empty := summary["empty_documents"]:
        log.warning(f"{empty:,} row(s) have no text or no word, so their label is a mere guess.")
    return {"name": manifest.name, "version": manifest.version, **summary}


def evaluate_classifier(
    source: PathLike,
    inputs: Inputs,
    settings: Settings | None = None,
    *,
    report: PathLike | None = None,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Judge a classifier on labelled `inputs`, and with `report` write an HTML file about it."""
    store, manifest = find_classifier(source)
    stored = StoredClassifier(store.root / manifest.folder, manifest)
    reading = Reading(inputs, settings, manifest.memory.settings, LabelledInput)
    page = report_file(report) if report else None
    batch = Batch(1, store.staging, read_tokenizer(stored.folder), handle=stored.judge)
    with spark_cluster(spark, 1, None) as cluster:
        staged, rows = reading.run(cluster, batch, store.root)
    used = (settings or Settings()).over(manifest.memory.settings)
    used = used.model_copy(update={"text": batch.tokenizer.settings})
    findings = combined(part.result for part in staged)
    judged, unseen = findings.rows, _unseen(findings, manifest.labels, batch.tokenizer.settings)
    check_are_single(list(unseen), manifest.labels, used)
    if judged < rows.documents:
        log.warning(f"{rows.documents - judged:,} row(s) have no label, and are left out.")
    scores = metrics(findings, manifest.majority_label, manifest.calibration.multilabel)
    if page:
        write_report(page, store.root.name, f"{judged:,} rows.", manifest, findings, scores)
    return {
        "name": manifest.name,
        "version": manifest.version,
        "documents": judged,
        "unlabelled": rows.documents - judged,
        "rejected": rows.rejected,
        "unseen_labels": unseen,
        "report": page and page.uri,
        **scores,
    }


def _unseen(findings: Findings, classes: list[str], masks: TextSettings) -> dict[str, int]:
    """The rows of each label that is no class. They count as wrong."""
    rows = {label: support for label, (_, support, *_) in findings.counts.items() if support}
    unseen = {label: rows[label] for label in sorted(rows.keys() - set(classes))}
    if not findings.rows:
        raise InputError("no row has a label.")
    if 0 < len(unseen) == len(rows) or len(unseen) > MOST_CLASSES:
        raise InputError(
            f"the input has the labels {quoted(list(unseen), masks)}, but the classifier knows "
            f"{quoted(classes, masks)}.\n"
            "If the column is the wrong one, use --set input.label_column=NAME"
        )
    if unseen:
        log.warning(
            f"{sum(unseen.values()):,} row(s) have a label that training never saw, and count as "
            f"wrong: {quoted(list(unseen), masks)}."
        )
    return unseen
