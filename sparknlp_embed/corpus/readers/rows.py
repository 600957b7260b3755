"""What every reader produces, and the rules that all formats share."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.text.fragments import content_of
from sparknlp_embed.text.tokenized import Tokenized

UNDECODABLE = "not in the input encoding"
NUL_BYTES = "NUL bytes (UTF-16 or binary data)"
ENCODING_REMEDY = "Name its encoding, such as --set input.encoding=cp1252 or input.encoding=utf-16"

# Bytes that do not decode arrive as lone surrogates, so that one bad row spoils no other.
_SURROGATES = re.compile("[\ud800-\udfff]")

Labels = tuple[str, ...] | None  # None if the row has not been labelled


@dataclass
class ParsedRows:
    """Rows as a reader finds them. Numbers count from 1, and are lines where a file has lines."""

    numbers: list[int] = field(default_factory=list)
    texts: list[str] | pa.Array = field(default_factory=list)  # an array is valid UTF-8
    ids: list[str] = field(default_factory=list)  # empty without input.id_column
    labels: list[Labels] = field(default_factory=list)  # empty unless they are read
    lists: pa.Array | None = None  # each row's list of tokens, if some row has one
    rejected: list[tuple[int, str]] = field(default_factory=list)
    blank: int = 0
    rest: Iterator[str] | None = None  # of its one text, if that is too long to hold
    checksum_share: int = 0  # see `Checksummed`


# Parsing is put off, so that a task pays little for the blocks that other tasks handle.
LazyRows = Callable[[], ParsedRows]


@dataclass(frozen=True)
class TextBlock:
    """Documents of one file that are fit to tokenize, and the rows around them that were not."""

    file: str
    documents: pa.Table  # row, document_id, text, and perhaps labels and tokens
    rejected: list[tuple[int, str]]
    blank: int
    lists_are_words: bool = False
    member: str | None = None
    checksum_share: int = 0
    rest: Iterator[str] | None = None  # read it before the next block
    long_text: tuple[Tokenized, list[str]] | None = None  # the words and the hash of all of it
    error: str | None = None  # why the file cannot be read from here on


def encoding_fault(text: str) -> str | None:
    """The reason to reject `text` as wrongly decoded, or None if it is sound."""
    if "\0" in text:
        return NUL_BYTES
    return UNDECODABLE if _SURROGATES.search(text) else None


def checked_block(file: InputFile, rows: ParsedRows) -> TextBlock:
    """Reject the rows that are not text, and give every other its id."""
    try:
        texts, ids = pa.array(rows.texts, pa.large_string()), pa.array(rows.ids, pa.string())
        labels = pa.array(rows.labels, pa.list_(pa.string()))
    except UnicodeEncodeError:
        return checked_block(file, _without_faults(rows))
    if not np.frombuffer(content_of(texts), np.uint8).all():
        return checked_block(file, _without_faults(replace(rows, texts=texts.to_pylist())))
    numbers = pa.array(rows.numbers, pa.int64())
    places = pc.binary_join_element_wise(str(file), numbers.cast(pa.string()), ":")
    ids = pc.if_else(pc.equal(ids, ""), places, ids) if rows.ids else places
    documents = pa.table({"row": numbers, "document_id": ids, "text": texts})
    if file.settings.labelled:
        documents = documents.append_column("labels", labels)
    if rows.lists is not None:
        documents = documents.append_column("tokens", rows.lists)
    return TextBlock(
        file.name,
        documents,
        sorted(rows.rejected),
        rows.blank,
        lists_are_words=file.settings.lists == "words",
        member=file.member,
        checksum_share=rows.checksum_share,
        rest=rows.rest if rows.numbers else None,
    )


def failed_block(file: InputFile, error: Exception) -> TextBlock:
    """For a run that goes on without a file which it cannot read."""
    return replace(checked_block(file, ParsedRows()), error=str(error))


def _without_faults(rows: ParsedRows) -> ParsedRows:
    texts = rows.texts if isinstance(rows.texts, list) else rows.texts.to_pylist()
    joined = ["".join(labels or ()) for labels in rows.labels]
    cells = zip(*filter(None, [texts, rows.ids, joined]), strict=True)
    faults = [encoding_fault("".join(row)) for row in cells]
    sound = [fault is None for fault in faults]
    rejected = [(n, fault) for n, fault in zip(rows.numbers, faults, strict=True) if fault]
    columns: list[list[Any]] = [rows.numbers, texts, rows.ids, rows.labels]
    numbers, texts, ids, labels = (list(compress(column, sound)) for column in columns)
    lists = None if rows.lists is None else rows.lists.filter(sound)
    kept: dict[str, Any] = {
        "numbers": numbers,
        "texts": texts,
        "ids": ids,
        "labels": labels,
        "lists": lists,
    }
    return replace(rows, **kept, rejected=rows.rejected + rejected)
