"""What every reader produces, and the rules that all formats share."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.errors import InputError

MAX_ROW_CHARACTERS = 500_000_000  # even at four bytes each, within Arrow's 32-bit offsets
_PIECE_CHARACTERS = 1 << 20

UNDECODABLE = "not in the input encoding"
NUL_BYTES = "NUL bytes (UTF-16 or binary data)"
ENCODING_REMEDY = "Name its encoding, such as --set input.encoding=cp1252 or input.encoding=utf-16"

# Bytes that do not decode arrive as lone surrogates, so that one bad row spoils no other.
_SURROGATES = re.compile("[\ud800-\udfff]")


@dataclass
class ParsedRows:
    """Rows as a reader finds them. Numbers count from 1, and are lines where a file has lines."""

    numbers: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # empty without input.id_column
    labels: list[str] = field(default_factory=list)  # empty unless they are read
    rejected: list[tuple[int, str]] = field(default_factory=list)
    blank: int = 0
    lists: int = 0  # rows whose text is a list of tokens


# Parsing is put off, so that a task pays little for the blocks that other tasks handle.
LazyRows = Callable[[], ParsedRows]


@dataclass(frozen=True)
class TextBlock:
    """Documents of one file that are fit to tokenize, and the rows around them that were not."""

    file: str
    documents: pa.Table  # row, document_id, text, and perhaps label
    rejected: list[tuple[int, str]]
    blank: int
    lists: int = 0
    error: str | None = None  # why the file cannot be read from here on


def open_text(file: InputFile) -> TextIO:
    """The file, unpacked and decoded. Bad bytes raise nothing; `encoding_fault` finds them."""
    stream = pa.input_stream(file.location.open(), file.compression, buffer_size=1 << 20)
    encoding = "utf-8-sig" if file.settings.encoding == "utf-8" else file.settings.encoding
    return io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")


def next_lines(stream: TextIO, file: InputFile, characters: int) -> list[str]:
    """The next whole lines, about `characters` of them. Empty at the end of the file."""
    lines: list[str] = []
    while characters > 0 and (line := stream.readline(MAX_ROW_CHARACTERS)):
        lines.append(line)
        characters -= len(line)
    if lines:
        _within_limit(max(lines, key=len), file, "has a line of")
    return lines


def read_whole(stream: TextIO, file: InputFile) -> str:
    pieces = iter(lambda: stream.read(_PIECE_CHARACTERS), "")
    text = "".join(islice(pieces, MAX_ROW_CHARACTERS // _PIECE_CHARACTERS + 1))
    return _within_limit(text, file, "has")


def _within_limit(text: str, file: InputFile, has: str) -> str:
    if len(text) >= MAX_ROW_CHARACTERS:
        raise InputError(
            f"{file.location} {has} over {MAX_ROW_CHARACTERS:,} characters, which is the limit "
            "for one document. Break it up."
        )
    return text


def encoding_fault(text: str) -> str | None:
    """The reason to reject `text` as wrongly decoded, or None if it is sound."""
    if "\0" in text:
        return NUL_BYTES
    return UNDECODABLE if _SURROGATES.search(text) else None


def cell_text(value: Any) -> str:
    """A JSON or Parquet value as text. A list holds tokens, and a null is an empty text."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    if isinstance(value, dict):
        raise TypeError("an object is not text")
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # pandas makes a column of integers float if one is missing
    return "" if value is None or value != value else str(value)


def cell_label(value: Any) -> str:
    """A JSON or Parquet value as a label, which is empty if it is missing."""
    if isinstance(value, dict) or (isinstance(value, list) and len(value) > 1):
        raise TypeError("several values are not a label")
    return str(value).lower() if isinstance(value, bool) else cell_text(value).strip()


def checked_block(file: InputFile, rows: ParsedRows) -> TextBlock:
    """Reject the rows that are not text, and give every other its id."""
    try:
        texts, ids = pa.array(rows.texts, pa.large_string()), pa.array(rows.ids, pa.string())
        labels = pa.array(rows.labels, pa.string())
    except UnicodeEncodeError:
        return checked_block(file, _without_faults(rows))
    if any("\0" in text for text in rows.texts):
        return checked_block(file, _without_faults(rows))
    numbers = pa.array(rows.numbers, pa.int64())
    places = pc.binary_join_element_wise(file.location.uri, numbers.cast(pa.string()), ":")
    ids = pc.if_else(pc.equal(ids, ""), places, ids) if rows.ids else places
    documents = pa.table({"row": numbers, "document_id": ids, "text": texts})
    if file.settings.labelled:
        documents = documents.append_column("label", labels)
    return TextBlock(file.location.uri, documents, sorted(rows.rejected), rows.blank, rows.lists)


def _without_faults(rows: ParsedRows) -> ParsedRows:
    cells = zip(*filter(None, [rows.texts, rows.ids, rows.labels]), strict=True)
    faults = [encoding_fault("".join(row)) for row in cells]
    sound = [fault is None for fault in faults]
    rejected = [(n, fault) for n, fault in zip(rows.numbers, faults, strict=True) if fault]
    columns: list[list[Any]] = [rows.numbers, rows.texts, rows.ids, rows.labels]
    numbers, texts, ids, labels = (list(compress(column, sound)) for column in columns)
    return ParsedRows(numbers, texts, ids, labels, rows.rejected + rejected, rows.blank, rows.lists)
