"""Matching the columns that the settings name to those that a file has."""

import shlex
from collections.abc import Iterable, Sequence

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.masks import masked_quote

_SHOWN = 20
_USUAL = {
    "text_column": ("text", "body", "content", "review", "comment", "message"),
    "label_column": ("label", "category", "class", "sentiment", "intent", "target", "topic", "tag"),
    "id_column": ("id", "key"),
}


def wanted_columns(file: InputFile) -> list[str]:
    """The text columns; then the label column if it is read, and the id column if there is one."""
    settings = file.settings
    label = [settings.label_column] if settings.labelled else []
    return [*settings.text_column, *label, *([settings.id_column] if settings.id_column else [])]


def find_column(wanted: str, names: Iterable[str]) -> list[int]:
    """The positions of `wanted`, or failing that of names that differ only in case or spacing."""
    names = list(names)
    exact = [place for place, name in enumerate(names) if name == wanted]
    return exact or [place for place, name in enumerate(names) if _fold(name) == _fold(wanted)]


def folder_value(file: InputFile, column: str) -> str | None:
    """What the file's folders say of `column`, if they name it."""
    found = find_column(column, file.folder_columns)
    return [*file.folder_columns.values()][found[-1]] if found else None


def column_positions(file: InputFile, names: Sequence[str]) -> list[int]:
    """The position of each wanted column among `names`, or after them in `folder_columns`."""
    positions, own, names = [], len(names), [*names, *file.folder_columns]
    for wanted in wanted_columns(file):
        found = find_column(wanted, names[:own])
        if not found and wanted not in file.settings.text_column:
            found = find_column(wanted, names)[-1:]
        if len(found) > 1:
            raise InputError(f'{file} has {len(found)} columns "{wanted}". Rename one.')
        if not found:
            raise _missing(file, wanted, names)
        positions.append(found[0])
    texts = len(file.settings.text_column)
    if file.settings.labelled and positions[texts] in positions[:texts]:
        raise InputError(f'"{names[positions[texts]]}" is both the label and the text column.')
    return positions


def _missing(file: InputFile, wanted: str, names: Sequence[str]) -> InputError:
    setting = "id_column" if wanted == file.settings.id_column else "label_column"
    setting = "text_column" if wanted in file.settings.text_column else setting
    # In a file without a header, these are the cells of a row.
    quoted = (masked_quote(name, file.masks) if file.masks else name for name in names[:_SHOWN])
    shown = [name.strip()[:40] for name in quoted if name.strip()]
    usual = [name for name in shown if _fold(name).endswith(_USUAL[setting])]
    unused = [name for name in shown if _fold(name) not in map(_fold, wanted_columns(file))]
    example = [*usual, *unused, "NAME"][0]
    others = ", or none with --set input.id_column=" * (setting == "id_column")
    as_text = ", or read each line whole with --set input.format=text"
    others += as_text * (setting == "text_column" and file.format == "text")
    return InputError(
        f'{file} has no column "{wanted}". Its columns are: {", ".join(shown)}.\n'
        f"Choose one with --set input.{setting}={shlex.quote(example)}{others}"
    )


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())
