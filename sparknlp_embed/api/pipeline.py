"""The pipeline's entry points. Each brings what it depends on up to date, and skips the rest.

Each takes the store's folder, inputs to add to those that it remembers, and settings to lay over
its own, and returns the store's `info`.
"""

from typing import TYPE_CHECKING, Any

from sparknlp_embed.api.info import info
from sparknlp_embed.api.running import running
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.finding_changes import find_changes
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.corpus.update import update_corpus
from sparknlp_embed.release.candidates import candidate_corpus, check_candidate
from sparknlp_embed.release.vectors import Release
from sparknlp_embed.release.wanted import changes_to_train_on
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.store.history import VECTORS
from sparknlp_embed.store.layout import check_name
from sparknlp_embed.store.location import PathLike

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def prepare(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Read the input into documents and a vocabulary."""
    with running("prepare", output, inputs, remove_inputs, settings or Settings(), spark) as work:
        update_corpus(work, find_changes(work.request, work.cluster), fewest_words=1)
        work.request.remember()
        return info(work.store.root.uri)


def features(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """`prepare`, and build the TF-IDF and co-occurrence tables, and sequences if asked for."""
    with running("features", output, inputs, remove_inputs, settings or Settings(), spark) as work:
        sequences = work.settings.sequences
        needs_ids = sequences.wanted and not sequences.hash_buckets  # TF-IDF has terms of its own
        changes = find_changes(work.request, work.cluster)
        corpus, _ = update_corpus(work, changes, fewest_words=1 if needs_ids else 0)
        Features(work, corpus).update_all()
        work.request.remember()
        return info(work.store.root.uri)


def train(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    name: str | None = None,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """`prepare`, train word vectors from scratch, and publish them if they pass the gate.

    With `name` they are kept as that candidate instead, and its `info` is returned.
    """
    given = settings or Settings()
    if name is not None:
        check_name(name)
        with running("train", output, inputs, remove_inputs, given, spark) as work:
            check_candidate(work)
            changes = find_changes(work.request, work.cluster)
            Release(work, given).update_candidate(candidate_corpus(work, changes), changes, name)
            return info(f"{work.store.root}@{name}")
    with running("train", output, inputs, remove_inputs, given, spark, VECTORS) as work:
        changes = changes_to_train_on(work.request, work.cluster)
        release = Release(work, given)
        corpus, changes = release.take_in(changes)
        release.update(corpus, changes)
        work.request.remember()
        return info(work.store.root.uri)


def run(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Run every stage: `prepare`, `features` and `train`."""
    given = settings or Settings()
    with running("run", output, inputs, remove_inputs, given, spark, VECTORS) as work:
        changes = changes_to_train_on(work.request, work.cluster)
        release = Release(work, given)
        corpus, changes = release.take_in(changes)
        Features(work, corpus).update_all()
        release.update(corpus, changes)
        work.request.remember()
        return info(work.store.root.uri)
