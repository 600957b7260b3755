"""Running a stored classifier on Spark: to predict, or to be judged."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.findings import Findings, combined, judge
from sparknlp_embed.classifiers.labels import MOST_CLASSES, matched_labels, quoted
from sparknlp_embed.classifiers.metrics import metrics
from sparknlp_embed.classifiers.report import write_report
from sparknlp_embed.config.corpus import InputToPredict, LabelledInput, TextSettings
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.applying import NewTable, Reading
from sparknlp_embed.corpus.staging import Batch, Place
from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.report import report_file
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store import schemas
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.classifiers import find_classifier
from sparknlp_embed.store.layout import read_tokenizer
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.parts import Documents

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


def predict_labels(
    source: PathLike,
    output: PathLike,
    inputs: Inputs,
    settings: Settings | None = None,
    *,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Write a label and scores for each row of `inputs` to the new folder `output`."""
    store, manifest = find_classifier(source)
    stored = _Stored(store.root / manifest.folder, manifest)
    reading = Reading(inputs, settings, manifest.memory.settings, InputToPredict)
    table = NewTable("predictions", output, reading, store.root)
    summary = table.write(read_tokenizer(stored.folder), stored.predict, spark)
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
    stored = _Stored(store.root / manifest.folder, manifest)
    reading = Reading(inputs, settings, manifest.memory.settings, LabelledInput)
    page = report_file(report) if report else None
    batch = Batch(1, store.staging, read_tokenizer(stored.folder), handle=stored.judge)
    with spark_cluster(spark, 1, None) as cluster:
        staged, rows = reading.run(cluster, batch, store.root)
    findings = combined(part.result for part in staged)
    judged = sum(pair[2] for pair in findings.pairs)
    unseen = _unseen(findings, manifest.labels, batch.tokenizer.settings)
    if judged < rows.documents:
        log.warning(f"{rows.documents - judged:,} row(s) have no label, and are left out.")
    scores = metrics(findings.pairs, manifest.majority_label)
    if page:
        write_report(page, store.root.name, f"{judged:,} rows", manifest, findings, scores)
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
    rows: Counter[str] = Counter()
    for label, _, count in findings.pairs:
        rows[label] += count
    unseen = {label: rows[label] for label in sorted(rows.keys() - set(classes))}
    if not rows:
        raise InputError("no row has a label.")
    if len(unseen) == len(rows) or len(unseen) > MOST_CLASSES:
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


@dataclass(frozen=True)
class _Stored:
    """A classifier that each task loads for itself."""

    folder: Location
    manifest: ClassifierManifest

    @cached_property
    def _classifier(self) -> Classifier:
        if not self.manifest.fitting.recipe and "tensorflow" not in sys.modules:
            import tensorflow as tf

            tf.config.set_visible_devices([], "GPU")  # which every task would claim whole
        return Classifier.read(self.folder, self.manifest)

    def predict(self, documents: Documents) -> Iterator[pa.Table]:
        labels = pa.array(self.manifest.labels)
        for rows, scores in self._classifier.score_blocks(documents.tokens):
            offsets = np.arange(0, scores.size + 1, len(labels))
            keys = labels.take(np.tile(np.arange(len(labels)), len(scores)))
            columns = [documents.places["document_id"][rows], labels.take(scores.argmax(axis=1))]
            columns.append(pa.MapArray.from_arrays(offsets, keys, scores.ravel()))
            yield pa.table(columns, schema=schemas.PREDICTIONS)

    def judge(self, place: Place, documents: Documents, rejected: pa.Table) -> Findings:
        written = documents.places["label"].to_pylist()
        meant = matched_labels(list(set(written)), self.manifest.labels)
        labelled = documents.select(np.array(written, object) != "")
        return judge(
            self._classifier, labelled, [meant[label] for label in written if label], place[1]
        )
