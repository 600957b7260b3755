"""The summary of each run, for schedulers and operators: as JSON, and as Prometheus' metrics."""

import re
from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict

from sparknlp_embed.errors import DamagedError
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Manifest
from sparknlp_embed.store.version_records import Check, Drift, Repeated
from sparknlp_embed.threads import in_threads

LAST_RUN, METRICS = "last_run.json", "metrics.prom"
Outcome = Literal["running", "published", "unchanged", "done", "held_back", "failed"]

_NAME = re.compile(r"[0-9]{8}T[0-9]{6}\.[0-9]{6}Z\.json")


class RunSummary(Manifest):
    """docs/operations.md says what each key means."""

    model_config = ConfigDict(frozen=False)

    command: str
    model: str | None = None
    started: datetime
    outcome: Outcome = "running"
    exit_status: int | None = None
    error: str | None = None
    reason: str | None = None
    version: int | None = None
    new_version: int | None = None
    version_made: datetime | None = None
    documents: int | None = None
    tokens: int | None = None
    vocabulary_size: int | None = None
    files: dict[str, int] = {}
    quarantined: list[str] = []
    postponed: list[str] = []
    outside_window: list[str] = []
    set_aside: dict[str, str] = {}
    copies: dict[str, str] = {}
    repeated: list[Repeated] = []
    newest_text: datetime | None = None
    checks: list[Check] = []
    drift: Drift | None = None
    drift_from_pinned: list[Drift] = []
    seconds: dict[str, float] = {}

    @property
    def status(self) -> int:
        """The exit status; 1 if the run has not ended, or was killed."""
        return 1 if self.exit_status is None else self.exit_status


def write_summary(store: Store, summary: RunSummary) -> None:
    store.lock.check()
    text = summary.to_json()
    (store.root / LAST_RUN).write_text(text)
    (store.runs / f"{summary.started:%Y%m%dT%H%M%S.%fZ}.json").write_text(text)
    # Alerts must see neither a gap while a night runs, nor another command's success in its place.
    if summary.command == "nightly" and summary.outcome != "running":
        (store.root / METRICS).write_text(prometheus_text(store, summary))


def read_summaries(store: Store) -> dict[Location, RunSummary]:
    """The summaries that are kept and can be read, oldest first."""

    def read(file: Location) -> RunSummary | None:
        try:
            return RunSummary.read(file)
        except DamagedError:  # or deleted just now, by a run
            return None

    files = _summary_files(store)
    summaries = zip(files, in_threads(read, files), strict=True)
    return {file: summary for file, summary in summaries if summary}


def keep_summaries(store: Store, count: int) -> None:
    """Delete all but the last `count` summaries, and each model's last."""
    if old := _summary_files(store)[:-count]:
        last = {run.model: file for file, run in read_summaries(store).items() if run.model}
        for file in set(old).difference(last.values()):
            file.delete()


def strip_summaries(store: Store) -> None:
    """Take out all that may quote a document. A summary that cannot be read is deleted."""
    summaries = read_summaries(store)
    store.lock.check()
    for file in _summary_files(store):
        if summary := summaries.get(file):
            error = summary.error and "its message was deleted by an erasure"
            quoting: dict[str, Any] = {
                "error": error,
                "set_aside": {},
                "repeated": [],
                "checks": [],
            }
            if (stripped := summary.model_copy(update=quoting)) != summary:
                file.write_text(stripped.to_json())
        else:
            file.delete()


def delete_summaries(store: Store) -> None:
    """For a store whose first run failed, and which is removed."""
    for location in store.runs, store.root / LAST_RUN, store.root / METRICS:
        location.delete()


def prometheus_text(store: Store, summary: RunSummary) -> str:
    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, values: Any, label: str = "") -> None:
        labels = ["store", label] if label else ["store"]
        metric = Gauge(f"sparknlp_embed_{name}", meaning, labels, registry=registry)
        for key, value in values.items() if isinstance(values, dict) else [(None, values)]:
            if value is not None:
                number = value.timestamp() if isinstance(value, datetime) else value
                metric.labels(*[store.root.uri, key][: len(labels)]).set(number)

    drifts = {f"pinned_{drift.version}": drift for drift in summary.drift_from_pinned}
    drifts |= {"previous": summary.drift} if summary.drift else {}
    gauge("run_exit_status", "The last run's exit status.", summary.exit_status)
    gauge("run_end_timestamp_seconds", "When the last run ended.", summary.written)
    gauge("run_duration_seconds", "The last run's time, by stage.", summary.seconds, "stage")
    gauge("run_files", "The files that the last run found, by kind.", summary.files, "kind")
    gauge("version", "The current version.", summary.version)
    gauge("version_timestamp_seconds", "When the current version was made.", summary.version_made)
    age = summary.newest_text and (summary.written - summary.newest_text).total_seconds()
    gauge("newest_text_age_seconds", "How old the newest text was when the last run ended.", age)
    gauge("newest_text_timestamp_seconds", "When the newest text came.", summary.newest_text)
    gauge("documents", "Documents in the corpus.", summary.documents)
    gauge("tokens", "Tokens in the corpus.", summary.tokens)
    gauge("vocabulary_words", "Words in the vocabulary.", summary.vocabulary_size)
    gauge("check_passed", "1 or 0.", {c.name: c.passed for c in summary.checks}, "check")
    values = {check.name: check.value for check in summary.checks}
    gauge("check_value", "What a check measured.", values, "check")
    cosines = {key: drift.cosine for key, drift in drifts.items()}
    gauge("drift_cosine", "Of the commonest words.", cosines, "since")
    overlaps = {key: drift.neighbour_overlap for key, drift in drifts.items()}
    gauge("drift_neighbour_overlap", "Of the commonest words.", overlaps, "since")
    return generate_latest(registry).decode()


def _summary_files(store: Store) -> list[Location]:
    return [file for file in store.runs.children() if _NAME.fullmatch(file.name)]
