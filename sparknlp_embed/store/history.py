"""Changing which version is current, which are kept, and which files are in quarantine."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

from sparknlp_embed.config.releases import RetentionSettings
from sparknlp_embed.store.layout import Store, numbers_in
from sparknlp_embed.store.manifests import Fingerprint
from sparknlp_embed.store.version_records import Entry, History, Quarantined, State
from sparknlp_embed.store.versions import point_to

log = logging.getLogger(__name__)

Files = Mapping[str, Fingerprint]


@contextmanager
def changing_history(store: Store) -> Iterator[History]:
    """One write commits all that the body changes. The pointer follows, and deleting comes last."""
    history = store.history()
    yield history
    history.written = datetime.now(UTC)
    store.lock.write(store.history_file, history.to_json())
    if history.current:
        point_to(store, history.current)


def reserve_number(store: Store) -> int:
    """A new version's number. Since it is committed first, no two runs write to one folder."""
    with changing_history(store) as history:
        history.last_number = max([history.last_number, *numbers_in(store.versions)]) + 1
    return history.last_number


def add_version(history: History, number: int, state: State, name: str | None = None) -> None:
    for entry in history.versions.values():
        if entry.name == name:
            entry.name = None
    history.versions[number] = Entry(state=state, name=name)


def make_current(history: History, number: int, files: Files) -> None:
    """Publish a version, whose `files` are thereby accepted."""
    entry = history.versions[number]
    entry.state = "published"
    if number != history.current:
        entry.replaced = history.previous = history.current
        history.current = number
    for path, fingerprint in files.items():
        if history.quarantined(path, fingerprint):
            del history.quarantine[path]


def roll_back(history: History, number: int) -> None:
    for other, entry in history.versions.items():
        if other == history.current or (other > number and entry.state == "published"):
            entry.state = "rolled_back"
    history.previous, history.current = history.current, number


def quarantine(history: History, version: int, files: Files) -> None:
    history.quarantine |= {
        path: Quarantined(version=version, fingerprint=fingerprint)
        for path, fingerprint in files.items()
    }


def files_beyond(files: Files, earlier: Files) -> dict[str, Fingerprint]:
    """Those of `files` that are new, or have changed."""
    return {path: print_ for path, print_ in files.items() if earlier.get(path) != print_}


def retire_old(history: History, settings: RetentionSettings) -> None:
    """Each kind is counted apart, so that bad nights and experiments push out no good version."""
    kinds = {
        ("published",): settings.versions,
        ("held_back", "rolled_back"): settings.versions,
        ("candidate",): settings.candidates,
    }
    for states, limit in kinds.items():
        numbers = sorted(n for n, entry in history.versions.items() if entry.state in states)
        for number in numbers[:-limit]:
            needed = number in (history.current, history.previous)
            if not needed and not history.versions[number].pinned:
                del history.versions[number]
                log.info(f"Retired version {number}.")
