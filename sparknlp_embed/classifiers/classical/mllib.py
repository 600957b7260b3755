"""Fitting Spark MLlib's models, and reading them back as arrays."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sparknlp_embed.classifiers.classical.model import Linear, Tree
from sparknlp_embed.classifiers.classical.table import CountBlock
from sparknlp_embed.classifiers.classical.trials import Trial
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.corpus.tfidf.stored import ml_vectors
from sparknlp_embed.runtime.shuffle import task_count

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

TREE_TERMS = 1000  # MLlib's trees hold every row densely

_ITERATIONS, _TOLERANCE = 60, 1e-4
_SMALLEST_LEAF = 5
# Gini would peel off one class a level. A node's cost is terms times bins times classes.
_MANY_CLASS_TREE: dict[str, Any] = {"impurity": "entropy", "maxBins": 8}


def fit_mllib(
    spark: SparkSession,
    blocks: Sequence[CountBlock],
    trial: Trial,
    settings: ClassifierSettings,
    classes: int,
    seed: int,
) -> Linear | Tree:
    from pyspark.ml import classification as ml

    frame = labelled_frame(spark, blocks, trial).cache()
    solver_options: dict[str, Any] = {
        "regParam": 1 / (trial.recipe.cost or 1) / trial.rows,
        "standardization": False,
        "maxIter": _ITERATIONS,
        "tol": _TOLERANCE,
    }
    try:
        if settings.model == "tree":
            leaf = {"minInstancesPerNode": min(1 + trial.rows // 1000, _SMALLEST_LEAF)}
            shape: dict[str, Any] = _MANY_CLASS_TREE | leaf if classes > 2 else {}
            tree = ml.DecisionTreeClassifier(maxDepth=settings.depth, seed=seed, **shape)
            return _tree(tree.fit(frame), spark._jvm)
        if settings.model == "naive_bayes":
            kind = "gaussian" if trial.recipe.features == "vectors" else "multinomial"
            bayes = ml.NaiveBayes(smoothing=settings.smoothing, modelType=kind)
            return _bayes(bayes.fit(frame))
        if settings.model == "logistic":
            model = ml.LogisticRegression(**solver_options).fit(frame)
            return _linear(model.coefficientMatrix.toArray(), model.interceptVector.toArray())
        svm = ml.LinearSVC(**solver_options)
        per_class = ml.OneVsRest(classifier=svm, parallelism=spark.sparkContext.defaultParallelism)
        models: Any = [svm.fit(frame)] if classes == 2 else per_class.fit(frame).models
        return _linear([m.coefficients.toArray() for m in models], [m.intercept for m in models])
    finally:
        frame.unpersist()


def labelled_frame(spark: SparkSession, blocks: Sequence[CountBlock], trial: Trial) -> DataFrame:
    """`label` and `features`, for the trial's rows."""
    from pyspark.ml.linalg import VectorUDT
    from pyspark.sql.types import DoubleType, StructType

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for number in (number for batch in batches for number in batch["id"].to_pylist()):
            rows = blocks[number].read(trial.level)
            matrix = trial.features(rows.raw)
            indices = pa.ListArray.from_arrays(matrix.indptr, matrix.indices)
            values = pa.ListArray.from_arrays(matrix.indptr, matrix.data)
            vectors = ml_vectors(matrix.shape[1], indices, values)
            yield pa.record_batch({"label": rows.classes.astype(np.float64), "features": vectors})

    schema = StructType().add("label", DoubleType()).add("features", VectorUDT())
    partitions = task_count(spark.sparkContext, len(blocks))
    return spark.range(len(blocks), numPartitions=partitions).mapInArrow(read, schema)


def _linear(rows: Any, intercepts: Any) -> Linear:
    """A model from a row of weights for each class; or from one row, for the second of two."""
    weights, intercepts = np.array(rows).T, np.array(intercepts)
    if len(intercepts) == 1:
        weights, intercepts = weights * [-0.5, 0.5], intercepts * [-0.5, 0.5]
    return Linear(np.ascontiguousarray(weights, np.float32), intercepts.astype(np.float32))


def _bayes(model: Any) -> Linear:
    means, priors = model.theta.toArray(), model.pi.toArray()
    if model.getModelType() == "multinomial":
        return _linear(means - means.mean(axis=0), priors)  # centred, so 32 bits are enough
    variances = np.maximum(model.sigma.toArray(), 1e-3 / means.shape[1])
    constants = (means**2 / variances + np.log(variances)).sum(axis=1) / 2
    return _linear(np.hstack([means / variances, -0.5 / variances]), priors - constants)


def _tree(model: Any, jvm: Any) -> Tree:
    """The tree as arrays. PySpark shows no nodes, so they are read from the JVM."""
    nodes, rows = [model._java_obj.rootNode()], []
    to_string = jvm.java.util.Arrays.toString  # or each number would be a call of its own
    for node in nodes:
        counts = np.array(json.loads(to_string(node.impurityStats().stats())))
        if node.numDescendants():
            split, children = node.split(), [len(nodes), len(nodes) + 1]
            rows.append((split.featureIndex(), split.threshold(), children, counts / counts.sum()))
            nodes += [node.leftChild(), node.rightChild()]
        else:
            rows.append((-1, 0.0, [0, 0], counts / counts.sum()))
    features, thresholds, pairs, shares = map(np.array, zip(*rows, strict=True))
    return Tree(features, thresholds, pairs, shares.astype(np.float32))
