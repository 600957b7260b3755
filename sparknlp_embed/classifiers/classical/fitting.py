"""Fitting the classical models, in tasks that read the staged table of counts.

A table that is too large for one task is dealt into shards. The weights of the shards are averaged,
and Naive Bayes' sums are added. A tree cannot be either, so it is grown on one shard.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.classical.bayes import label_sums, naive_bayes, term_ratios
from sparknlp_embed.classifiers.classical.dual_solver import Loss, fit_weights
from sparknlp_embed.classifiers.classical.model import Linear, Tree
from sparknlp_embed.classifiers.classical.table import CountBlock, LabelledRows
from sparknlp_embed.classifiers.classical.tree_solver import grow_tree
from sparknlp_embed.classifiers.classical.trials import Trial
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.vectors.neighbours import Matrix

log = logging.getLogger(__name__)

SHARD_CELLS = 40_000_000  # that one task holds, in about 2 GB
_SHARD_DUALS = 200_000_000  # rows times labels
_TASK_LABELS = 40
_JOB_WEIGHTS = 50_000_000
_MOST_SLICES = 32  # of a block, which is read once for each
_BAYES_SHARE = 0.03  # of Naive Bayes' weights, which the model `linear` adds to its own


@dataclass(frozen=True)
class Fitter:
    blocks: Sequence[CountBlock]
    settings: ClassifierSettings
    labels: int
    multilabel: bool
    seed: int

    def fit(self, tasks: Tasks, trials: Sequence[Trial]) -> list[Linear | Tree]:
        """A model for each trial. Large ones take a job each, as Spark limits a job's results."""
        jobs = batched_by_size(trials, lambda trial: len(trial.columns) * self.labels, _JOB_WEIGHTS)
        return [model for own in jobs for model in self._fit_together(tasks, own)]

    def _fit_together(self, tasks: Tasks, trials: Sequence[Trial]) -> list[Linear | Tree]:
        groups = range(len(self._groups))
        items = [
            ((number, group), shard)
            for number, trial in enumerate(trials)
            for group in groups
            for shard in range(1 if self.settings.model == "tree" else self._shards(trial))
        ]
        sums = tasks.sum_by_key(_fit_shard, (self, trials), items, np.add)
        return [
            self._model(trial, [sums[number, group] for group in groups])
            for number, trial in enumerate(trials)
        ]

    @property
    def _loss(self) -> Loss:
        if self.settings.model != "logistic":
            return Loss.SQUARED_HINGE
        return Loss.SIGMOID if self.multilabel or self.labels == 2 else Loss.SOFTMAX

    @property
    def _groups(self) -> list[slice]:
        """The labels that one task fits."""
        if self.settings.model in ("naive_bayes", "tree") or self._loss == Loss.SOFTMAX:
            return [slice(0, self.labels)]
        return [slice(first, first + _TASK_LABELS) for first in range(0, self.labels, _TASK_LABELS)]

    def _shards(self, trial: Trial) -> int:
        """But for a tree, all trials have as many, so that one calibration suits them all."""
        if self.settings.model == "tree":
            return math.ceil(max(trial.cells, 1) / SHARD_CELLS)
        cells = sum(block.cells for block in self.blocks)
        rows = sum(len(block.part.levels) for block in self.blocks)
        duals = rows * min(self._groups[0].stop, self.labels)
        wanted = math.ceil(max(cells / SHARD_CELLS, duals / _SHARD_DUALS))
        return min(wanted, len(self.blocks) * _MOST_SLICES)

    def fit_shard(self, trial: Trial, group: int, shard: int) -> Any:
        shards = self._shards(trial)
        slices = min(shards, _MOST_SLICES)
        # The slices of all blocks are dealt in turn, so a table that is sorted by label is mixed.
        own = (divmod(n, slices) for n in range(shard, len(self.blocks) * slices, shards))
        pieces = (self.blocks[block].read(trial.level, first, slices) for block, first in own)
        rows = LabelledRows.joined([piece.weighed(trial.features) for piece in pieces])
        if self.settings.model == "tree":
            return grow_tree(rows.raw, rows.targets.indices, self.labels, self.settings.depth)
        if self.settings.model == "naive_bayes":
            return label_sums(rows.raw, rows.targets, trial.recipe.features == "vectors")
        return self._weights(trial, rows.raw, rows.targets[:, self._groups[group]]) / shards

    def _weights(self, trial: Trial, features: csr_matrix, targets: csr_matrix) -> Matrix:
        truth, cost = targets.astype(bool).toarray(), trial.recipe.cost or 1
        if self.labels == 2 and not self.multilabel:  # two classes share one column
            second = fit_weights(features, truth[:, 1:].copy(), self._loss, cost, self.seed)
            weights = np.hstack([-second, second])
        else:
            weights = fit_weights(features, truth, self._loss, cost, self.seed)
        # A text's other labels would lend their words to each label's ratios.
        has_bayes = self.settings.model == "linear" and not self.multilabel
        if has_bayes and trial.recipe.features in ("tfidf", "ratios"):
            weights[:-1] += _BAYES_SHARE * term_ratios(features, targets)
        return weights

    def _model(self, trial: Trial, groups: list[Any]) -> Linear | Tree:
        if self.settings.model == "tree":
            if (shards := self._shards(trial)) > 1:
                log.info(f"A tree is grown in one task, which holds one row in {shards:,}.")
            return groups[0]
        if self.settings.model == "naive_bayes":
            is_gaussian = trial.recipe.features == "vectors"
            return naive_bayes(groups[0], self.settings.smoothing, is_gaussian, self.multilabel)
        return Linear.of(np.hstack(groups))


def _fit_shard(shared: tuple[Fitter, Sequence[Trial]], key: tuple[int, int], shard: int) -> Any:
    fitter, trials = shared
    return fitter.fit_shard(trials[key[0]], key[1], shard)
