"""Settings from a TOML file and `--set` assignments, with errors that name the remedy."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import InputError


def load_settings(config: Path | None = None, assignments: Sequence[str] = ()) -> Settings:
    """Read `config`, then apply `section.key=value` assignments over it."""
    given = _read_file(config) if config else {}
    given.update(map(_parse_assignment, assignments))
    return settings_from(given)


def settings_from(given: Mapping[str, Any]) -> Settings:
    """From values by `section.key`. An empty string stands for the default."""
    defaults = Settings().flat()
    sections: dict[str, dict[str, Any]] = {}
    for name, value in given.items():
        if name not in defaults:
            raise InputError(f'there is no setting "{name}". {_suggestion(name, list(defaults))}')
        section, key = name.split(".")
        sections.setdefault(section, {})[key] = defaults[name] if value == "" else value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            name = ".".join(map(str, problem["loc"][:2]))
            reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must")
            lines.append(f"{name} cannot be {problem['input']!r}: {reason}.")
        raise InputError("\n".join(lines)) from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read the settings file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    given = {}
    for section, entries in document.items():
        if isinstance(entries, dict):
            given.update({f"{section}.{key}": value for key, value in entries.items()})
        else:
            given[section] = entries
    return given


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise InputError(f'--set needs section.key=value, but got "{assignment}".')
    # Other values stay text until the setting's type is known: a column may be named 007.
    if value.startswith(("[", '"', "'")):
        try:
            return name, tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            pass
    return name, value


def _suggestion(name: str, known: list[str]) -> str:
    """Point to the nearest setting, comparing both the whole name and the key alone."""

    def likeness(candidate: str) -> float:
        whole = difflib.SequenceMatcher(None, name.lower(), candidate)
        key = difflib.SequenceMatcher(None, name.lower().split(".")[-1], candidate.split(".")[-1])
        return whole.ratio() + key.ratio()

    return f"The nearest is {max(known, key=likeness)}."
