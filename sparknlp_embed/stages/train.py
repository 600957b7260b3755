"""The train stage: train vectors on the stored corpus, and publish them as a version."""

import hashlib
import json
import logging
from itertools import count
from typing import Any

from sparknlp_embed.config.settings import TrainingSettings
from sparknlp_embed.errors import EmbedError, InputError, WorkerLostError
from sparknlp_embed.stages.features import Features
from sparknlp_embed.stages.progress import follow_training
from sparknlp_embed.stages.spark import Cluster, is_verbose, plain_errors
from sparknlp_embed.store.corpora import vocabulary_file
from sparknlp_embed.store.features import feature_tables
from sparknlp_embed.store.layout import Store, numbered, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, FeatureManifest, VersionManifest
from sparknlp_embed.store.versions import publish
from sparknlp_embed.training.assignment import Assignment
from sparknlp_embed.training.checkpoints import Checkpoint
from sparknlp_embed.training.defaults import make_plan
from sparknlp_embed.training.launch import check_slots, launch
from sparknlp_embed.training.memory import GIGABYTE, needed_bytes
from sparknlp_embed.training.plan import Crew, Plan, Units
from sparknlp_embed.training.status import Status

log = logging.getLogger(__name__)

MOST_SOFTMAX_WORDS = 20_000
_MAY_CHANGE_ON_RESUMING = ("workers", "device", "batch_tokens", "merge_tokens")


def update_vectors(tables: Features, crew: Crew) -> VersionManifest:
    store, corpus, settings = tables.store, tables.corpus, tables.settings.training
    counting = tables.chosen("cooccurrence") if settings.reads_cells else None
    current = store.current_version()
    wanted = corpus.summary, settings.shaping(), counting
    if current and (current.corpus, current.training.shaping(), current.cooccurrence) == wanted:
        log.info(f"Version {current.version} is up to date.")
        return current
    cells = tables.update_cooccurrence() if settings.reads_cells else None
    plan = plan_training(store, corpus, cells, settings, crew)
    _log_plan(plan, settings, counting)
    checkpoints = _checkpoint_folder(store, corpus, settings, counting)
    model = _train(plan, settings, crew, tables.cluster, tables.staging, checkpoints)
    status = Status.read(model, 0)
    if status is None or not status.finished:
        raise EmbedError(f"the workers' model is not in {model}. Do all machines share the store?")
    manifest = VersionManifest(
        version=max(numbers_in(store.versions), default=0) + 1,
        corpus=corpus.summary,
        training=settings,
        cooccurrence=counting,
        learning_rate=plan.learning_rate,
        losses=list(status.losses),
        seconds=status.seconds,
        usage=status.usage,
    )
    publish(store, model, manifest)
    checkpoints.delete()
    if status.untrained_words:
        log.warning(f"{status.untrained_words:,} word(s) were in no pair, and got zeros.")
    log.info(f"Published version {manifest.version}, trained in {status.seconds:.1f} s.")
    return manifest


def plan_training(
    store: Store,
    corpus: CorpusManifest,
    cells: FeatureManifest | None,
    settings: TrainingSettings,
    crew: Crew,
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
    return make_plan(settings.model_dump(), source, vocabulary, Units.of(units), crew)


def _train(
    plan: Plan,
    settings: TrainingSettings,
    crew: Crew,
    cluster: Cluster,
    staging: Location,
    checkpoints: Location,
) -> Location:
    """Make attempts until one finishes, each from the last checkpoint, and return its folder."""
    context = cluster.context if crew.in_tasks else None
    failures = 0
    for attempt in count():
        if start := Checkpoint.find(checkpoints, plan):
            done = start.progress.schedule.start
            log.info(f"Resuming from a checkpoint, after {done:.2f} of {plan.epochs} epoch(s).")
        assignment = Assignment(
            plan=plan,
            staging=staging / f"attempt-{attempt}",
            checkpoints=checkpoints,
            start=start,
            checkpoint_seconds=settings.checkpoint_seconds,
            timeout=settings.timeout,
            interface=settings.interface,
            memory_limit=settings.memory_gb and settings.memory_gb * GIGABYTE,
            verbose=is_verbose(),
        )
        try:
            with follow_training(assignment, settings.tensorboard), plain_errors(WorkerLostError):
                launch(context, assignment)
            break
        except WorkerLostError as error:
            latest = Checkpoint.find(checkpoints, plan)
            got_further = latest and (not start or latest.folder != start.folder)
            failures = 1 if got_further else failures + 1
            if failures > settings.retries:
                raise EmbedError(
                    f"{error}\nThat was failure {failures} in a row, and training.retries is "
                    f"{settings.retries}. The same command resumes from the last checkpoint."
                ) from None
            log.warning(f"{error}\nTrying again ({failures} of {settings.retries}).")
        if context:
            check_slots(context, plan.workers, settings.timeout)
    return assignment.staging


def _checkpoint_folder(
    store: Store, corpus: CorpusManifest, settings: TrainingSettings, counting: Any
) -> Location:
    """Named for what is trained, so that no other run resumes from it."""
    shaping = {k: v for k, v in settings.shaping().items() if k not in _MAY_CHANGE_ON_RESUMING}
    run = json.dumps([corpus.summary.model_dump(mode="json"), shaping, counting])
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
        f"{needed_bytes(plan) / GIGABYTE:.1f} GB each."
    )
