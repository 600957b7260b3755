"""fastText's training files: a text on each line, with labels such as `__label__spam` in it."""

import re
from collections.abc import Iterator
from functools import partial

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.cells import cell_labels
from sparknlp_embed.corpus.readers.lines import Lines
from sparknlp_embed.corpus.readers.rows import LazyRows, ParsedRows
from sparknlp_embed.corpus.readers.text import filled_rows

# Joining files that Windows saved leaves byte order marks in the middle.
_LABEL = re.compile(r"__label__(?<![^\s\ufeff]__label__)(\S+)")


def has_label(line: str) -> bool:
    return bool(_LABEL.search(line))


def read_fasttext(file: InputFile, lines: Lines, block_size: int) -> Iterator[LazyRows]:
    """The labels are never part of the text, whether or not they are wanted."""
    first = file.first_row
    while taken := lines.take_whole(block_size):
        yield partial(_rows, file, first, taken)
        first += len(taken)


def _rows(file: InputFile, first: int, lines: list[str]) -> ParsedRows:
    rows = filled_rows(first, lines, file.settings.every_row)
    pieces = [_LABEL.split(line) for line in rows.texts]
    rows.texts = ["".join(own[::2]) for own in pieces]
    if file.settings.labelled:
        rows.labels = [
            cell_labels(own[1::2], file.settings.label_separator) or None for own in pieces
        ]
    return rows
