"""Plain text: a document on each line, or one in the whole file."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.cells import cell_labels
from sparknlp_embed.corpus.readers.columns import folder_value
from sparknlp_embed.corpus.readers.lines import Lines, is_cut
from sparknlp_embed.corpus.readers.rows import LazyRows, ParsedRows
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.long_texts import LONG_TEXT


def read_text(file: InputFile, lines: Lines, block_size: int) -> Iterator[LazyRows]:
    """A very long document comes in a block of its own, and is never held whole."""
    settings = file.settings
    if settings.labelled and folder_value(file, settings.label_column) is None:
        raise InputError(
            f"{file} is plain text, which has no column for labels.\nUse CSV, JSON Lines, "
            "Parquet or fastText's __label__ lines; or name the format with input.format; or put "
            f"the files of each class in a folder such as {settings.label_column}=good"
        )
    if settings.file_is_document:
        start = "".join(lines.take(LONG_TEXT))
        rest = lines.rest_of_file() if len(start) >= LONG_TEXT else None
        yield partial(_document, file, 1, start, rest)
        return
    first = file.first_row
    while taken := lines.take(block_size):
        start = taken.pop() if is_cut(taken[-1]) else ""
        if taken:
            yield partial(_rows, file, first, taken)
            first += len(taken)
        if start:
            yield partial(_document, file, first, start, rest := lines.rest_of_line())
            deque(rest, maxlen=0)  # in case it was another task's
            first += 1


def filled_rows(first: int, lines: list[str], every_row: bool = False) -> ParsedRows:
    """The lines that are not blank, or else all. The `first` of all has that number."""
    if every_row:
        return ParsedRows([*range(first, first + len(lines))], lines)
    numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
    texts = [lines[number - first] for number in numbers]
    return ParsedRows(numbers, texts, blank=len(lines) - len(texts))


def _rows(file: InputFile, first: int, lines: list[str]) -> ParsedRows:
    return _with_folder_columns(file, filled_rows(first, lines, file.settings.every_row))


def _document(file: InputFile, number: int, start: str, rest: Iterator[str] | None) -> ParsedRows:
    return _with_folder_columns(file, ParsedRows([number], [start], rest=rest))


def _with_folder_columns(file: InputFile, rows: ParsedRows) -> ParsedRows:
    settings = file.settings
    if settings.labelled:
        labels = cell_labels(folder_value(file, settings.label_column), settings.label_separator)
        rows.labels = [labels] * len(rows.numbers)
    if settings.id_column and (name := folder_value(file, settings.id_column)):
        rows.ids = [name] * len(rows.numbers)
    return rows
