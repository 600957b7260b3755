"""The nightly run: take in what changed, train on from the current version, gate, and publish."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sparknlp_embed.api.info import info
from sparknlp_embed.api.running import running
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.corpus.changes import Night
from sparknlp_embed.corpus.tables import Features
from sparknlp_embed.release.repair import mend
from sparknlp_embed.release.screening import with_news_marked
from sparknlp_embed.release.vectors import Release
from sparknlp_embed.release.wanted import changes_to_train_on, decide_vectors, wanted_vectors
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.request import Request, make_request
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store.history import VECTORS
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.writing import check_is_ours

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SHOWN = {"outcome", "reason", "files", "drift", "repeated"}  # of the run's summary
_SHOWN |= {"set_aside", "quarantined", "postponed", "outside_window", "copies"}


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
        corpus, changes = release.take_in(changes)
        release.update(corpus, changes)
        run.request.remember()
        if run.settings.nightly.features:
            Features(run, corpus).update_all()
        return run.summary.model_dump(mode="json", include=_SHOWN) | info(run.store.root.uri)


def _dry_run(request: Request, night: Night, spark: SparkSession | None) -> dict[str, Any]:
    with spark_cluster(spark, 1, staging=None) as cluster:
        changes = changes_to_train_on(request, cluster, night)
    store = request.store
    model = store.history().of(VECTORS)
    changes = replace(changes, quarantined=with_news_marked(changes, model, request.settings))
    is_whole = mend(store, VECTORS, model.current, staging=None)
    decision = decide_vectors(store, wanted_vectors(request, changes, night), is_whole)
    return {"decision": decision.action, "reason": decision.reason, **changes.listing()}
