"""Fitting a classical model."""

import time
from dataclasses import replace
from functools import partial
from uuid import uuid4

from sparknlp_embed.classifiers.classical.choosing import Chooser, recipes_for
from sparknlp_embed.classifiers.classical.fitting import Fitter
from sparknlp_embed.classifiers.classical.model import own_vectors
from sparknlp_embed.classifiers.classical.staging import Stager
from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.examples import Part
from sparknlp_embed.classifiers.findings import Findings, combined, validate
from sparknlp_embed.classifiers.fitted import Fitted
from sparknlp_embed.classifiers.labelled import Labelled
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.tokenizer import Tokenizer


def fit_classical(labelled: Labelled, settings: ClassifierSettings, refit: bool) -> Fitted:
    """Without `refit`, the model is only judged, and not written."""
    run, examples, tasks = labelled.run, labelled.examples, labelled.tasks
    is_tree, start = settings.model == "tree", time.perf_counter()
    if is_tree and examples.multilabel:
        raise InputError("a tree gives a text one label, and these rows have several. Use linear.")
    folder, labels = run.staging / uuid4().hex, examples.labels
    recipes, stager = recipes_for(settings, examples), Stager(tasks, examples, run.staging)
    if settings.uses_vectors and (vectors := labelled.vectors) is not None:
        vectors.write_lookup(folder)
        table = stager.vectors(folder)
    else:
        by_label = is_tree or any(recipe.features == "ratios" for recipe in recipes)
        table = stager.terms(recipes, settings.max_terms, by_label)
    seed = run.settings.training.seed
    fitter = Fitter(table.blocks, settings, len(labels), examples.multilabel, seed)
    chosen = Chooser(table, examples, settings, partial(fitter.fit, tasks)).choose(recipes, refit)
    model, calibration = chosen.validated, chosen.calibration

    def judge(part: Part) -> Findings:
        whole = replace(model, vectors=own_vectors(folder, model.recipe))
        return validate(Classifier(labels, Tokenizer(), whole, calibration), part)

    findings = combined(tasks.map(judge, examples.parts))
    if chosen.final:
        chosen.final.write(folder)
    return Fitted(folder, chosen.fitting, calibration, findings, time.perf_counter() - start)
