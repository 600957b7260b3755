"""Formats with one document on each line: plain text and JSON Lines."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from pydantic_core import from_json

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.columns import column_positions, find_column
from sparknlp_embed.corpus.readers.rows import (
    LazyRows,
    ParsedRows,
    cell_label,
    cell_text,
    encoding_fault,
    next_lines,
    open_text,
    read_whole,
)
from sparknlp_embed.errors import InputError

# Text that was cut to a length may end in half an emoji, which JSON can hold but Unicode cannot.
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


def read_text(file: InputFile, block_size: int) -> Iterator[LazyRows]:
    if file.settings.labelled:
        raise InputError(
            f"{file.location} is plain text, which has no column for labels.\n"
            "Use CSV, JSON Lines or Parquet; or if it is one of them, name it with input.format."
        )
    if not file.settings.file_is_document:
        yield from _blocks(file, block_size, _all_lines if file.settings.every_row else _text_rows)
        return
    with open_text(file) as stream:
        text = read_whole(stream, file)
    yield partial(ParsedRows, [1], [text])


def read_json_lines(file: InputFile, block_size: int) -> Iterator[LazyRows]:
    return _blocks(file, block_size, partial(_json_rows, file))


def _blocks(
    file: InputFile, block_size: int, parse: Callable[[int, list[str]], ParsedRows]
) -> Iterator[LazyRows]:
    with open_text(file) as stream:
        first = 1
        while lines := next_lines(stream, file, block_size):
            yield partial(parse, first, lines)
            first += len(lines)


def _all_lines(first: int, lines: list[str]) -> ParsedRows:
    return ParsedRows(list(range(first, first + len(lines))), lines)


def _text_rows(first: int, lines: list[str]) -> ParsedRows:
    numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
    texts = [lines[number - first] for number in numbers]
    return ParsedRows(numbers, texts, blank=len(lines) - len(texts))


def _json_rows(file: InputFile, first: int, lines: list[str]) -> ParsedRows:
    filled = _text_rows(first, lines)
    records = [_json_object(line) for line in filled.texts]
    if first == 1:
        _check_fields(file, filled.texts, records)
    rows = ParsedRows(blank=filled.blank)
    text_keys, id_key = file.settings.text_column, file.settings.id_column
    for number, line, record in zip(filled.numbers, filled.texts, records, strict=True):
        if record is None:
            rows.rejected.append((number, encoding_fault(line) or "not a JSON object"))
            continue
        try:
            texts = [text for key in text_keys if (text := _field(record, key)) is not None]
            name = _field(record, id_key) if id_key else None
        except TypeError:
            rows.rejected.append((number, "a JSON object where text should be"))
            continue
        if not texts and not file.settings.every_row:
            rows.rejected.append((number, "no text field"))
            continue
        if file.settings.labelled:
            try:
                rows.labels.append(_field(record, file.settings.label_column, cell_label) or "")
            except TypeError:
                rows.rejected.append((number, "several values where one label should be"))
                continue
        rows.numbers.append(number)
        rows.lists += _field(record, text_keys[0], type) is list
        rows.texts.append("\n".join(texts))
        if id_key:
            rows.ids.append(name or "")
    return rows


def _json_object(line: str) -> dict[str, Any] | None:
    try:
        # Joining files that Windows saved leaves byte order marks in the middle.
        line = line.lstrip("\ufeff")
        if "\\ud" in line or "\\uD" in line:
            line = _ESCAPES.sub(lambda escape: escape[1] or " ", line)
        value = from_json(line, cache_strings="keys")
    except ValueError, TypeError:
        return None
    return value if isinstance(value, dict) else None


def _field(record: dict[str, Any], key: str, parse: Callable[[Any], Any] = cell_text) -> Any:
    """What `parse` makes of the value under `key`, or None if the record has no such key."""
    if key in record:
        return parse(record[key])
    found = find_column(key, record)
    return parse(list(record.values())[found[0]]) if found else None


def _check_fields(file: InputFile, lines: list[str], records: list[dict[str, Any] | None]) -> None:
    """Name the cause at once if the start of the file is not JSON Lines, or lacks a field."""
    if records and records[0] is None:
        start = lines[0].strip()
        if start.startswith("[") or start == "{":
            raise InputError(
                f"{file.location} is one JSON document, not JSON Lines (an object on each line).\n"
                "Convert an array with: jq -c '.[]'"
            )
    # Rows may spell one key in several ways, which `_field` accepts.
    keys = {key.strip().casefold(): key for record in records if record for key in record}
    if keys:
        column_positions(file, list(keys.values()))
