"""The `linear` model: support vector machines, with a little of Naive Bayes' weights mixed in.

LIBLINEAR fits them inside Spark tasks, whereas MLlib takes a Spark job for each step of each class.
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
_TASK_CLASSES = 20
_BAYES_SHARE, _BAYES_SMOOTHING = 0.03, 0.01


def fit_linear(
    context: "SparkContext",
    blocks: Sequence[Block],
    trials: Sequence[Trial],
    classes: int,
    seed: int,
) -> list[Linear]:
    """A large table is dealt into shards, and the mean of their models is taken."""
    shards = math.ceil(max(sum(block.cells for block in blocks), 1) / SHARD_CELLS)
    groups = np.array_split(np.arange(classes), count := math.ceil(classes / _TASK_CLASSES))
    shared = context.broadcast((blocks, trials))

    def fit(task: tuple[int, int, int]) -> tuple[tuple[int, int], Matrix]:
        (number, group, shard), (blocks, trials) = task, shared.value
        trial, pieces = trials[number], []
        for index, block in enumerate(blocks):
            own = block.read(trial.level)
            pieces.append(own.take(np.arange((shard + index) % shards, len(own.classes), shards)))
        rows = Rows.joined(pieces)
        features, cost = trial.features(rows.raw), trial.recipe.cost or 1
        weights = _machines(features, rows.classes, groups[group], cost, seed)
        if trial.recipe.features in ("tfidf", "ratios"):
            weights[:-1] += _BAYES_SHARE * _bayes(features, rows.classes, groups[group])
        return (number, group), (weights / shards).astype(np.float32)

    tasks = [(t, g, s) for t in range(len(trials)) for g in range(count) for s in range(shards)]
    results = context.parallelize(tasks, len(tasks)).map(fit)
    try:
        weights = dict((results.reduceByKey(np.add) if shards > 1 else results).collect())
    finally:
        shared.destroy()
    whole = (np.hstack([weights[t, g] for g in range(count)]) for t in range(len(trials)))
    return [Linear(own[:-1], own[-1]) for own in whole]


def _machines(
    features: csr_matrix,
    classes: NDArray[np.int32],
    group: NDArray[np.int64],
    cost: float,
    seed: int,
) -> NDArray[np.float64]:
    """For each class of `group` against all others, a column: its weights, and its intercept."""
    from sklearn.svm import LinearSVC

    targets = np.where(np.isin(classes, group), classes, -1)
    weights = np.zeros((features.shape[1] + 1, len(group)))
    # A shard may lack a class, or have only one.
    weights[-1] = np.where(np.isin(group, targets), 1, -1)
    if len(present := np.unique(targets)) > 1:
        model = LinearSVC(C=cost, dual=True, tol=_TOLERANCE, random_state=seed % 2**32)
        with warnings.catch_warnings(action="ignore"):
            model.fit(features, targets)
        signs = [-1, 1] if len(present) == 2 else 1  # two classes share one machine
        fitted = np.vstack([model.coef_.T, model.intercept_]) * signs
        weights[:, present[present >= 0] - group[0]] = fitted[:, present >= 0]
    return weights


def _bayes(
    features: csr_matrix, classes: NDArray[np.int32], group: NDArray[np.int64]
) -> NDArray[np.float64]:
    """(features, group): the logarithm of each term's share in a class, over that in all rows."""
    members = np.column_stack([classes[:, None] == group, np.ones(len(classes))])
    sums = features.T @ members + _BAYES_SMOOTHING
    shares = np.log(sums / sums.sum(axis=0))
    return shares[:, :-1] - shares[:, -1:]
