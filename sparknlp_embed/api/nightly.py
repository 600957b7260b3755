"""The nightly run: take in what changed, train on from the current version, gate, and publish."""

from typing import TYPE_CHECKING, Any

from sparknlp_embed.api.info import info
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Night
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.corpus.update import update_corpus
from sparknlp_embed.release.vectors import (
    FEWEST_WORDS,
    Release,
    changes_to_train_on,
    decide_vectors,
    wanted_vectors,
)
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.request import Request, make_request
from sparknlp_embed.runtime.run import running
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store.history import VECTORS
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.writing import check_is_ours

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def nightly(
    output: PathLike,
    inputs: Inputs = (),
    settings: Settings | None = None,
    *,
    remove_inputs: Inputs = (),
    full: bool = False,
    dry_run: bool = False,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Update the store at `output`, and return its `info` with what the night did.

    A dry run writes nothing. It returns the decision, its reason, and the files that it rests on.
    """
    given, night = settings or Settings(), Night(full)
    if dry_run:
        store = Store(Location.parse(output))
        check_is_ours(store)
        return _dry_run(make_request(store, inputs, remove_inputs, given), night, spark)
    with running("nightly", output, inputs, remove_inputs, given, spark, VECTORS) as run:
        changes = changes_to_train_on(run.request, run.cluster, night)
        release = Release(run, given, night)
        corpus, changes = update_corpus(run, changes, FEWEST_WORDS)
        release.update(corpus, changes)
        run.request.remember()
        if run.settings.nightly.features:
            Features(run, corpus).update_all()
        shown = {"outcome", "reason", "files", "quarantined", "postponed", "drift"}
        return run.summary.model_dump(mode="json", include=shown) | info(run.store.root.uri)


def _dry_run(request: Request, night: Night, spark: SparkSession | None) -> dict[str, Any]:
    with spark_cluster(spark, 1, staging=None) as cluster:
        changes = changes_to_train_on(request, cluster, night)
    corpus = changes.made_from(request.settings)
    wanted = wanted_vectors(request.settings, corpus, changes.fingerprints, changes, night)
    decision = decide_vectors(request.store, wanted, staging=None)
    return {"decision": decision.action, "reason": decision.reason, **changes.listing()}
