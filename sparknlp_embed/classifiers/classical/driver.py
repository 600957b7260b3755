"""Fitting a classical model."""

import time
from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from sparknlp_embed.classifiers.classical.choosing import Chooser, recipes_for
from sparknlp_embed.classifiers.classical.linear import fit_linear
from sparknlp_embed.classifiers.classical.mllib import fit_mllib
from sparknlp_embed.classifiers.classical.model import Linear, Tree, own_vectors
from sparknlp_embed.classifiers.classical.table import stage_terms, stage_vectors
from sparknlp_embed.classifiers.classical.trials import Trial
from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.examples import Part
from sparknlp_embed.classifiers.findings import Findings, combined, validate
from sparknlp_embed.classifiers.fitted import Fitted
from sparknlp_embed.classifiers.labelled import Labelled
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.store.classifier_records import Fitting
from sparknlp_embed.text.tokenizer import Tokenizer


def fit_classical(labelled: Labelled, settings: ClassifierSettings, refit: bool) -> Fitted:
    """Without `refit`, the model is only judged, and not written."""
    run, examples, start = labelled.run, labelled.examples, time.perf_counter()
    context, seed = run.cluster.context, run.settings.training.seed
    folder = run.staging / uuid4().hex
    recipes, classes = recipes_for(settings, examples), len(examples.labels)
    if settings.uses_vectors and (vectors := labelled.vectors) is not None:
        vectors.write_lookup(folder)
        table = stage_vectors(context, examples, folder, run.staging)
    else:
        ngrams, characters = max(r.ngrams for r in recipes), any(r.characters for r in recipes)
        table = stage_terms(context, examples, ngrams, characters, settings.max_terms, run.staging)

    def fit(trials: Sequence[Trial]) -> Sequence[Linear | Tree]:
        if settings.model == "linear":
            return fit_linear(context, table.blocks, trials, classes, seed)
        spark = run.cluster.session
        return [fit_mllib(spark, table.blocks, trial, settings, classes, seed) for trial in trials]

    chooser = Chooser(table, examples, settings, fit)
    chosen = chooser.choose(recipes)
    model, labels = chosen.model, examples.labels

    def judge(part: Part) -> Findings:
        whole = replace(model, vectors=own_vectors(folder, model.recipe))
        return validate(Classifier(labels, Tokenizer(), whole), part)

    findings = combined(examples.map(context, judge).collect())
    fitting = Fitting(recipe=model.recipe, attempts=chosen.attempts)
    if refit:
        final, fitting = chooser.refit(chosen)
        final.write(folder)
    return Fitted(folder, fitting, findings, time.perf_counter() - start)
