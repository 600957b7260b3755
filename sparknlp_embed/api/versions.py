"""A store's history: listing, publishing, rolling back, pinning and comparing versions."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.config.training import CARE
from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.drift import Comparison, words_beyond
from sparknlp_embed.evaluation.scores import EVALUATED_WORDS, compare
from sparknlp_embed.evaluation.sets import read_sets
from sparknlp_embed.store import history as histories
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.manifests import SavedSettings
from sparknlp_embed.store.version_records import History, VersionManifest
from sparknlp_embed.store.writing import writing
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

Version = int | str  # a number, or a candidate's name


def versions(source: PathLike) -> list[dict[str, Any]]:
    """The versions that a store keeps, oldest first."""
    store, _ = Store.open(source)
    history, rows = store.history(), []
    current = store.current_version()
    for number, entry in sorted(history.versions.items()):
        manifest = store.version(number)
        rows.append(
            {
                "version": number,
                "state": "current" if current and number == current.version else entry.state,
                "name": entry.name,
                "pinned": entry.pinned,
                "made": f"{manifest.written:%Y-%m-%dT%H:%M:%SZ}",
                "method": "imported" if manifest.imported else manifest.training.method,
                "warm_start": manifest.warm_start,
                "words": manifest.corpus.vocabulary_size,
                "tokens": manifest.corpus.rows.tokens,
                "cosine": manifest.drift.cosine if manifest.drift else None,
                "failed": [check.name for check in manifest.failures],
            }
        )
    return rows


def publish(source: PathLike, version: Version | None = None) -> dict[str, Any]:
    """Make a version current, whatever the gate said, and accept its files."""
    with _changing(source, version) as (store, history, number):
        if number is None:
            raise InputError("name the version to publish. The command versions lists them.")
        manifest = store.version(number)
        if any(check.name == "finite" for check in manifest.failures):
            raise InputError(f"version {number} holds NaN or infinity, so it cannot be published.")
        _restore_settings(store, manifest)
        histories.make_current(history, number, store.version_inputs(number))
    return {"version": number, "replaced": history.previous}


def rollback(source: PathLike, version: Version | None = None) -> dict[str, Any]:
    """Go back to a version, by default the one before, and quarantine the files since."""
    with _changing(source, version) as (store, history, number):
        left = history.current or store.version(None).version
        number = number or history.versions[left].replaced
        if number is None or number not in history.versions:
            raise InputError(f"{store.root} keeps no version from before version {left}.")
        if number == left:
            raise InputError(f"version {number} is the current one already.")
        if history.versions[number].state != "published":
            state = history.versions[number].state.replace("_", " ")
            raise InputError(
                f"version {number} is listed as {state}, so it is not one to go back to.\n"
                f"Make it current with: sparknlp-embed publish {store.root} {number}"
            )
        _restore_settings(store, store.version(number))
        files = histories.files_beyond(store.version_inputs(left), store.version_inputs(number))
        histories.roll_back(history, number)
        histories.quarantine(history, left, files)
    return {"version": number, "replaced": left, "quarantined": list(files)}


def pin(source: PathLike, version: Version | None = None, pinned: bool = True) -> dict[str, Any]:
    """Keep a version, by default the current one, from retention; runs report drift from it."""
    with _changing(source, version) as (store, history, number):
        number = number or store.version(None).version
        history.versions[number].pinned = pinned
    return {"version": number, "pinned": pinned}


def diff(
    source: PathLike,
    old: Version | None = None,
    new: Version | None = None,
    *,
    evaluation_files: Sequence[PathLike] = (),
    top: int = 20,
) -> dict[str, Any]:
    """Compare two versions; one with the current; or the current with the one before."""
    store, at = Store.open(source)
    numbers = [n for n in (at, *(v and store.number(v) for v in (old, new))) if n]
    if len(numbers) > 2:
        raise InputError("diff compares two versions, but was given three.")
    if len(numbers) < 2:
        current = store.version(None).version
        other = numbers[0] if numbers and numbers[0] != current else store.history().previous
        if other is None:
            raise InputError(f"{store.root} has no version to compare version {current} with.")
        numbers = sorted([other, current])
    before, after = both = [Vectors.load(f"{store.root}@{number}") for number in numbers]
    comparison = Comparison(before, after)
    added, removed = (words_beyond(*pair) for pair in (both[::-1], both))
    files = evaluation_files or Settings().over(store.memory().settings).gate.evaluation_files
    scores = {}
    for questions in read_sets(files):
        first, second = compare([own.first(EVALUATED_WORDS) for own in both], questions)
        scores[questions.name] = {
            "old": first.score,
            "new": second.score,
            "coverage": first.coverage,
        }
    return {
        "old": numbers[0],
        "new": numbers[1],
        **comparison.drift(numbers[0]).model_dump(exclude={"version"}),
        "new_word_count": len(added),
        "new_words": added[:top],
        "removed_word_count": len(removed),
        "removed_words": removed[:top],
        "moved_most": comparison.moved_most(top),
        "scores": scores,
    }


@contextmanager
def _changing(
    source: PathLike, version: Version | None
) -> Iterator[tuple[Store, History, int | None]]:
    found, at = Store.open(source)
    if at and version is not None:
        raise InputError(f"two versions are named: {at} and {version}.")
    with writing(found) as (store, _), histories.changing_history(store) as history:
        wanted = at if version is None else version
        yield store, history, None if wanted is None else store.number(wanted)


def _restore_settings(store: Store, version: VersionManifest) -> None:
    """The next night goes on from this version, and would else undo it with the old settings."""
    if version.settings is None:
        return
    memory = store.memory()
    sections = ["text", "vocabulary", "training", *["cooccurrence"] * bool(version.cooccurrence)]
    restored = {section: version.settings.get(section, {}) for section in sections}
    care = {key: value for key, value in memory.settings.get("training", {}).items() if key in CARE}
    restored["training"] = restored["training"] | care
    settings = {name: own for name, own in (memory.settings | restored).items() if own}
    if settings != memory.settings:
        store.lock.write(
            store.memory_file, SavedSettings(inputs=memory.inputs, settings=settings).to_json()
        )
