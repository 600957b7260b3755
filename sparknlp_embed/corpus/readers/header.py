"""Finding a CSV file's separator and header row."""

import csv
import logging
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.columns import column_positions, find_column, wanted_columns
from sparknlp_embed.corpus.readers.rows import ENCODING_REMEDY, encoding_fault
from sparknlp_embed.errors import InputError

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"\s*-?[0-9][0-9.,]*\s*")
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # in a file of one column, commas are part of the text
_HEADER_ROWS = 30  # how many titles and notes may stand above the header
_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class Header:
    """A candidate for the header: a row as one separator splits it, and the rows around it."""

    separator: str
    lines: int  # lines up to the end of the header
    names: list[str]
    above: list[list[str]]  # the rows before it that are not blank
    below: list[list[str]]  # and the next few

    @property
    def is_table(self) -> bool:
        """Whether it has several columns, and most of the next rows have as many."""
        fits = [len(row) == len(self.names) for row in self.below]
        return len(self.names) > 1 and 2 * sum(fits) >= len(fits) > 0

    @property
    def may_be_data(self) -> bool:
        """Whether this may be a data row that holds a column's name, below the real header."""
        peers = [row for row in self.above if len(row) == len(self.names) and _filled(row) > 1]
        if not peers or _numbers(self.names):
            return bool(peers)
        heads_numbers = self.below and set.intersection(*map(_numbers, self.below))
        return not heads_numbers and _filled(peers[-1]) >= _filled(self.names)


def find_header(file: InputFile, lines: list[str]) -> tuple[Header, list[int]]:
    """The header among a file's first lines, and the position in it of each wanted column."""
    wanted, chosen_line = wanted_columns(file), file.settings.header_line
    candidates = [each for mark in _SEPARATORS for each in _candidates(lines, mark, chosen_line)]

    def found(header: Header) -> int:
        return sum(bool(find_column(name, header.names)) for name in wanted)

    def shape(header: Header) -> tuple[bool, bool, int, int]:
        is_full = header.is_table and _filled(header.names) > 1
        return header.is_table, is_full, -header.lines, len(header.names)

    header = max(candidates, key=lambda header: (found(header), shape(header)))
    if not found(header) and (fault := encoding_fault("".join(lines[: header.lines]))):
        raise InputError(f"cannot read the header of {file}: {fault}.\n{ENCODING_REMEDY}")
    if header.may_be_data:
        doubtful, header = header, max(candidates, key=shape)
        try:
            column_positions(file, header.names)
        except InputError as error:
            remedy = f"Or, if its header is line {doubtful.lines}, --set input.header_line="
            raise InputError(f"{error}\n{remedy}{doubtful.lines}") from None
    positions = column_positions(file, header.names)
    if header.above:
        _log_skipped(str(file), header.lines)
    return replace(header, separator=_NO_SEPARATOR) if len(header.names) == 1 else header, positions


def has_header(file: InputFile, lines: list[str]) -> bool:
    """Whether a file that is named as text is a table with the text column.

    Prose may well have the word `text` between commas, so that counts only on the first line, and
    not after a space.
    """
    wanted = file.settings.text_column[0]
    top = lines[: _HEADER_ROWS if file.settings.names_columns else 1]
    if not any(wanted.casefold() in line.casefold() for line in top):
        return False
    with suppress(csv.Error):
        for header in (each for mark in _SEPARATORS for each in _candidates(lines, mark, None)):
            is_alone = file.settings.names_columns and header.lines == len(header.names) == 1
            is_table = header.is_table and header.lines <= len(top)
            is_table &= file.settings.names_columns or f"{header.separator} " not in top[0]
            if (is_table or is_alone) and find_column(wanted, header.names):
                return True
    return False


def _candidates(lines: list[str], separator: str, chosen_line: int | None) -> list[Header]:
    skipped = (chosen_line or 1) - 1
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True)
    filled = ((skipped + reader.line_num, row) for row in reader if _filled(row))
    numbered = list(islice(filled, _HEADER_ROWS + _SAMPLE_ROWS))
    rows = [row for _, row in numbered]
    headers = [
        Header(separator, line, names, rows[:index], rows[index + 1 :])
        for index, (line, names) in enumerate(numbered[: 1 if chosen_line else _HEADER_ROWS])
    ]
    return headers or [Header(separator, len(lines), [], [], [])]


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _numbers(row: list[str]) -> set[int]:
    """The positions of the cells that hold a number."""
    return {position for position, cell in enumerate(row) if _NUMBER.fullmatch(cell)}


@cache  # once, although the start of a file is read several times
def _log_skipped(path: str, line: int) -> None:
    log.info(f"The header of {path} is on line {line}; the rows above it are skipped.")
