"""`TextClassifier` and its model: from raw text to a prediction and probabilities."""

import re
from typing import Any, Self
from uuid import uuid4

import numpy as np
import pyarrow as pa
from pyspark.ml import Estimator
from pyspark.ml.functions import array_to_vector
from pyspark.ml.param.shared import (
    HasInputCol,
    HasLabelCol,
    HasPredictionCol,
    HasProbabilityCol,
    HasRawPredictionCol,
)
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import (
    ArrayType,
    BooleanType,
    DataType,
    FloatType,
    NumericType,
    StringType,
    StructType,
)

from sparknlp_embed.api.classify import train_classifier
from sparknlp_embed.classifiers.answers import answers
from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.labels import MOST_CLASSES
from sparknlp_embed.classifiers.stored import read_in_task
from sparknlp_embed.ml.columns import check_are_new, from_texts, text_column
from sparknlp_embed.ml.fitting import store_for
from sparknlp_embed.ml.packed import Packed
from sparknlp_embed.ml.params import SettingParams, param, setting_names
from sparknlp_embed.ml.stage_model import StageModel
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.classifiers import DEFAULT_NAME, TO_PREDICT, find_classifier
from sparknlp_embed.store.layout import MANIFEST
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import vector_column

_ANSWER = StructType().add("labels", ArrayType(StringType())).add("scores", ArrayType(FloatType()))
_SMALLEST_SCORE = 1e-38


class _Columns(HasInputCol, HasLabelCol, HasPredictionCol, HasProbabilityCol, HasRawPredictionCol):
    def _outputs(self) -> list[str]:
        """As in MLlib, one whose name is empty is left out."""
        return [self.getRawPredictionCol(), self.getProbabilityCol(), self.getPredictionCol()]


class TextClassifier(
    Estimator["TextClassifierModel"],
    _Columns,
    SettingParams,
    DefaultParamsReadable["TextClassifier"],
    DefaultParamsWritable,
):
    """Trains a classifier on a column of text and one of labels, as `classify train` does."""

    SETTINGS = {  # noqa: RUF012
        "maxIter": "classifier.epochs",
        "maxDepth": "classifier.depth",
        "vectorSize": "classifier.dimensions",
        "seed": "training.seed",
        "workers": "training.workers",
        "device": "training.device",
        "labelSeparator": "input.label_separator",
        **setting_names("classifier", "text", without=("epochs", "depth", "dimensions")),
    }

    name = param("name", "The classifier's name in the store.", str)

    def __init__(self, **params: Any):
        super().__init__()
        self._setDefault(inputCol="text", name=DEFAULT_NAME)
        self.setParams(**params)

    def _fit(self, dataset: DataFrame) -> TextClassifierModel:
        column, _ = text_column(dataset, self.getInputCol())
        check_are_new(dataset, *self._outputs())
        rows = dataset.select(
            column.alias("text"), functions.col(self.getLabelCol()).alias("label")
        )
        columns = {"input.text_column": "text", "input.label_column": "label"}
        curve = {} if self.isSet("store") else {"classifier.learning_curve": False}
        settings, name = self._settings(curve, columns), self._value("name")
        with store_for(dataset, self._value("store"), self._value("stagingDir")) as store:
            frames = {f"classifier-{name}": rows}
            train_classifier(store, frames, settings, name=name, spark=dataset.sparkSession)
            model = self._copyValues(TextClassifierModel._from_source(f"{store}@{name}"))
        if names := rows.schema[1].metadata.get("ml_attr", {}).get("vals"):
            model._set(labelNames=names)
        return model._resetUid(self.uid)._set(labelType=_label_type(rows.schema[1].dataType))


def _read_classifier(folder: Location) -> Classifier:
    return read_in_task(folder, ClassifierManifest.read(folder / MANIFEST))


class TextClassifierModel(StageModel[Classifier], _Columns):
    """Adds each row's prediction and probabilities. `load` also takes a store."""

    _read_files = staticmethod(_read_classifier)

    labelType = param("labelType", "The type of a prediction: string, double or boolean.", str)
    labelNames = param("labelNames", "What a StringIndexer's labels stand for.", list)

    def __init__(self, packed: Packed[Classifier]):
        super().__init__(packed)
        self._setDefault(inputCol="text", labelType="string", labelNames=[])

    @classmethod
    def _from_source(cls, source: str) -> Self:
        store, manifest = find_classifier(source)
        paths = {path.removeprefix(f"{manifest.folder}/"): path for path in manifest.contents}
        files = (
            (name, (store.root / path).read_bytes())
            for name, path in paths.items()
            if name.split("/")[0] in TO_PREDICT
        )
        return cls(Packed.of([*files, (MANIFEST, manifest.to_json().encode())], _read_classifier))

    @property
    def classifier(self) -> Classifier:
        """For predictions on the driver."""
        return self._packed.model

    @property
    def labels(self) -> list[str]:
        """The label of each place in a vector of probabilities.

        As in MLlib, a label that is a small whole number has the place of that number.
        """
        labels = self._manifest.labels
        if self.getOrDefault(self.labelType) != "double":
            return labels
        if all(re.fullmatch("[0-9]+", n) and int(n) < MOST_CLASSES for n in labels):
            return [str(number) for number in range(max(map(int, labels)) + 1)]
        return sorted(labels, key=float)

    @property
    def _manifest(self) -> ClassifierManifest:
        return ClassifierManifest.model_validate_json(self._packed.file(MANIFEST))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        check_are_new(dataset, *self._outputs())
        shipped, manifest, labels = (
            self._packed.shipped(dataset.sparkSession),
            self._manifest,
            self.labels,
        )
        places = list(map(labels.index, manifest.labels))

        def answer(texts: pa.Array) -> pa.Array:
            classifier = shipped.model
            scores, placed = (
                classifier.scores(texts),
                np.zeros((len(texts), len(labels)), np.float32),
            )
            given, placed[:, places] = answers(scores, classifier.calibration), scores
            named = pa.array(classifier.labels).take(given.indices)
            lists = pa.ListArray.from_arrays(given.indptr, named)
            return pa.StructArray.from_arrays(
                [lists, vector_column(placed).combine_chunks()], _ANSWER.names
            )

        scratch, kind = uuid4().hex, self.getOrDefault(self.labelType)
        answered = dataset.withColumn(
            scratch, from_texts(dataset, self.getInputCol(), answer, _ANSWER)
        )
        scores, given = (
            answered[scratch]["scores"],
            answered[scratch]["labels"].cast(f"array<{kind}>"),
        )
        logs = functions.transform(
            scores,
            lambda score: functions.log(functions.greatest(score, functions.lit(_SMALLEST_SCORE))),
        )
        size = {"ml_attr": {"num_attrs": len(labels)}}
        names = self.getOrDefault(self.labelNames)
        nominal = {"ml_attr": {"type": "nominal", "vals": names}} if names else {}
        made = [
            (array_to_vector(logs), size),
            (array_to_vector(scores), size),
            (given if manifest.calibration.multilabel else given[0], nominal),
        ]
        named = zip(self._outputs(), made, strict=True)
        added = [column.alias(name, metadata=facts) for name, (column, facts) in named if name]
        return answered.select("*", *added).drop(scratch)


def _label_type(kind: DataType) -> str:
    """MLlib's evaluators want numbers as doubles."""
    kind = kind.elementType if isinstance(kind, ArrayType) else kind
    if isinstance(kind, NumericType):
        return "double"
    return "boolean" if isinstance(kind, BooleanType) else "string"
