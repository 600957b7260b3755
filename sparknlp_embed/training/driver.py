"""The train stage: train vectors on the stored corpus."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.attempts import train_until_done
from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.runtime.progress import following, is_verbose
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.checksums import digest_of
from sparknlp_embed.store.corpora import vocabulary_file
from sparknlp_embed.store.features import feature_tables
from sparknlp_embed.store.layout import Store, numbered
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, FeatureManifest
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.training.corpus_kinds import is_text, settings_for
from sparknlp_embed.training.defaults import make_plan
from sparknlp_embed.training.job_spec import VectorJobSpec
from sparknlp_embed.training.memory import GIGABYTE, replicas_within, worker_bytes
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.plan import Plan, Units
from sparknlp_embed.training.subword_table import buckets_for
from sparknlp_embed.training.warm_start.pretrained import stage_initial_vectors, state_of
from sparknlp_embed.training.warm_start.replay import warm_start

log = logging.getLogger(__name__)

MOST_SOFTMAX_WORDS = 20_000


@dataclass(frozen=True)
class Trained:
    """A finished model, in a staging folder."""

    folder: Location
    plan: Plan
    status: Status
    checkpoints: Location  # to delete once the model is in place
    initial_vectors: str | None  # for `MadeFrom.vectors`


def check_method(settings: TrainingSettings) -> None:
    """Refuse settings that the chosen method has no use for."""
    method = method_named(settings.method)
    if settings.softmax and method.reads_cells:
        raise InputError(
            f"training.softmax is for skipgram and cbow, but training.method is {settings.method}."
            "\nTurn it off with --set training.softmax=false"
        )
    if settings.initial_vectors and not method.is_iterative:
        raise InputError(
            f"{settings.method.upper()} does not start from vectors.\n"
            "Clear them with --set training.initial_vectors="
        )


def with_publishing(
    plan: Plan, settings: TrainingSettings, corpus: CorpusManifest, base: VersionManifest | None
) -> Plan:
    """Settle which vectors are published. The spelling of an item's id means nothing."""
    of_text = is_text(corpus.summary.text, corpus.summary.rows)
    has_subwords = of_text if settings.subwords is None else settings.subwords
    adds_outputs = plan.is_pretrained or not of_text or method_named(plan.method).adds_outputs
    return replace(
        plan,
        buckets=buckets_for(plan.words, base.buckets if base else 0) if has_subwords else 0,
        add_outputs=adds_outputs if settings.add_outputs is None else settings.add_outputs,
    )


def train_model(
    run: Run,
    corpus: CorpusManifest,
    cells: FeatureManifest | None,
    resources: Resources,
    current: VersionManifest | None,
    warm_from: VersionManifest | None,
    when_idle: Callable[[], object],
) -> Trained:
    """Stage a model that is turned onto the `current` version, or else onto the initial vectors.

    `when_idle` is called on a thread, again and again, while training leaves a core free.
    """
    everything = run.settings.for_corpus(corpus.summary.rows.are_sessions)
    store, settings = run.store, everything.training
    plan, origin, initial = plan_training(store, corpus, cells, settings, resources), None, None
    if plan.replicas > 1 and not settings.replicas:
        whole = with_publishing(plan, settings, corpus, warm_from)
        resources = replace(resources, most_replicas=replicas_within(whole, resources.spare_bytes))
        if resources.most_replicas != plan.replicas:
            plan = plan_training(store, corpus, cells, settings, resources)
    if warm_from:
        plan, origin = warm_start(run, corpus, plan, resources, warm_from)
        initial = warm_from.made_from.vectors
    elif settings.initial_vectors:
        initial, origin = state_of(settings.initial_vectors), stage_initial_vectors(run, corpus)
    plan = replace(plan, is_pretrained=initial is not None)
    plan = with_publishing(plan, settings, corpus, warm_from)
    anchor = origin.folder if origin else None
    if current and current.training.dimensions == plan.dimensions:
        anchor = store.root / current.folder
    elif current:
        log.warning(f"version {current.version} has other dimensions, so this one is not aligned.")
    if plan.workers < resources.workers:
        what = "cells" if plan.reads_cells else "tokens"
        log.warning(
            f"an epoch has {plan.tokens:,} {what}, which is too few for {resources.workers} "
            f"workers, so training uses {plan.workers}."
        )
    _log_plan(plan, run.settings.training, cells.settings if cells else None)
    # Named for all that is trained, so that no other training resumes from it.
    trained = everything.shaping(Shapes.OBJECTIVE | Shapes.TRAINING)
    made_from = (cells or corpus).made_from.adding(trained, initial).model_dump()
    start = warm_from and [warm_from.version, run.settings.nightly.replay]
    digest = digest_of([made_from, corpus.written.isoformat(), plan.epochs, start])
    checkpoints = store.checkpoints / f"{numbered(corpus.summary.number)}-{digest[:16]}"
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
    follow = partial(follow_training, settings.tensorboard, when_idle)
    done, status = train_until_done(spec, run.cluster, resources.in_tasks, settings.retries, follow)
    return Trained(done.result, plan, status, checkpoints, initial)


