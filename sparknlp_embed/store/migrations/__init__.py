"""Opening what older releases stored. No other code knows an older format.

A reader upgrades each JSON file in memory, so it needs no write access. The first run that writes
to the store replaces the files one by one, `store.json` last. Each file states its own format, so a
store can be read at every moment of that, and a migration that is killed goes on in the next run.

A new format gets a package `version_N` with the three functions of `version_2`, which take a store
from version N - 1 to N. If a default changes, that step writes the former one into the store.
"""

import json
from importlib import import_module
from types import ModuleType
from typing import Any

from sparknlp_embed.store.location import Location
from sparknlp_embed.store.locks import Lock

FORMAT_VERSION = 2

Content = dict[str, Any]  # of a JSON file


def upgraded(file: Location, content: Content) -> Content:
    """The `content` of `file`, in today's format."""
    for step in _steps_after(content["format_version"]):
        content = step.upgraded(file, content)
    return content


def supplied(file: Location) -> Content | None:
    """What a missing `file` would hold, if its store is older than that kind of file."""
    for step in _steps_after(1):
        if content := step.supplied(file):
            return upgraded(file, content)
    return None


def migrate(root: Location, lock: Lock) -> None:
    """Bring the store at `root`, if there is one, to today's format."""
    if (file := root / "store.json").exists():
        for step in _steps_after(json.loads(file.read_bytes())["format_version"]):
            step.migrate(root, lock)


def _steps_after(version: int) -> list[ModuleType]:
    later = range(max(version, 1) + 1, FORMAT_VERSION + 1)
    return [import_module(f"{__name__}.version_{number}") for number in later]
