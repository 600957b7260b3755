"""One run of a pipeline command: its lock, its Spark, and the summary that it leaves."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import DamagedError, EmbedError, HeldBackError, printable
from sparknlp_embed.runtime.inputs import Inputs
from sparknlp_embed.runtime.request import Request, make_request
from sparknlp_embed.runtime.spark import Cluster, spark_cluster
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.manifests import SavedSettings
from sparknlp_embed.store.runs import RunSummary, keep_summaries, write_summary
from sparknlp_embed.store.writing import writing

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """All that the steps of one command share."""

    request: Request
    cluster: Cluster
    staging: Location
    summary: RunSummary  # which the stages fill in

    @property
    def store(self) -> Store:
        return self.request.store

    @property
    def settings(self) -> Settings:
        return self.request.settings

    def count(self, stage: str, seconds: float) -> None:
        """Add to a stage's time in the summary."""
        self.summary.seconds[stage] = self.summary.seconds.get(stage, 0) + seconds

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        """`count` the time that the body takes."""
        start = time.perf_counter()
        yield
        self.count(stage, time.perf_counter() - start)


@contextmanager
def running(
    command: str,
    output: PathLike,
    inputs: Inputs,
    removed: Inputs,
    given: Settings,
    spark: SparkSession | None,
    model: str | None = None,
    recall: Callable[[Store], SavedSettings] = Store.saved,
) -> Iterator[Run]:
    """Hold the store for one command, and record how that ends.

    `model` is the one that the run may publish. `recall` gives the saved inputs and settings.
    """
    with (
        writing(Store(Location.parse(output))) as (store, staging),
        _summed_up(store, command, model) as summary,
    ):
        request = make_request(store, inputs, removed, given, recall(store))
        keep_summaries(store, (request.settings if model else store.settings()).retention.runs)
        with spark_cluster(spark, request.settings.training.workers, staging) as cluster:
            yield Run(request, cluster, staging, summary)


@contextmanager
def _summed_up(store: Store, command: str, model: str | None) -> Iterator[RunSummary]:
    """A summary is written first too, so that a killed run is not taken for the one before."""
    summary = RunSummary(command=command, model=model, started=datetime.now(UTC))
    start = time.perf_counter()

    def write(**facts: Any) -> None:
        summary.seconds["total"] = time.perf_counter() - start
        for name, value in (_store_facts(store) | facts).items():
            setattr(summary, name, value)
        write_summary(store, summary)

    write()
    try:
        yield summary
    except BaseException as error:
        status = 130 if isinstance(error, KeyboardInterrupt) else getattr(error, "exit_status", 1)
        outcome = "held_back" if isinstance(error, HeldBackError) else "failed"
        with suppress(EmbedError, OSError):  # it must not hide the cause
            store.lock.check()
            with suppress(OSError):
                store.staging.delete()  # which makes room on a full disk
            write(
                outcome=outcome,
                exit_status=status,
                error=printable(str(error)) or type(error).__name__,
            )
        raise
    write(outcome="done" if summary.outcome == "running" else summary.outcome, exit_status=0)


def _store_facts(store: Store) -> dict[str, Any]:
    facts: dict[str, Any] = {"written": datetime.now(UTC)}
    with suppress(DamagedError):  # which the run is about to report or mend
        if version := store.current_version():
            facts |= {"version": version.version, "version_made": version.written}
    if corpus := store.corpus():
        facts |= corpus.summary.rows.model_dump(include={"documents", "tokens"})
        facts |= {
            "vocabulary_size": corpus.summary.vocabulary_size,
            "newest_text": corpus.newest_text,
        }
    return facts
