"""The train stage: train vectors on the stored corpus, and publish them as a version."""

import logging

from sparknlp_embed.config.settings import TrainingSettings
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.stages.progress import follow_training
from sparknlp_embed.stages.spark import Cluster, is_verbose
from sparknlp_embed.store.corpora import vocabulary_file
from sparknlp_embed.store.layout import Store, numbers_in
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import CorpusManifest, VersionManifest
from sparknlp_embed.store.versions import publish
from sparknlp_embed.training.launch import (
    check_horovod,
    check_slots,
    is_local,
    launch,
    usable_cores,
)
from sparknlp_embed.training.plan import Plan, Unit, make_plan
from sparknlp_embed.training.process import Assignment
from sparknlp_embed.training.status import Status

log = logging.getLogger(__name__)


def check_can_train(settings: TrainingSettings, cluster: Cluster) -> None:
    """Refuse, before any long work, workers that could not start."""
    check_horovod(settings.workers)
    if cluster.is_given and (settings.workers > 1 or not is_local(cluster.context.master)):
        check_slots(cluster.context, settings.workers, settings.timeout)


def update_vectors(
    store: Store,
    corpus: CorpusManifest,
    settings: TrainingSettings,
    cluster: Cluster,
    staging: Location,
) -> VersionManifest:
    current = store.current_version()
    if current and current.corpus == corpus.summary and _same_model(current.training, settings):
        log.info(f"Version {current.version} is up to date.")
        return current
    plan = plan_training(store, corpus, settings)
    log.info(
        f"Training {plan.method}: {corpus.summary.vocabulary_size:,} words, "
        f"{plan.dimensions} dimensions, {plan.epochs} epoch(s), {plan.workers} worker(s)."
    )
    context = cluster.context if cluster.is_given or plan.workers > 1 else None
    model = staging / "model"
    with follow_training(plan, model):
        launch(context, Assignment(plan, model, usable_cores(), is_verbose()), settings.timeout)
    status = Status.read(model)
    if status is None:
        raise EmbedError(f"the workers' model is not in {model}. Do all machines share the store?")
    manifest = VersionManifest(
        version=max(numbers_in(store.versions), default=0) + 1,
        corpus=corpus.summary,
        training=settings,
        learning_rate=plan.learning_rate,
        losses=status.losses,
        seconds=status.seconds,
    )
    publish(store, model, manifest)
    log.info(f"Published version {manifest.version}, trained in {status.seconds:.1f} s.")
    return manifest


def plan_training(store: Store, corpus: CorpusManifest, settings: TrainingSettings) -> Plan:
    vocabulary = vocabulary_file(store, corpus.summary.number)
    units = [
        Unit(part.name, row_group, tokens)
        for part in corpus.parts
        for row_group, tokens in enumerate(part.row_group_tokens)
    ]
    counts = vocabulary.read_table(["count"])["count"].to_numpy()
    return make_plan(settings, store.root, vocabulary, units, counts)


def _same_model(left: TrainingSettings, right: TrainingSettings) -> bool:
    return left.model_dump(exclude={"timeout"}) == right.model_dump(exclude={"timeout"})
