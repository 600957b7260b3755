"""CSV and TSV."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from operator import itemgetter

import pyarrow as pa

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.cells import cell_labels, is_shortened_list, written_list
from sparknlp_embed.corpus.readers.header import Header, find_header
from sparknlp_embed.corpus.readers.lines import MAX_ROW_CHARACTERS, Lines
from sparknlp_embed.corpus.readers.rows import LazyRows, ParsedRows
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.text.token_lists import TOKEN_LISTS

_SUSPECT_LINES = 5

# A row's first line, its cells (None where its quotes make no sense), and its length. Cells are a
# tuple because the garbage collector stops watching tuples of strings, but never lists.
Record = tuple[int, tuple[str, ...] | None, int]


def read_delimited(file: InputFile, lines: Lines, block_size: int) -> Iterator[LazyRows]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    if not "".join(lines.head).strip():
        return
    header, positions = find_header(file, lines.head)
    every_line = chain.from_iterable(iter(partial(lines.take_whole, block_size), []))
    records = _records(file, islice(every_line, header.lines, None), header)
    texts = positions[: len(file.settings.text_column)]
    listed = [n for n in texts if file.settings.lists != "text" and _has_lists(header, n)]
    for block in batched_by_size(records, itemgetter(2), block_size):
        yield partial(_rows, file, header, positions, listed, block)


def _has_lists(header: Header, position: int) -> bool:
    """Whether a column is a list column, which pandas has saved as `['a', 'b']`."""
    cells = [row[position] for row in header.below if row[position:] and row[position].strip()]
    lists = [cell for cell in cells if written_list(cell) is not None or is_shortened_list(cell)]
    return 2 * len(lists) > len(cells)


def _without_lists(cells: tuple[str, ...], listed: list[int]) -> tuple[tuple[str, ...], list[str]]:
    """The row with its lists emptied, and their tokens. A cell that is no list stays text."""
    found = {n: tokens for n in listed if (tokens := written_list(cells[n])) is not None}
    others = tuple("" if n in found else cell for n, cell in enumerate(cells))
    return others, [token for tokens in found.values() for token in tokens]


def _records(file: InputFile, lines: Iterator[str], header: Header) -> Iterator[Record]:
    """Parse rows. After a stray quote only its line is lost: those it swallowed are read again."""
    quoting = file.settings.quoting
    pushed_back: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := pushed_back.popleft() if pushed_back else next(lines, ""):
            taken.append(line)
            yield line

    number = header.lines + 1
    while True:
        with suppress(csv.Error):
            for cells in csv.reader(
                feed(),
                delimiter=header.separator,
                quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
                escapechar="\\" if quoting == "backslash" else None,
                skipinitialspace=True,
                strict=True,
            ):
                if len(taken) > 1 and not quoting and _swallowed_rows(file, number, taken, header):
                    break
                yield number, tuple(cells), sum(map(len, taken))
                number += len(taken)
                taken.clear()
            else:
                return
        yield number, None if quoting else _loose_cells(taken[0], header), len(taken[0])
        number += 1
        pushed_back.extendleft(reversed(taken[1:]))
        taken.clear()


def _swallowed_rows(file: InputFile, number: int, lines: list[str], header: Header) -> bool:
    """Whether what looks like one quoted cell of several lines is rows between two stray quotes."""
    separators = len(header.names) - 1
    if not separators or any(x.count(header.separator) != separators for x in lines if x.strip()):
        return False
    if header.separator != "\t" and len(lines) >= _SUSPECT_LINES:
        raise InputError(
            f"{file}: the quote on line {number} closes {len(lines) - 1} lines later, but "
            "every line between looks like a row.\nUse --set input.quoting=none if they are rows, "
            "or input.quoting=double if they are one cell."
        )
    return header.separator == "\t"  # text seldom holds tabs, but often commas


def _loose_cells(line: str, header: Header) -> tuple[str, ...] | None:
    """The cells of a line such as `7,"Jaws" is great`, whose writer gave quotes no meaning."""
    if header.separator != "\t" and line.count('"') % 2:
        return None  # more likely a quoted cell that was cut short; TSV often has no quoting
    line = line.rstrip("\r\n")
    lenient = next(csv.reader([line], delimiter=header.separator, skipinitialspace=True))
    readings = (line.split(header.separator), lenient)
    return next((tuple(cells) for cells in readings if len(cells) == len(header.names)), None)


def _rows(
    file: InputFile, header: Header, positions: list[int], listed: list[int], records: list[Record]
) -> ParsedRows:
    rows, names, lists = ParsedRows(), tuple(header.names), []
    width, folders = len(header.names), tuple(file.folder_columns.values())
    needed = max(position for position in positions if position < width) + 1
    # The folders' columns are put after a row's own, however many those are.
    positions = [n if n < width else n - width - len(folders) for n in positions]
    text_positions = positions[: len(file.settings.text_column)]
    text_of = itemgetter(*text_positions)
    settings = file.settings
    labelled, separator, has_ids = settings.labelled, settings.label_separator, settings.id_column
    for number, cells, _ in records:
        cells = ("",) if cells == () else cells  # which is how a lone empty cell is saved
        if cells is None:
            rows.rejected.append((number, "quotes that do not pair up (see input.quoting)"))
        elif _is_blank(cells, width, file) or (cells == names and width > 1):
            rows.blank += 1  # joining files repeats their header
        elif len(cells) > width and any(map(str.strip, cells[width:])):
            rows.rejected.append((number, "more cells than the header"))
        elif len(cells) < needed:
            rows.rejected.append((number, "fewer cells than the header"))
        elif listed and any(is_shortened_list(cells[n]) for n in listed):
            rows.rejected.append((number, "a list that was saved with ... for its middle"))
        else:
            rows.numbers.append(number)
            if listed:
                cells, tokens = _without_lists(cells, listed)
                lists.append(tokens)
            cells += folders
            text = text_of(cells)
            rows.texts.append(text if isinstance(text, str) else "\n".join(text))
            if labelled:
                rows.labels.append(cell_labels(cells[positions[len(text_positions)]], separator))
            if has_ids:
                rows.ids.append(cells[positions[-1]].strip())
    rows.lists = pa.array(lists, TOKEN_LISTS) if listed else None
    return rows


def _is_blank(cells: tuple[str, ...], width: int, file: InputFile) -> bool:
    if any(map(str.strip, cells)):
        return False
    return not (file.settings.every_row and len(cells) == width)
