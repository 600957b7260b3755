"""Matching the columns that the settings name to those that a file has."""

import shlex
from collections.abc import Iterable, Sequence

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.errors import InputError

_SHOWN = 20


def wanted_columns(file: InputFile) -> list[str]:
    """The text columns, and then the id column if there is one."""
    settings = file.settings
    return [*settings.text_column, *([settings.id_column] if settings.id_column else [])]


def find_column(wanted: str, names: Iterable[str]) -> list[int]:
    """The positions of `wanted`, or failing that of names that differ only in case or spacing."""
    names = list(names)
    exact = [position for position, name in enumerate(names) if name == wanted]
    return exact or [
        position for position, name in enumerate(names) if _fold(name) == _fold(wanted)
    ]


def column_positions(file: InputFile, names: Sequence[str]) -> list[int]:
    """The position among `names` of each wanted column."""
    positions = []
    for wanted in wanted_columns(file):
        found = find_column(wanted, names)
        if len(found) > 1:
            raise InputError(f'{file.location} has {len(found)} columns "{wanted}". Rename one.')
        if not found:
            setting = "text_column" if wanted in file.settings.text_column else "id_column"
            shown = [name.strip()[:40] for name in names[:_SHOWN] if name.strip()]
            example = shlex.quote(max(shown, key=_looks_like_text, default="NAME"))
            raise InputError(
                f'{file.location} has no column "{wanted}". Its columns are: {", ".join(shown)}.\n'
                f"Choose one with --set input.{setting}={example}"
            )
        positions.append(found[0])
    return positions


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())


def _looks_like_text(name: str) -> bool:
    return _fold(name).endswith(("text", "body", "content", "review", "comment", "message"))
