"""Finding a CSV file's separator and header row."""

import csv
from dataclasses import dataclass
from itertools import islice

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.columns import column_positions, find_column, wanted_columns
from sparknlp_embed.corpus.readers.rows import ENCODING_REMEDY, encoding_fault
from sparknlp_embed.errors import InputError

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # in a file of one column, commas are part of the text
_HEADER_ROWS = 30  # how many titles and notes may stand above the header
_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class Header:
    separator: str
    lines: int  # lines up to the end of the header
    names: list[str]
    fitting: float  # the share of the next rows that have as many cells


def find_header(file: InputFile, lines: list[str]) -> tuple[Header, list[int]]:
    """The header among a file's first lines, and the position in it of each wanted column."""
    candidates = [header for separator in _SEPARATORS for header in _candidates(lines, separator)]
    wanted = wanted_columns(file)

    def rank(header: Header) -> tuple[int, bool, bool, int, int]:
        found = sum(bool(find_column(name, header.names)) for name in wanted)
        is_table = len(header.names) > 1 and header.fitting >= 0.5
        is_full = sum(bool(name.strip()) for name in header.names) > 1
        # A title may be the column's name, and so may a cell below the header.
        return found, is_table, is_table and is_full, -header.lines, len(header.names)

    header = max(candidates, key=rank)
    if not rank(header)[0] and (fault := encoding_fault("".join(lines[: header.lines]))):
        raise InputError(f"cannot read the header of {file.location}: {fault}.\n{ENCODING_REMEDY}")
    positions = column_positions(file, header.names)
    if len(header.names) == 1:
        header = Header(_NO_SEPARATOR, header.lines, header.names, 1.0)
    return header, positions


def _candidates(lines: list[str], separator: str) -> list[Header]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    filled = ((reader.line_num, row) for row in reader if "".join(row).strip())
    rows = list(islice(filled, _HEADER_ROWS + _SAMPLE_ROWS))
    headers = []
    for index, (line, names) in enumerate(rows[:_HEADER_ROWS]):
        fits = [len(row) == len(names) for _, row in rows[index + 1 :]]
        headers.append(Header(separator, line, names, sum(fits) / len(fits) if fits else 0.0))
    return headers or [Header(separator, len(lines), [], 0.0)]
