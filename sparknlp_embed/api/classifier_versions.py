"""A store's classifiers: listing, publishing, rolling back and pinning their versions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sparknlp_embed.errors import InputError
from sparknlp_embed.release.publishing import pin_version, publish_version, roll_back
from sparknlp_embed.store.classifiers import DEFAULT_NAME, locate_classifier
from sparknlp_embed.store.history import CLASSIFIER
from sparknlp_embed.store.layout import REPORT, Store
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.writing import writing


def classifier_versions(source: PathLike) -> list[dict[str, Any]]:
    """The versions of all classifiers that a store keeps, oldest first."""
    store, rows = Store.named_by(source)[0], []
    for name, model in store.history().classifiers.items():
        for number, entry in model.versions.items():
            manifest = store.classifier(number)
            rows.append(
                {
                    "version": number,
                    "name": name,
                    "current": number == model.current,
                    "state": "current" if number == model.current else entry.state,
                    "pinned": entry.pinned,
                    "model": manifest.model,
                    "accuracy": manifest.validation["accuracy"],
                    "f1": manifest.validation["f1"],
                    "written": manifest.written.isoformat(timespec="seconds"),
                    "failed": [check.name for check in manifest.failures],
                }
            )
    return sorted(rows, key=lambda row: row["version"])


def publish_classifier(source: PathLike, version: int | str) -> dict[str, Any]:
    """Make a version the current one of its name, whatever the gate said, and accept its files."""
    with writing(Store.named_by(source)[0]) as (store, _):
        model, number = locate_classifier(store, str(version))
        publish_version(store, model, number)
        return summary_of(store, model.removeprefix(CLASSIFIER))


def rollback_classifier(source: PathLike, version: int | str | None = None) -> dict[str, Any]:
    """Go back to a version, and quarantine the files since.

    Given a classifier's name or nothing, it is the version that the current one replaced.
    """
    with _changing(source, version) as (store, wanted):
        model, number = locate_classifier(store, wanted)
        return roll_back(store, model, number if wanted.isdecimal() else None)


def pin_classifier(
    source: PathLike, version: int | str | None = None, pinned: bool = True
) -> dict[str, Any]:
    """Keep a version from retention; given a name or nothing, that classifier's current one."""
    with _changing(source, version) as (store, wanted):
        return pin_version(store, *locate_classifier(store, wanted), pinned)


def summary_of(store: Store, name: str) -> dict[str, Any]:
    """What `classify train` shows of a classifier's current version."""
    manifest = store.classifier(locate_classifier(store, name)[1])
    recipe = manifest.fitting.recipe
    return {
        "name": manifest.name,
        "version": manifest.version,
        "model": manifest.model,
        "features": str(recipe or "sequences"),
        "classes": len(manifest.labels),
        "rows": manifest.split,
        "rejected": manifest.rows.rejected,
        "validation": manifest.validation,
        "inputs": list(manifest.memory.inputs),
        "embedding": None if recipe else f"{store.root}@{CLASSIFIER}{manifest.name}",
        "report": str(store.root / manifest.folder / REPORT),
        "seconds": manifest.seconds,
    }


@contextmanager
def _changing(source: PathLike, version: int | str | None) -> Iterator[tuple[Store, str]]:
    found, at = Store.named_by(source)
    if at and version is not None and at.isdecimal():
        raise InputError(f"two versions are named: {at} and {version}.")
    with writing(found) as (store, _):
        wanted = (at or DEFAULT_NAME) if version is None else str(version)
        if at and locate_classifier(store, at)[0] != locate_classifier(store, wanted)[0]:
            raise InputError(f"{wanted} is not a version of the classifier {at}.")
        yield store, wanted.removeprefix(CLASSIFIER)
