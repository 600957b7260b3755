"""The train stage: train vectors on the stored corpus."""

import hashlib
import json
import logging
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.attempts import train_until_done
from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.runtime.progress import following, is_verbose
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.corpora import vocabulary_file
from sparknlp_embed.store.features import feature_tables
from sparknlp_embed.store.layout import Store, numbered
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, FeatureManifest
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.training.defaults import make_plan
from sparknlp_embed.training.job_spec import VectorJobSpec
from sparknlp_embed.training.memory import GIGABYTE
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.plan import Plan, Units
from sparknlp_embed.training.warm_start.pretrained import stage_initial_vectors, state_of
from sparknlp_embed.training.warm_start.replay import warm_start

log = logging.getLogger(__name__)

MOST_SOFTMAX_WORDS = 20_000
_MAY_CHANGE_ON_RESUMING = ("workers", "device", "batch_tokens", "merge_tokens")


@dataclass(frozen=True)
class Trained:
    folder: Location
    plan: Plan
    status: Status
    checkpoints: Location  # to delete once the model is in place
    warm_start: int | None
    initial_vectors: str | None


def train_model(
    run: Run,
    corpus: CorpusManifest,
    cells: FeatureManifest | None,
    resources: Resources,
    current: VersionManifest | None,
    warm_from: VersionManifest | None,
) -> Trained:
    """Stage a model that is turned onto the `current` version, or else onto the initial vectors."""
    store, settings = run.store, run.settings.training
    plan, origin, initial = plan_training(store, corpus, cells, settings, resources), None, None
    if warm_from and plan.method != "svd":
        plan, origin = warm_start(run, corpus, plan, resources, warm_from)
        initial = warm_from.initial_vectors
    elif settings.initial_vectors:
        initial, origin = state_of(settings.initial_vectors), stage_initial_vectors(run, corpus)
    anchor = origin.folder if origin else None
    if current and current.training.dimensions == plan.dimensions:
        anchor = store.version_folder(current.version)
    elif current:
        log.warning(f"version {current.version} has other dimensions, so this one is not aligned.")
    _log_plan(plan, settings, cells.settings if cells else None)
    base = warm_from.version if warm_from and origin else None
    replay = run.settings.nightly.replay if base else None
    others = [plan.epochs, cells and cells.settings, initial, base, replay]
    checkpoints = _checkpoint_folder(store, corpus, settings, others)
    spec = VectorJobSpec(
        plan=plan,
        staging=run.staging,
        checkpoints=checkpoints,
        checkpoint_seconds=settings.checkpoint_seconds,
        timeout=settings.timeout,
        interface=settings.interface,
        memory_limit=settings.memory_gb and settings.memory_gb * GIGABYTE,
        verbose=is_verbose(),
        warm_start=origin,
        anchor=anchor,
    )
    follow = partial(follow_training, settings.tensorboard)
    done, status = train_until_done(spec, run.cluster, resources.in_tasks, settings.retries, follow)
    return Trained(done.result, plan, status, checkpoints, base, initial)


def plan_training(
    store: Store,
    corpus: CorpusManifest,
    cells: FeatureManifest | None,
    settings: TrainingSettings,
    resources: Resources,
) -> Plan:
    words = corpus.summary.vocabulary_size
    if settings.softmax and words > MOST_SOFTMAX_WORDS:
        raise InputError(
            f"training.softmax scores every word at every token, so it allows "
            f"{MOST_SOFTMAX_WORDS:,} words, but the vocabulary has {words:,}.\n"
            "Lower vocabulary.max_size, or use --set training.softmax=false"
        )
    source, units = store.root, {part.name: part.row_group_tokens for part in corpus.parts}
    if cells:
        source = feature_tables(store, "cooccurrence", cells)["cooccurrence"]
        units = cells.row_groups
        if not cells.rows["cooccurrence"]:
            raise InputError(
                "nothing to learn from: the cooccurrence table is empty.\nA document is a line or "
                "a row, and needs several vocabulary words; cooccurrence.min_weight is "
                f"{cells.settings['min_weight']:g}."
            )
    vocabulary = vocabulary_file(store, corpus.summary.number)
    return make_plan(settings.model_dump(), source, vocabulary, Units.of(units), resources)


def _checkpoint_folder(
    store: Store, corpus: CorpusManifest, settings: TrainingSettings, others: list[Any]
) -> Location:
    """Named for what is trained, so that no other run resumes from it."""
    shaping = {k: v for k, v in settings.shaping().items() if k not in _MAY_CHANGE_ON_RESUMING}
    run = json.dumps([corpus.summary.model_dump(mode="json"), shaping, others])
    digest = hashlib.sha256(run.encode()).hexdigest()[:16]
    return store.checkpoints / f"{numbered(corpus.summary.number)}-{digest}"


def _log_plan(plan: Plan, settings: TrainingSettings, counting: dict[str, Any] | None) -> None:
    if counting and "window" in settings.model_fields_set and settings.window != counting["window"]:
        log.warning(
            f"{plan.method} uses cooccurrence.window={counting['window']}, not training.window."
        )
    epochs = "" if plan.method == "svd" else f"{plan.epochs} epoch(s), "
    log.info(
        f"Training {plan.method}: {plan.words:,} words, {plan.dimensions} dimensions, {epochs}"
        f"{plan.workers} {'GPU ' * plan.gpu}worker(s) that need "
        f"{method_named(plan.method).needed_bytes(plan) / GIGABYTE:.1f} GB each."
    )


def follow_training(tensorboard: str | None, spec: VectorJobSpec) -> AbstractContextManager[None]:
    """Log each epoch's loss, and progress: records that carry `share_done`, twice a second."""
    plan, told = spec.plan, 0
    if spec.start:
        progress = spec.start.progress
        done, told = progress.schedule.start, len(progress.losses)
        log.info(f"Resuming from a checkpoint, after {done:.2f} of {plan.epochs} epoch(s).")
    return following(spec.staging, tensorboard, partial(_tell, plan), told)


def _tell(plan: Plan, status: Status, epochs_told: int, board: Any) -> int:
    """TensorBoard's step is the number of tokens read."""
    for epoch, loss in enumerate(status.losses[epochs_told:], epochs_told + 1):
        log.info(f"Epoch {epoch} of {plan.epochs}: mean loss {loss:.4f}")
        if board:
            board.add_scalar("loss", loss, epoch * plan.tokens)
    if not status.epochs_a_second:
        return len(status.losses)
    done = 1 if status.finished else status.epochs_done / plan.epochs
    speed, what = status.epochs_a_second * plan.tokens, "cells" if plan.reads_cells else "words"
    left = timedelta(seconds=round(plan.epochs * (1 - done) / status.epochs_a_second))
    message = f"Training: {done:.0%}, {speed:,.0f} {what} a second, {left} left"
    log.info(message, extra={"share_done": done})
    if board:
        board.add_scalar(f"{what}_a_second", speed, int(status.epochs_done * plan.tokens))
    return len(status.losses)
