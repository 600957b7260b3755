"""Choosing a classical model's features on the validation rows, and refitting it on all."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from sparknlp_embed.classifiers.classical.mllib import TREE_TERMS
from sparknlp_embed.classifiers.classical.model import ClassicalModel, Linear, Tree
from sparknlp_embed.classifiers.classical.table import CountTable
from sparknlp_embed.classifiers.classical.trials import Trial, make_trial
from sparknlp_embed.classifiers.examples import Examples
from sparknlp_embed.classifiers.split import HALF, QUARTER, TRAINING, VALIDATION
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.store.classifier_records import Attempt, Fitting, Recipe
from sparknlp_embed.vectors.neighbours import Matrix

log = logging.getLogger(__name__)

Fit = Callable[[Sequence[Trial]], Sequence[Linear | Tree]]

_SHORT_TEXT = 60  # words. Longer texts gain little from characters, at several times the cost
# Features, the longest n-gram, and the cost. The first wins a tie.
_RECIPES: dict[str, list[tuple[str, int, float | None]]] = {
    "linear": [("tfidf", 2, 1), ("tfidf", 2, 0.25), ("ratios", 3, 0.5)],
    "logistic": [("tfidf", 1, 10), ("tfidf", 2, 10)],
    "svm": [("tfidf", 2, 1), ("tfidf", 1, 1)],
    "naive_bayes": [("tfidf", 1, None), ("tfidf", 2, None)],
    "tree": [("tfidf", 1, None)],
}


def recipes_for(settings: ClassifierSettings, examples: Examples) -> list[Recipe]:
    """The recipes to try: the model's defaults, overridden by whatever the settings fix."""
    recipes, is_short = [], examples.mean_length <= _SHORT_TEXT
    tried = 1 if _is_slow(settings, examples) else None
    for features, ngrams, cost in _RECIPES[settings.model][:tried]:
        cost = cost and (settings.cost or cost)
        if settings.uses_vectors:
            recipes.append(Recipe(features="vectors", cost=cost))
            continue
        short = is_short and settings.model in ("linear", "svm") and features == "tfidf"
        chosen = {
            "features": features if settings.features == "auto" else settings.features,
            "ngrams": settings.ngrams or ngrams,
            "characters": short if settings.characters is None else settings.characters,
        }
        recipes.append(Recipe.model_validate(chosen | {"cost": cost}))
    return list(dict.fromkeys(recipes))


@dataclass(frozen=True)
class Chosen:
    """The best recipe, fitted to the training rows."""

    model: ClassicalModel
    sharpness: float  # by which a linear model's margins become logits
    attempts: list[Attempt]


@dataclass(frozen=True)
class Chooser:
    table: CountTable
    examples: Examples
    settings: ClassifierSettings
    fit: Fit

    def choose(self, recipes: Sequence[Recipe]) -> Chosen:
        """Fit each recipe to the training rows, and keep the most accurate on validation rows."""
        trials = [self._trial(recipe, TRAINING) for recipe in recipes]
        fitted = list(zip(trials, self.fit(trials), strict=True))
        attempts = [self._attempt(trial, head) for trial, head in fitted]
        for attempt in attempts:
            log.info(f"{self.settings.model} on {attempt.recipe}: {attempt.accuracy:.4f}")
        trial, head = fitted[int(np.argmax([attempt.accuracy for attempt in attempts]))]
        sharpness = _sharpness(self._logits(trial, head), self.table.sample.classes)
        return Chosen(_model(trial, head, sharpness), sharpness, attempts)

    def refit(self, chosen: Chosen) -> tuple[ClassicalModel, Fitting]:
        """The model on all labelled rows; and beside it, the points of the learning curve."""
        settings, recipe = self.settings, chosen.model.recipe
        is_slow = _is_slow(settings, self.examples)
        has_curve = not is_slow if settings.learning_curve is None else settings.learning_curve
        trials = [self._trial(recipe, n) for n in [VALIDATION, *[HALF, QUARTER] * has_curve]]
        whole, *smaller = zip(trials, self.fit(trials), strict=True)
        curve = [self._attempt(trial, head) for trial, head in reversed(smaller)]
        curve += [attempt for attempt in chosen.attempts if curve and attempt.recipe == recipe]
        fitting = Fitting(recipe=recipe, attempts=chosen.attempts, curve=curve)
        return _model(*whole, chosen.sharpness), fitting

    def _trial(self, recipe: Recipe, level: int) -> Trial:
        most_terms = TREE_TERMS if self.settings.model == "tree" else None
        return make_trial(self.table, self.examples, recipe, level, most_terms)

    def _logits(self, trial: Trial, head: Linear | Tree) -> Matrix:
        return head.logits(trial.features(self.table.sample.raw))

    def _attempt(self, trial: Trial, head: Linear | Tree) -> Attempt:
        right = self._logits(trial, head).argmax(axis=1) == self.table.sample.classes
        return Attempt(recipe=trial.recipe, rows=trial.rows, accuracy=float(right.mean()))


def _is_slow(settings: ClassifierSettings, examples: Examples) -> bool:
    """Whether this is an SVM of several classes, each of which takes MLlib seconds."""
    return settings.model == "svm" and len(examples.labels) > 2


def _model(trial: Trial, head: Linear | Tree, sharpness: float) -> ClassicalModel:
    if isinstance(head, Linear):
        head = Linear(head.weights * np.float32(sharpness), head.intercepts * np.float32(sharpness))
    return ClassicalModel(trial.recipe, trial.scaling, head)


def _sharpness(logits: Matrix, classes: np.typing.NDArray[np.int32]) -> float:
    """The factor that calibrates `logits`. Targets are smoothed, as in Platt's method."""
    doubt, rows = 2 / (len(classes) + 2), np.arange(len(classes))

    def loss(logarithm: float) -> float:
        logs = log_softmax(logits * np.float32(np.exp(logarithm)), axis=1)
        return -float((1 - doubt) * logs[rows, classes].mean() + doubt * logs.mean())

    best = minimize_scalar(loss, bounds=(-7, 5), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
