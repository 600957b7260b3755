"""Training one classifier, or comparing several."""

import json
import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from sparknlp_embed.api.classifier_versions import summary_of
from sparknlp_embed.classifiers.classical.driver import fit_classical
from sparknlp_embed.classifiers.fitted import Fitted
from sparknlp_embed.classifiers.labelled import Labelled, recall, warn_of_idle_settings
from sparknlp_embed.classifiers.metrics import averages, metrics
from sparknlp_embed.classifiers.neural.driver import fit_neural
from sparknlp_embed.classifiers.report import write_report
from sparknlp_embed.config.classifier import MLLIB, ClassifierSettings, ModelName
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.run import running
from sparknlp_embed.store import classifiers
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.layout import REPORT, TOKENIZER, check_name
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.manifests import SavedSettings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


def train_classifier(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    name: str = classifiers.DEFAULT_NAME,
    spark: "SparkSession | None" = None,
) -> dict[str, Any]:
    """Train the classifier `name` in the store at `output`, unless it is up to date."""
    check_name(name, "classifier")
    given, memory = settings or Settings(), partial(recall, name)
    with running("classify train", output, inputs, remove_inputs, given, spark, memory) as run:
        model = run.settings.classifier
        warn_of_idle_settings(given, [model])
        run.cluster.runs_mllib = model.model in MLLIB
        labelled = Labelled(run, given, model.uses_vectors)
        manifest = classifiers.current_classifier(run.store, name)
        files, shaping = labelled.fingerprints, labelled.shaping()
        if manifest and (manifest.files, manifest.shaping) == (files, shaping):
            log.info(f"The classifier {name} is up to date.")
            run.summary.outcome = "unchanged"
        else:
            manifest = _publish(labelled, _fit(labelled, model, refit=True), name, shaping)
            run.summary.outcome = "published"
        return summary_of(run.store, manifest)


def compare_classifiers(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    models: Sequence[str] = (),
    remove_inputs: Inputs = (),
    name: str = classifiers.DEFAULT_NAME,
    spark: "SparkSession | None" = None,
) -> list[dict[str, Any]]:
    """Judge models on one split, as `name` would be trained. The best comes first; none is kept."""
    known = get_args(ModelName)
    for model in set(models) - set(known):
        raise InputError(f'there is no model "{model}". Use {", ".join(known)}.')
    wanted = dict.fromkeys(models or [model for model in known if model != "bilstm"])
    given, memory = settings or Settings(), partial(recall, name)
    with running("classify compare", output, inputs, remove_inputs, given, spark, memory) as run:
        rivals = [run.settings.classifier.model_copy(update={"model": model}) for model in wanted]
        for rival in rivals:
            rival.check()
        warn_of_idle_settings(given, rivals)
        run.cluster.runs_mllib = any(model in MLLIB for model in wanted)
        labelled = Labelled(run, given, any(rival.uses_vectors for rival in rivals))
        rows: list[dict[str, Any]] = []
        for rival in rivals:
            fitted = _fit(labelled, rival, refit=False)
            scores = metrics(fitted.findings.pairs, labelled.examples.majority_label)
            told = {
                "seconds": fitted.seconds,
                "features": str(fitted.fitting.recipe or "sequences"),
            }
            rows.append({"model": rival.model, **averages(scores), **told})
        return sorted(rows, key=lambda row: -row["accuracy"])


def _fit(labelled: Labelled, model: ClassifierSettings, refit: bool) -> Fitted:
    fitted = (
        fit_neural(labelled, model) if model.is_neural else fit_classical(labelled, model, refit)
    )
    labelled.run.count("classify", fitted.seconds)
    return fitted


def _publish(
    labelled: Labelled, fitted: Fitted, name: str, shaping: dict[str, Any]
) -> ClassifierManifest:
    run, examples, folder = labelled.run, labelled.examples, fitted.folder
    scores = metrics(fitted.findings.pairs, examples.majority_label)
    manifest = ClassifierManifest(
        version=classifiers.reserve_classifier_number(run.store),
        name=name,
        model=run.settings.classifier.model,
        labels=examples.labels,
        majority_label=examples.majority_label,
        fitting=fitted.fitting,
        validation=averages(scores),
        rows=examples.rows,
        split=examples.split,
        seconds={stage: run.summary.seconds[stage] for stage in ("read", "classify")},
        memory=SavedSettings(inputs=run.request.inputs, settings=run.settings.chosen()),
        files=labelled.fingerprints,
        shaping=shaping,
    )
    (folder / TOKENIZER).write_text(labelled.tokenizer.to_json())
    (folder / classifiers.VALIDATION).write_text(json.dumps(scores))
    judged_on = f"{examples.split['validation']:,} validation rows, which it had not been fitted to"
    write_report(folder / REPORT, run.store.root.name, judged_on, manifest, fitted.findings, scores)
    classifiers.publish_classifier(run.store, folder, manifest, run.settings.retention.versions)
    log.info(f"Published the classifier {name}, version {manifest.version}.")
    return manifest