def plan_training(
    store: Store,
    corpus: CorpusManifest,
    cells: FeatureManifest | None,
    settings: TrainingSettings,
    resources: Resources,
) -> Plan:
    """The plan for training from scratch, on the `cells` if there are any."""
    words = corpus.summary.vocabulary_size
    if settings.softmax and words > MOST_SOFTMAX_WORDS:
        raise InputError(
            f"training.softmax scores every word at every token, so it allows "
            f"{MOST_SOFTMAX_WORDS:,} words, but the vocabulary has {words:,}.\n"
            "Lower vocabulary.max_size, or use --set training.softmax=false"
        )
    source, units = store.root, {part.name: part.row_group_tokens for part in corpus.parts}
    if cells:
        source = feature_tables(store, cells)["cooccurrence"]
        units = cells.row_groups
        if not cells.rows["cooccurrence"]:
            raise InputError(
                "nothing to learn from: the cooccurrence table is empty.\nA document is a line or "
                "a row, and needs several vocabulary words; cooccurrence.min_weight is "
                f"{cells.settings['min_weight']:g}."
            )
    vocabulary = vocabulary_file(store, corpus.summary.number)
    return make_plan(
        settings_for(settings, corpus.summary), source, vocabulary, Units.of(units), resources
    )


def _log_plan(plan: Plan, settings: TrainingSettings, counting: dict[str, Any] | None) -> None:
    if counting and "window" in settings.model_fields_set and settings.window != counting["window"]:
        log.warning(
            f"{plan.method} uses cooccurrence.window={counting['window']}, not training.window."
        )
    method = method_named(plan.method)
    epochs = f"{plan.epochs} epoch(s), " if method.is_iterative else ""
    log.info(
        f"Training {plan.method}: {plan.words:,} words, {plan.dimensions} dimensions, {epochs}"
        f"{plan.workers} {'GPU ' * plan.gpu}worker(s) of {plan.replicas} replica(s), that need "
        f"{worker_bytes(plan) / GIGABYTE:.1f} GB each."
    )


def follow_training(
    tensorboard: str | None, when_idle: Callable[[], object], spec: VectorJobSpec
) -> AbstractContextManager[None]:
    """Log each epoch's loss, and progress: records that carry `share_done`, twice a second."""
    plan, reported = spec.plan, 0
    if spec.start:
        progress = spec.start.progress
        done, reported = progress.schedule.start, len(progress.losses)
        log.info(f"Resuming from a checkpoint, after {done:.2f} of {plan.epochs} epoch(s).")

    def report(status: Status, epochs_reported: int, board: Any) -> int:
        if plan.replicas < plan.cores or len(status.losses) == plan.epochs:
            when_idle()
        return _report(plan, status, epochs_reported, board)

    return following(spec.staging, tensorboard, report, reported)


def _report(plan: Plan, status: Status, epochs_reported: int, board: Any) -> int:
    """Log what is new, and return the epochs reported. TensorBoard's step is the tokens read."""
    for epoch, loss in enumerate(status.losses[epochs_reported:], epochs_reported + 1):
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
