"""Releasing a classifier: decide, fit, put the version before the gate, and record the result."""

import json
import logging
from typing import Any

import pyarrow as pa
from scipy.sparse import vstack

from sparknlp_embed.classifiers import split
from sparknlp_embed.classifiers.fitted import Fitted
from sparknlp_embed.classifiers.labelled import Labelled
from sparknlp_embed.classifiers.metrics import averages, metrics
from sparknlp_embed.classifiers.report import write_report
from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.messages import report_changes
from sparknlp_embed.corpus.stamps import save_stamps
from sparknlp_embed.errors import DamagedError
from sparknlp_embed.release.classifier_gate import Validated, classifier_checks
from sparknlp_embed.release.decide import Decision, Wanted, decide, version_to_retry
from sparknlp_embed.release.publishing import accepted_files, held_back_error, record
from sparknlp_embed.release.repair import mend
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.artifacts import commit, find_damage, staged_for
from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.classifiers import VALIDATION, VALIDATION_ROWS
from sparknlp_embed.store.erasures import note_added_masks
from sparknlp_embed.store.history import CLASSIFIER
from sparknlp_embed.store.layout import REPORT, TOKENIZER, Store, table_file
from sparknlp_embed.store.manifests import SavedSettings
from sparknlp_embed.store.pointers import reserve_number
from sparknlp_embed.text.hashed_terms import mixed, text_keys
from sparknlp_embed.text.tokenized import Tokenized

log = logging.getLogger(__name__)


def labelled_to_train_on(run: Run, name: str, given: Settings) -> Labelled:
    """The run's input. Under other settings, the files of a held-back version are tried again."""
    retrying = version_to_retry(run.store.history().of(CLASSIFIER + name), _judged_by(run.settings))
    return Labelled(run, name, given, run.settings.classifier.uses_vectors, retrying)


def decide_classifier(labelled: Labelled) -> Decision:
    store, model, wanted = labelled.run.store, labelled.model, _wanted(labelled)
    versions = store.history().of(model)
    is_whole = mend(store, model, versions.current, labelled.run.staging)
    decision = decide(
        versions, wanted, accepted_files(store, model, versions.current), not is_whole
    )
    if not decision.trains:
        save_stamps(store, model, labelled.inputs.stamps)
    return decision


def release_classifier(labelled: Labelled, fitted: Fitted) -> None:
    """Judge, commit and publish a fitted classifier. One that fails the gate ends the run."""
    run, store, examples = labelled.run, labelled.run.store, labelled.examples
    scores = metrics(fitted.findings, examples.majority_label, examples.multilabel)
    manifest, rows = _describe(labelled, fitted, scores), _validation_rows(labelled, fitted)
    current = _current(store, labelled.model)
    accepted = store.history().of(labelled.model).accepted
    checks = list(
        classifier_checks(Validated(manifest, rows), current, accepted, run.settings.gate)
    )
    number = reserve_number(store, labelled.model)
    manifest = manifest.model_copy(update={"version": number, "checks": checks})

    staged, folder = fitted.folder, store.version_folder(number, labelled.model)
    tokenizer = labelled.tokenizer.replacing(for_token_lists=examples.rows.are_token_lists)
    (staged / TOKENIZER).write_text(tokenizer.to_json())
    (staged / VALIDATION).write_text(json.dumps(scores))
    table_file(staged / VALIDATION_ROWS).write_table(rows.drop_columns("file"))
    judged_on = f"{len(rows):,} validation rows, which it had not been fitted to."
    if fitted.fitting.recipe:
        judged_on += " These scores are from before the refit: the stored model has all rows."
    write_report(staged / REPORT, store.root.name, judged_on, manifest, fitted.findings, scores)
    manifest = commit(store, folder, manifest, staged_for(folder, staged))
    if current and not manifest.failures:
        before = Settings().over(current.manifest.memory.settings).text
        note_added_masks(store, before, run.settings.text, only=labelled.model)
    record(run, labelled.model, manifest, _wanted(labelled))
    save_stamps(store, labelled.model, labelled.inputs.stamps)
    if manifest.failures:
        blamed = [
            q.file for q in store.history().of(labelled.model).quarantine if q.version == number
        ]
        report_changes(run, {"quarantined": sorted({*run.summary.quarantined, *blamed})})
        raise held_back_error(run, labelled.model, manifest)
    log.info(f"Published the classifier {labelled.name}, version {number}.")


def _wanted(labelled: Labelled) -> Wanted:
    return Wanted(
        made_from=labelled.made_from,
        settings=_judged_by(labelled.run.settings),
        files=labelled.fingerprints,
        quarantined=labelled.inputs.quarantined,
    )


def _judged_by(settings: Settings) -> dict[str, Any]:
    return settings.shaping(Shapes.CLASSIFIER | Shapes.WORDS | Shapes.GATE)


def _describe(labelled: Labelled, fitted: Fitted, scores: dict[str, Any]) -> ClassifierManifest:
    """The manifest of a fitted classifier, which has no number yet."""
    run, examples = labelled.run, labelled.examples
    return ClassifierManifest(
        version=0,
        made_from=labelled.made_from,
        name=labelled.name,
        model=run.settings.classifier.model,
        labels=examples.labels,
        majority_label=examples.majority_label,
        fitting=fitted.fitting,
        calibration=fitted.calibration,
        validation=averages(scores),
        rows=examples.rows,
        split=examples.split,
        seconds={stage: run.summary.seconds[stage] for stage in ("read", "classify")},
        memory=SavedSettings(inputs=run.request.inputs, settings=run.settings.remembered()),
        files=labelled.fingerprints,
    )


def _validation_rows(labelled: Labelled, fitted: Fitted) -> pa.Table:
    """As `Validated` has them. A key stands for a text together with its labels."""
    parts, rows = labelled.examples.parts, labelled.examples.validation
    names = pa.array(labelled.examples.labels)
    truth = vstack([part.targets[part.levels == split.VALIDATION] for part in parts], "csr")
    given = fitted.findings.answers_to(parts, len(names))
    labels, predicted = (Tokenized(names, own.indices, own.indptr) for own in (truth, given))
    return pa.table(
        {
            "file": rows["file"].cast(pa.string()),
            "key": mixed(rows["key"].to_numpy()) + text_keys(labels),
            "labels": labels.to_arrow(),
            "predicted": predicted.to_arrow(),
        }
    )


def _current(store: Store, model: str) -> Validated | None:
    """The first trusted version whose manifest can be read. Without its rows, its scores serve."""
    for number in store.history().of(model).trusted:
        try:
            manifest = store.classifier(number)
        except DamagedError:
            continue
        file = table_file(store.root / manifest.folder / VALIDATION_ROWS)
        is_listed = store.relative(file) in manifest.contents
        has_rows = is_listed and not find_damage(store, manifest, only=[VALIDATION_ROWS])
        return Validated(manifest, file.read_table() if has_rows else None)
    return None
