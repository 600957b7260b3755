"""The nightly run: take in what changed, train on from the current version, gate, and publish."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from sparknlp_embed.api.info import info
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Changes, Night, find_changes
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.corpus.update import update_corpus
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.release.decide import (
    blames_files,
    held_back_error,
    is_judged_as,
    last_held_back,
)
from sparknlp_embed.release.vectors import FEWEST_WORDS, Release
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.request import Request, make_request
from sparknlp_embed.runtime.run import Run, running
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store.history import files_beyond
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.manifests import CorpusManifest
from sparknlp_embed.store.version_records import VersionManifest
from sparknlp_embed.store.writing import check_is_ours
from sparknlp_embed.training.warm_start.replay import obstacle_to_warm_start

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


def nightly(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    full: bool = False,
    dry_run: bool = False,
    spark: "SparkSession | None" = None,
) -> dict[str, Any]:
    """Update the store at `output`, and return its `info` with what the night did.

    A dry run only returns the files that it would add, change, remove, postpone and leave out.
    """
    given = settings or Settings()
    if dry_run:
        store = Store(Location.parse(output))
        check_is_ours(store)
        request = make_request(store, inputs, remove_inputs, given)
        with spark_cluster(spark, 1, store.staging / uuid4().hex) as cluster:
            return {**find_changes(request, cluster, _night(request, full)).listing()}
    with running("nightly", output, inputs, remove_inputs, given, spark) as run:
        changes = find_changes(run.request, run.cluster, _night(run.request, full))
        release = Release(run, given)
        corpus, changes = update_corpus(run, changes, FEWEST_WORDS)
        current = run.store.current_version()
        if full or not current:
            _make_version(run, release, corpus, None)
        else:
            _train_on(run, release, corpus, changes, current)
        run.request.remember()
        if run.settings.nightly.features:
            Features(run, corpus).update_all()
        told = {"outcome", "files", "quarantined", "postponed", "drift"}
        return run.summary.model_dump(mode="json", include=told) | info(run.store.root.uri)


def _night(request: Request, full: bool) -> Night:
    """Other settings may be all that the last held-back night needed."""
    held = last_held_back(request.store)
    return Night(full, held.version if held and not is_judged_as(request.settings, held) else None)


def _train_on(
    run: Run, release: Release, corpus: CorpusManifest, changes: Changes, current: VersionManifest
) -> None:
    store, history = run.store, run.store.history()
    obstacle = obstacle_to_warm_start(run, corpus, current)
    is_unchanged = not obstacle and corpus.summary.content == current.corpus.content

    def has_the_same_input(version: int) -> bool:
        """A changed file in quarantine has left the corpus, which is no news on a retry."""
        left_out = {
            n: q.fingerprint for n, q in changes.quarantined.items() if q.version == version
        }
        return store.version_inputs(version) == corpus.fingerprints | left_out

    if held := last_held_back(store):
        if is_unchanged:
            stands = any(entry.version == held.version for entry in changes.quarantined.values())
        else:
            # `train` holds back without a quarantine, so its files have their night still to come.
            new_files = files_beyond(corpus.fingerprints, store.version_inputs(current.version))
            stands = has_the_same_input(held.version) and is_judged_as(run.settings, held)
            stands = stands and not (new_files and blames_files(held))
        if stands:
            raise held_back_error(run, held)
    undone = history.previous and history.versions[history.previous].state == "rolled_back"
    if is_unchanged or (undone and not obstacle and has_the_same_input(history.previous or 0)):
        log.info(f"Nothing is new. Version {current.version} stays.")
        run.summary.outcome = "unchanged"
        return
    if obstacle:
        log.warning(f"training from scratch, since {obstacle} changed.")
    _make_version(run, release, corpus, None if obstacle else current)


def _make_version(
    run: Run, release: Release, corpus: CorpusManifest, warm_from: VersionManifest | None
) -> None:
    try:
        release.make(corpus, warm_from=warm_from, quarantining=True)
    except HeldBackError:
        # If nothing usable would be left, the counts stay until there is.
        with suppress(HeldBackError, InputError):
            files = run.summary.files
            corpus, _ = update_corpus(
                run, find_changes(run.request, run.cluster, Night()), FEWEST_WORDS
            )
            run.summary.files = files | {"quarantined": run.summary.files["quarantined"]}
            if run.settings.training.reads_cells:  # training has built it with the bad text
                Features(run, corpus).update_cooccurrence()
        raise
