"""Training one classifier, or comparing several."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from sparknlp_embed.api.classifier_versions import summary_of
from sparknlp_embed.api.running import running
from sparknlp_embed.classifiers.labelled import Labelled, recall, warn_of_idle_settings
from sparknlp_embed.classifiers.metrics import averages, metrics
from sparknlp_embed.classifiers.training import fit_classifier
from sparknlp_embed.config.classifier import ClassifierSettings, ModelName
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.release.classifiers import (
    decide_classifier,
    labelled_to_train_on,
    release_classifier,
)
from sparknlp_embed.release.publishing import report_decision
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.store.classifiers import DEFAULT_NAME
from sparknlp_embed.store.history import CLASSIFIER
from sparknlp_embed.store.layout import check_name
from sparknlp_embed.store.location import PathLike

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def train_classifier(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    name: str = DEFAULT_NAME,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Train the classifier `name` unless it is up to date, and publish it if it passes the gate."""
    check_name(name, "classifier")
    given, model, saved = settings or Settings(), CLASSIFIER + name, partial(recall, name)
    with running(
        "classify train", output, inputs, remove_inputs, given, spark, model, saved
    ) as run:
        warn_of_idle_settings(given, [run.settings])
        labelled = labelled_to_train_on(run, name, given)
        report_decision(run, model, decision := decide_classifier(labelled))
        if decision.trains:
            release_classifier(
                labelled, fit_classifier(labelled, run.settings.classifier, refit=True)
            )
        return summary_of(run.store, name)


def compare_classifiers(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    models: Sequence[str] = (),
    remove_inputs: Inputs = (),
    name: str = DEFAULT_NAME,
    spark: SparkSession | None = None,
) -> list[dict[str, Any]]:
    """Judge models on one split, as `name` would be trained. The best comes first; none is kept."""
    known = get_args(ModelName)
    if unknown := set(models) - set(known):
        raise InputError(f'there is no model "{min(unknown)}". Use {", ".join(known)}.')
    wanted = dict.fromkeys(models or [model for model in known if model != "bilstm"])
    given, saved = settings or Settings(), partial(recall, name)
    with running(
        "classify compare", output, inputs, remove_inputs, given, spark, None, saved
    ) as run:
        chosen = run.settings.chosen()
        rivals = [
            Settings.model_validate({"classifier": {"model": m}}).over(chosen) for m in wanted
        ]
        for rival in rivals:
            rival.check()
        warn_of_idle_settings(given, rivals)
        labelled = Labelled(run, name, given, any(r.classifier.uses_vectors for r in rivals))
        if not models and labelled.examples.multilabel:
            rivals = [rival for rival in rivals if rival.classifier.model != "tree"]
        rows = [_judge(labelled, rival.classifier) for rival in rivals]
        return sorted(rows, key=lambda row: -row["f1"])


def _judge(labelled: Labelled, model: ClassifierSettings) -> dict[str, Any]:
    fitted, examples = fit_classifier(labelled, model, refit=False), labelled.examples
    return {
        "model": model.model,
        **averages(metrics(fitted.findings, examples.majority_label, examples.multilabel)),
        "seconds": fitted.seconds,
        "features": str(fitted.fitting.recipe or "sequences"),
    }
