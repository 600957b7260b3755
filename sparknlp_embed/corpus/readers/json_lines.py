"""JSON Lines."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
from pydantic_core import from_json

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.cells import cell_labels, cell_text
from sparknlp_embed.corpus.readers.columns import (
    column_positions,
    find_column,
    folder_value,
    wanted_columns,
)
from sparknlp_embed.corpus.readers.lines import Lines
from sparknlp_embed.corpus.readers.rows import Labels, LazyRows, ParsedRows, encoding_fault
from sparknlp_embed.corpus.readers.text import filled_rows
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.token_lists import TOKEN_LISTS, tokens_in

# Text that was cut to a length may end in half an emoji, which JSON can hold but Unicode cannot.
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_MISSING: Any = object()

Record = dict[str, Any]


class _BadRowError(Exception):
    """Its text is the reason to reject the row."""


def read_json_lines(file: InputFile, lines: Lines, block_size: int) -> Iterator[LazyRows]:
    first = file.first_row
    while taken := lines.take_whole(block_size):
        yield partial(_rows, file, first, taken)
        first += len(taken)


def json_object(line: str) -> Record | None:
    try:
        # Joining files that Windows saved leaves byte order marks in the middle.
        line = line.lstrip("\ufeff")
        if "\\ud" in line or "\\uD" in line:
            line = _ESCAPES.sub(lambda escape: escape[1] or " ", line)
        value = from_json(line, cache_strings="keys")
    except ValueError, TypeError:
        return None
    return value if isinstance(value, dict) else None


def _rows(file: InputFile, first: int, lines: list[str]) -> ParsedRows:
    filled, settings = filled_rows(first, lines), file.settings
    records = [json_object(line) for line in filled.texts]
    if first == 1:
        _check_fields(file, filled.texts, records)
    rows, lists = ParsedRows(blank=filled.blank), []
    for number, line, record in zip(filled.numbers, filled.texts, records, strict=True):
        try:
            if record is None:
                raise _BadRowError(encoding_fault(line) or "not a JSON object")
            text, tokens = _text(file, record)
            name = cell_text(_value(file, record, settings.id_column)) if settings.id_column else ""
            if settings.labelled:
                rows.labels.append(_labels(file, record))
        except _BadRowError as error:
            rows.rejected.append((number, str(error)))
        except TypeError:
            rows.rejected.append(
                (number, "a JSON object where text should be (name a field in it, as in a.b)")
            )
        else:
            rows.numbers.append(number)
            rows.texts.append(text)
            rows.ids += [name] * bool(settings.id_column)
            lists.append(tokens)
    rows.lists = pa.array(lists, TOKEN_LISTS) if any(lists) else None
    return rows


def _text(file: InputFile, record: Record) -> tuple[str, list[str]]:
    """The record's text, and the tokens of its lists."""
    texts, tokens, is_found = [], [], file.settings.every_row
    for key in file.settings.text_column:
        if (value := _field(record, key)) is _MISSING:
            continue
        is_found = True
        if isinstance(value, list) and file.settings.lists != "text":
            try:
                tokens += tokens_in(value)
            except TypeError:
                raise _BadRowError("a list of other things than strings and integers") from None
        else:
            texts.append(cell_text(value))
    if not is_found:
        raise _BadRowError("no text field")
    return "\n".join(texts), tokens


def _labels(file: InputFile, record: Record) -> Labels:
    settings = file.settings
    try:
        return cell_labels(_value(file, record, settings.label_column), settings.label_separator)
    except TypeError:
        raise _BadRowError("a JSON object where labels should be") from None


def _value(file: InputFile, record: Record, path: str) -> Any:
    value = _field(record, path)
    return folder_value(file, path) if value is _MISSING else value


def _field(value: Any, path: str) -> Any:
    """What is at a dotted `path`, or `_MISSING`. From a list of objects, it is a list."""
    if isinstance(value, dict):
        if path in value:
            return value[path]
        keys, values = list(value), list(value.values())
        if found := find_column(path, keys):
            return values[found[0]]
        for dot in re.finditer(r"\.", path):
            for place in find_column(path[: dot.start()], keys):
                if (inner := _field(values[place], path[dot.end() :])) is not _MISSING:
                    return inner
    elif isinstance(value, list):
        inner = [each for item in value if (each := _field(item, path)) is not _MISSING]
        return inner if inner or not value else _MISSING
    return None if value is None else _MISSING


def _paths(value: Any) -> Iterator[str]:
    """The dotted paths of all that is inside a JSON value."""
    if isinstance(value, list):
        yield from (path for item in value[:1] for path in _paths(item))
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield key
            yield from (f"{key}.{path}" for path in _paths(inner))


def _check_fields(file: InputFile, lines: list[str], records: list[Record | None]) -> None:
    """Name the cause at once if the start of the file is not JSON Lines, or lacks a field."""
    if records and records[0] is None:
        start = lines[0].strip()
        if start.startswith("[") or start == "{":
            raise InputError(
                f"{file} is one JSON document, not JSON Lines (an object on each line).\n"
                "Convert an array with: jq -c '.[]'"
            )
    objects = [record for record in records if record]
    found = [
        path
        for path in wanted_columns(file)
        if any(_field(record, path) not in (_MISSING, None, []) for record in objects)
    ]
    listed = (path for record in islice(objects, 100) for path in _paths(record))
    # Rows may spell one key in several ways, which `_field` accepts.
    if names := {path.strip().casefold(): path for path in (*listed, *found)}:
        column_positions(file, list(names.values()))
