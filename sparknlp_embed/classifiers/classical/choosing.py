"""Choosing a classical model's features on the validation rows, and refitting it on all."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sparknlp_embed.classifiers.calibration import Scored, calibrate
from sparknlp_embed.classifiers.classical.model import ClassicalModel, Linear, Tree
from sparknlp_embed.classifiers.classical.table import CountTable
from sparknlp_embed.classifiers.classical.trials import Trial, make_trial
from sparknlp_embed.classifiers.examples import Examples
from sparknlp_embed.classifiers.split import HALF, QUARTER, TRAINING, VALIDATION
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.store.classifier_records import Attempt, Calibration, Fitting, Recipe

log = logging.getLogger(__name__)

Fit = Callable[[Sequence[Trial]], Sequence[Linear | Tree]]

_TREE_TERMS = 1000
_SHORT_TEXT = 60  # words. Longer texts gain little from characters, at several times the cost
# Features, the longest n-gram, and the cost. The first wins a tie.
_RECIPES: dict[str, list[tuple[str, int, float | None]]] = {
    "linear": [("tfidf", 2, 1), ("tfidf", 2, 0.25), ("ratios", 3, 0.5)],
    "logistic": [("tfidf", 1, 10), ("tfidf", 2, 10)],
    "svm": [("tfidf", 2, 1), ("tfidf", 1, 1)],
    "naive_bayes": [("tfidf", 1, None), ("tfidf", 2, None)],
    "tree": [("tfidf", 1, None)],
}
_LINEAR_ON_SHORT_TEXT = [("tfidf", 2, 1), ("ratios", 2, 1), ("ratios", 2, 0.25)]


def recipes_for(settings: ClassifierSettings, examples: Examples) -> list[Recipe]:
    """The recipes to try: the model's defaults, overridden by whatever the settings fix."""
    recipes, is_short = [], examples.mean_length <= _SHORT_TEXT
    has_characters = is_short and settings.model in ("linear", "svm")
    if settings.characters is not None:
        has_characters = settings.characters
    is_special = is_short and settings.model == "linear"
    for features, ngrams, cost in _LINEAR_ON_SHORT_TEXT if is_special else _RECIPES[settings.model]:
        cost = cost and (settings.cost or cost)
        if settings.uses_vectors:
            recipes.append(Recipe(features="vectors", cost=cost))
            continue
        chosen = {
            "features": features if settings.features == "auto" else settings.features,
            "ngrams": settings.ngrams or ngrams,
            "characters": has_characters,
        }
        recipes.append(Recipe.model_validate(chosen | {"cost": cost}))
    return list(dict.fromkeys(recipes))


@dataclass(frozen=True)
class Chosen:
    validated: ClassicalModel  # the best recipe, fitted to the training rows
    final: ClassicalModel | None  # and to all labelled rows
    calibration: Calibration
    fitting: Fitting


@dataclass(frozen=True)
class _Fitted:
    trial: Trial
    head: Linear | Tree

    @property
    def model(self) -> ClassicalModel:
        return ClassicalModel(self.trial.recipe, self.trial.scaling, self.head)


@dataclass(frozen=True)
class Chooser:
    table: CountTable
    examples: Examples
    settings: ClassifierSettings
    fit: Fit

    def choose(self, recipes: Sequence[Recipe], refit: bool) -> Chosen:
        """Keep the recipe with the highest mean F1. The refit brings the learning curve too."""
        is_fixed, curve = len(recipes) == 1, self.settings.learning_curve
        has_curve = not is_fixed if curve is None else curve
        later = [VALIDATION, *[HALF, QUARTER] * has_curve] * refit
        # Where there is nothing to choose, all fits run side by side.
        wanted = [(recipe, level) for recipe in recipes for level in [TRAINING, *later * is_fixed]]
        fitted = self._fitted(wanted)
        judged = [self._judge(fitted[recipe, TRAINING]) for recipe in recipes]
        attempts = [attempt for attempt, _ in judged]
        for attempt in attempts:
            log.info(f"{self.settings.model} on {attempt.recipe}: F1 {attempt.f1:.4f}")
        best, calibration = max(judged, key=lambda pair: pair[0].f1 or 0)
        if later and not is_fixed:
            fitted |= self._fitted([(best.recipe, level) for level in later])
        points = [self._judge(fitted[best.recipe, level])[0] for level in reversed(later[1:])]
        fitting = Fitting(recipe=best.recipe, attempts=attempts, curve=points and [*points, best])
        final = fitted[best.recipe, VALIDATION].model if refit else None
        return Chosen(fitted[best.recipe, TRAINING].model, final, calibration, fitting)

    def _fitted(self, wanted: list[tuple[Recipe, int]]) -> dict[tuple[Recipe, int], _Fitted]:
        most_terms = _TREE_TERMS if self.settings.model == "tree" else None
        trials = [make_trial(self.table, self.examples, *pair, most_terms) for pair in wanted]
        return dict(zip(wanted, map(_Fitted, trials, self.fit(trials), strict=True), strict=True))

    def _judge(self, fitted: _Fitted) -> tuple[Attempt, Calibration]:
        trial, sample = fitted.trial, self.table.sample
        logits, truth = fitted.head.logits(trial.features(sample.raw)), sample.targets.toarray()
        scored = Scored(logits, truth.astype("float32"), self.table.sample_weights)
        calibration = calibrate(scored, self.examples.task(self.settings.class_weights))
        accuracy, f1 = scored.figures(calibration)
        return Attempt(recipe=trial.recipe, rows=trial.rows, accuracy=accuracy, f1=f1), calibration
