"""The state of a store: how its runs ended, what has happened to it, and whether it is whole."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from sparknlp_embed.errors import DamagedError, EmbedError
from sparknlp_embed.runtime.inputs import DATAFRAME, TABLE
from sparknlp_embed.store.artifacts import find_damage
from sparknlp_embed.store.classifier_records import ClassifierPointers
from sparknlp_embed.store.erasures import read_erasures
from sparknlp_embed.store.history import VECTORS, Quarantined
from sparknlp_embed.store.layout import FEATURES, Store, numbers_in
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.manifests import Contents, Pointer
from sparknlp_embed.store.registry import registry_contents
from sparknlp_embed.store.runs import RunSummary, read_summaries

_OF_A_LAST_RUN = {"command", "started", "outcome", "exit_status"}


def status(source: PathLike, since: datetime | None = None) -> dict[str, Any]:
    """The last run's summary, with the state of each model and the files in quarantine.

    `worst_exit_status` is that of the last run and of each model's last, if they began `since`.
    """
    store = Store.open_latest(source)
    runs = list(read_summaries(store).values())
    last_runs = {run.model: run for run in runs if run.model}
    recent = [
        run
        for run in (*last_runs.values(), *runs[-1:])
        if since is None or run.started >= since.astimezone()
    ]
    if not recent:
        when = f" since {since.isoformat()}" if since else ""
        raise EmbedError(f"no run has started on {store.root}{when}. See the driver's log.")
    history, erasure = store.history(), read_erasures(store).unfinished
    models = {name: history.of(name) for name in sorted({*history.models, *last_runs}, key=_order)}
    return runs[-1].model_dump(mode="json", exclude={"format_version"}) | {
        "models": {
            name: {
                "current": model.current,
                "held_back": model.held_back,
                "last_run": _last_run(last_runs.get(name)),
            }
            for name, model in models.items()
            if model.versions or name in last_runs
        },
        "quarantine": [
            {"file": entry.file, "reason": entry.reason, "model": name, "version": entry.version}
            for name, model in models.items()
            for entry in _still_there(store, name, model.quarantine)
        ],
        "unfinished_erasure": erasure and f"{erasure.started:%Y-%m-%dT%H:%M:%SZ}",
        "worst_exit_status": max(int(bool(erasure)), *(run.status for run in recent)),
    }


def history(source: PathLike) -> list[dict[str, Any]]:
    """The runs that have a summary, and what people did to the versions, newest first."""
    store = Store.open_latest(source)
    rows = [
        (run.started, run.command, run.model, run.outcome, run.new_version, run.error or run.reason)
        for run in read_summaries(store).values()
    ]
    rows += [
        (e.time, e.command, e.model, "done", e.version, e.detail) for e in store.history().events
    ]
    return [
        {
            "time": f"{time:%Y-%m-%dT%H:%M:%SZ}",
            "command": command,
            "model": model,
            "outcome": outcome,
            "version": version,
            "detail": " ".join(line.strip() for line in (detail or "").splitlines()[:2]),
        }
        for time, command, model, outcome, version, detail in sorted(
            rows, key=lambda row: row[0], reverse=True
        )
    ]


def verify(source: PathLike) -> dict[str, Any]:
    """Read every file of the corpus, the tables, the registries and all versions.

    Returns how many files were checked, and for each `damaged` one a sentence that names it.
    """
    store = Store.open_latest(source)
    readers: list[Callable[[], Contents | None]] = [store.corpus, partial(registry_contents, store)]
    readers += [partial(store.features, kind) for kind in FEATURES]
    files, damaged = 0, []
    try:
        store.saved()
        read_erasures(store)
        for name, model in store.history().models.items():
            readers += [partial(store.manifest, name, number) for number in model.versions]
        readers += [partial(_check_pointers, store)]
    except DamagedError as error:
        damaged.append(str(error))
    for read in readers:
        try:
            if artifact := read():
                files += len(artifact.contents)
                damage = find_damage(store, artifact, thorough=True)
                damaged += [f"{store.root / path} {problem}." for path, problem in damage.items()]
        except DamagedError as error:
            damaged.append(str(error))
    return {"files": files, "damaged": damaged}


def _check_pointers(store: Store) -> None:
    history = store.history()
    if history.of(VECTORS).current:
        Pointer.read(store.version_pointer)
    if any(model.current for model in history.classifiers.values()):
        ClassifierPointers.read(store.classifier_pointer)
    if not store.corpus_pointer.exists() and numbers_in(store.corpora):
        raise DamagedError(f"{store.corpus_pointer} is missing.")


def _order(model: str) -> tuple[bool, str]:
    return model != VECTORS, model


def _last_run(run: RunSummary | None) -> dict[str, Any] | None:
    return run.model_dump(mode="json", include=_OF_A_LAST_RUN) if run else None


def _still_there(store: Store, model: str, quarantine: list[Quarantined]) -> list[Quarantined]:
    """Without the files that the model's last run found deleted or changed."""
    stamps = store.stamps(model).files if quarantine else {}
    stamps = {name: stamp for name, stamp in stamps.items() if not stamp.missed_ns}
    seen = {stamp.checksum for stamp in stamps.values()}
    return [
        e
        for e in quarantine
        if e.fingerprint.checksum in seen
        or not e.is_readable
        or e.file.startswith((TABLE, DATAFRAME))
    ]
