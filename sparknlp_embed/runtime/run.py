"""One run of a pipeline command: its lock, its Spark, and the summary that it leaves."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import DamagedError, EmbedError, HeldBackError, printable
from sparknlp_embed.runtime.request import Request
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.runs import RunSummary, write_summary
from sparknlp_embed.store.writing import writing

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
def holding(
    command: str, output: PathLike, model: str | None
) -> Iterator[tuple[Store, Location, RunSummary]]:
    """The locked store, a staging folder, and the summary that records how the command ends."""
    with (
        writing(Store(Location.parse(output))) as (store, staging),
        _summed_up(store, command, model) as summary,
    ):
        yield store, staging, summary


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
