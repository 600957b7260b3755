"""A stored classifier in Spark's tasks, each of which loads it for itself."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.classifiers.answers import answers, first_answers
from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.findings import Findings, judge
from sparknlp_embed.classifiers.labels import label_targets, matched_labels
from sparknlp_embed.corpus.staging import Place
from sparknlp_embed.store import schemas
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import Documents


def read_in_task(folder: Location, manifest: ClassifierManifest) -> Classifier:
    """A network stays on the CPU, since every task would claim a whole GPU."""
    if not manifest.fitting.recipe and "tensorflow" not in sys.modules:
        import tensorflow as tf

        tf.config.set_visible_devices([], "GPU")
    return Classifier.read(folder, manifest)


@dataclass(frozen=True)
class StoredClassifier:
    folder: Location
    manifest: ClassifierManifest

    @cached_property
    def _classifier(self) -> Classifier:
        return read_in_task(self.folder, self.manifest)

    def predict(
        self, documents: Documents, top: int | None, threshold: float | None
    ) -> Iterator[pa.Table]:
        """The rows of the table of predictions."""
        labels, calibration = pa.array(self.manifest.labels), self.manifest.calibration
        for rows, scores in self._classifier.score_blocks(documents.tokens):
            firsts = first_answers(given := answers(scores, calibration, top, threshold))
            offsets = np.arange(0, scores.size + 1, len(labels))
            keys = labels.take(np.tile(np.arange(len(labels)), len(scores)))
            columns = [
                documents.places["document_id"][rows],
                labels.take(pa.array(firsts, mask=firsts < 0)),
                pa.MapArray.from_arrays(offsets, keys, scores.ravel()),
            ]
            table = pa.table(columns, schema=schemas.PREDICTIONS)
            if calibration.multilabel or top is not None or threshold is not None:
                lists = pa.ListArray.from_arrays(given.indptr, labels.take(given.indices))
                table = table.append_column("labels", lists)
            yield table

    def judge(self, place: Place, documents: Documents, rejected: pa.Table) -> Findings:
        lengths = pc.list_value_length(documents.places["labels"]).fill_null(-1).to_numpy()
        labelled = documents.select(lengths >= (0 if self.manifest.calibration.multilabel else 1))
        lists, known = labelled.places["labels"].combine_chunks(), self.manifest.labels
        meant = matched_labels(pc.unique(lists.flatten()).to_pylist(), known)
        names = [*known, *sorted(set(meant.values()) - set(known))]
        numbers = {name: number for number, name in enumerate(names)}
        truth = label_targets(lists, lambda label: numbers[meant[label]], len(names))
        return judge(self._classifier, labelled, truth, names)[0]
