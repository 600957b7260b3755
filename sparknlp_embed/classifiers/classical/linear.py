"""The `linear` model: support vector machines, with a little of Naive Bayes' weights mixed in.

They are fitted inside Spark tasks, whereas MLlib takes a Spark job for each step of each class.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.classical.model import Linear
from sparknlp_embed.classifiers.classical.table import CountBlock, LabelledRows
from sparknlp_embed.classifiers.classical.trials import Trial
from sparknlp_embed.vectors.neighbours import Matrix

if TYPE_CHECKING:
    from pyspark import SparkContext

Ints = NDArray[np.integer]

SHARD_CELLS = 40_000_000  # that one task holds, in about 2 GB
_TASK_CLASSES = 40
_BAYES_SHARE, _BAYES_SMOOTHING = 0.03, 0.01


def fit_linear(
    context: SparkContext,
    blocks: Sequence[CountBlock],
    trials: Sequence[Trial],
    classes: int,
    seed: int,
) -> list[Linear]:
    """A model for each trial. A large table is cut into shards, whose models are averaged."""
    shards = math.ceil(max(sum(block.cells for block in blocks), 1) / SHARD_CELLS)
    groups = np.array_split(np.arange(classes), count := math.ceil(classes / _TASK_CLASSES))
    shared = context.broadcast((blocks, trials))

    def fit(task: tuple[int, int, int]) -> tuple[tuple[int, int], Matrix]:
        (number, group, shard), (blocks, trials) = task, shared.value
        trial, pieces = trials[number], []
        for index, block in enumerate(blocks):
            rows = block.read(trial.level)
            pieces.append(rows.take(np.arange((shard + index) % shards, len(rows.classes), shards)))
        rows = LabelledRows.joined(pieces)
        features, cost = trial.features(rows.raw), trial.recipe.cost or 1
        weights = _fit_svms(features, rows.classes, groups[group], cost, seed)
        if trial.recipe.features in ("tfidf", "ratios"):
            weights[:-1] += _BAYES_SHARE * _bayes_weights(features, rows.classes, groups[group])
        return (number, group), weights / np.float32(shards)

    tasks = [(t, g, s) for t in range(len(trials)) for g in range(count) for s in range(shards)]
    results = context.parallelize(tasks, len(tasks)).map(fit)
    try:
        weights = dict((results.reduceByKey(np.add) if shards > 1 else results).collect())
    finally:
        shared.destroy()
    whole = (np.hstack([weights[t, g] for g in range(count)]) for t in range(len(trials)))
    return [Linear(matrix[:-1], matrix[-1]) for matrix in whole]


def _fit_svms(features: csr_matrix, classes: Ints, group: Ints, cost: float, seed: int) -> Matrix:
    from sparknlp_embed.classifiers.classical.svm_solver import fit_machines

    if len(group) == 2 and np.isin(classes, group).all():  # two classes share one SVM
        second = fit_machines(features, classes, group[1:], cost, seed)
        return np.hstack([-second, second])
    return fit_machines(features, classes, group, cost, seed)


def _bayes_weights(features: csr_matrix, classes: Ints, group: Ints) -> Matrix:
    """(features, group): the logarithm of each term's share in a class, over that in all rows."""
    members = csr_matrix(np.vstack([classes == group[:, None], np.ones(len(classes), bool)]))
    sums = (members @ features).astype(np.float32).toarray() + _BAYES_SMOOTHING
    shares = np.log(sums / sums.sum(axis=1, keepdims=True))
    return (shares[:-1] - shares[-1]).T
