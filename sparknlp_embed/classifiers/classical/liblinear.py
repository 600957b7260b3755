"""The `linear` model: a support vector machine for each class, fitted by LIBLINEAR in Spark tasks.

MLlib's solver takes a Spark job for every step of every class. Here a task takes all the steps.
"""

import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.classical.model import Linear
from sparknlp_embed.classifiers.classical.table import Block, Rows
from sparknlp_embed.classifiers.classical.trials import Trial
from sparknlp_embed.classifiers.classifier import Matrix

if TYPE_CHECKING:
    from pyspark import SparkContext

SHARD_CELLS = 40_000_000  # that one task holds, in about 2 GB
_TOLERANCE = 0.1  # LIBLINEAR's own default


def fit_linear(
    context: "SparkContext",
    blocks: Sequence[Block],
    trials: Sequence[Trial],
    classes: int,
    seed: int,
) -> list[Linear]:
    """A large table is dealt into shards, and the mean of their models is taken."""
    shards = math.ceil(max(sum(block.cells for block in blocks), 1) / SHARD_CELLS)
    fitted = np.arange(classes == 2, classes)  # of two classes, the first is the second's opposite
    count = min(len(fitted), math.ceil(context.defaultParallelism / shards))
    groups = np.array_split(fitted, count)
    shared = context.broadcast((blocks, trials))

    def fit(task: tuple[int, int, int]) -> tuple[tuple[int, int], Matrix]:
        (number, group, shard), (blocks, trials) = task, shared.value
        trial, pieces = trials[number], []
        for index, block in enumerate(blocks):
            own = block.read(trial.level)
            pieces.append(own.take(np.arange((shard + index) % shards, len(own.classes), shards)))
        rows = Rows.joined(pieces)
        features, cost = trial.features(rows.raw), trial.recipe.cost
        weights = [_fit_one(features, rows.classes == n, cost or 1, seed) for n in groups[group]]
        return (number, group), np.stack(weights, axis=1) / np.float32(shards)

    tasks = [(t, g, s) for t in range(len(trials)) for g in range(count) for s in range(shards)]
    results = context.parallelize(tasks, len(tasks)).map(fit)
    try:
        weights = dict((results.reduceByKey(np.add) if shards > 1 else results).collect())
    finally:
        shared.destroy()
    whole = (np.hstack([weights[t, g] for g in range(count)]) for t in range(len(trials)))
    both = (np.hstack([-own, own]) if classes == 2 else own for own in whole)
    return [Linear(own[:-1], own[-1]) for own in both]


def _fit_one(features: csr_matrix, members: NDArray[np.bool_], cost: float, seed: int) -> Matrix:
    """The weights, and then the intercept."""
    from sklearn import config_context
    from sklearn.svm import LinearSVC

    if members.all() or not members.any():  # as a rare class may be, in one shard
        return np.append(np.zeros(features.shape[1]), 1 if members.any() else -1).astype(np.float32)
    model = LinearSVC(C=cost, dual=True, tol=_TOLERANCE, random_state=seed % 2**32)
    with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
        model.fit(features, members)
    return np.append(model.coef_, model.intercept_).astype(np.float32)
