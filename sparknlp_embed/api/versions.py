"""A store's history: listing, publishing, rolling back, pinning and comparing versions."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.evaluation.drift import Comparison, words_beyond
from sparknlp_embed.evaluation.scores import EVALUATED_WORDS, compare
from sparknlp_embed.evaluation.sets import read_sets
from sparknlp_embed.release.publishing import accept_files, pin_version, publish_version, roll_back
from sparknlp_embed.runtime.inputs import name_inputs
from sparknlp_embed.store.history import VECTORS
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.writing import writing
from sparknlp_embed.vectors.vectors import Vectors

log = logging.getLogger(__name__)

Version = int | str  # a number, or a candidate's name


def versions(source: PathLike) -> list[dict[str, Any]]:
    """The versions that a store keeps, oldest first."""
    store, _ = Store.open(source)
    history, rows = store.history().of(VECTORS), []
    for number, entry in sorted(history.versions.items()):
        try:
            manifest = store.version(number)
        except DamagedError as error:
            log.warning(f"version {number} is not listed, since {error}")
            continue
        rows.append(
            {
                "version": number,
                "state": "current" if number == history.current else entry.state,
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
    with _changing(source, version) as (store, number):
        if number is None:
            raise InputError("name the version to publish. The command versions lists them.")
        return publish_version(store, VECTORS, number)


def rollback(source: PathLike, version: Version | None = None) -> dict[str, Any]:
    """Go back to a version, by default the one before, and quarantine the files since."""
    with _changing(source, version) as (store, number):
        return roll_back(store, VECTORS, number)


def pin(source: PathLike, version: Version | None = None, pinned: bool = True) -> dict[str, Any]:
    """Keep a version, by default the current one, from retention; runs report drift from it."""
    with _changing(source, version) as (store, number):
        return pin_version(store, VECTORS, number or store.version(None).version, pinned)


def accept(source: PathLike, files: PathLike | Sequence[PathLike]) -> dict[str, Any]:
    """Release `files` from quarantine. The next run takes them in without judging them again."""
    with writing(Store.open_latest(source)) as (store, _):
        return {"accepted": accept_files(store, name_inputs(files))}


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
        other = (
            numbers[0]
            if numbers and numbers[0] != current
            else store.history().of(VECTORS).previous
        )
        if other is None:
            raise InputError(f"{store.root} has no version to compare version {current} with.")
        numbers = sorted([other, current])
    before, after = both = [Vectors.load(f"{store.root}@{number}") for number in numbers]
    comparison = Comparison(before, after)
    added, removed = (words_beyond(*pair) for pair in (both[::-1], both))
    files = evaluation_files or store.settings().gate.evaluation_files
    scores = {}
    for questions in read_sets(files):
        first, second = compare([one.first(EVALUATED_WORDS) for one in both], questions)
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
def _changing(source: PathLike, version: Version | None) -> Iterator[tuple[Store, int | None]]:
    found, at = Store.open(source)
    if at and version is not None:
        raise InputError(f"two versions are named: {at} and {version}.")
    with writing(found) as (store, _):
        yield store, at if version is None else store.number(version)
