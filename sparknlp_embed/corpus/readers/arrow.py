"""Rows from Arrow's record batches, which Parquet files, tables and DataFrames all give."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.cells import cell_labels, cell_text
from sparknlp_embed.corpus.readers.columns import wanted_columns
from sparknlp_embed.corpus.readers.nested import Path, is_list, values_at, with_elements
from sparknlp_embed.corpus.readers.rows import LazyRows, ParsedRows
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.text.token_lists import TOKEN_LISTS

_STRINGS = pa.string(), pa.large_string(), pa.string_view()


def arrow_rows(
    file: InputFile, paths: Sequence[Path | str], batches: Iterable[pa.RecordBatch], block_size: int
) -> Iterator[LazyRows]:
    """Blocks of Arrow data. `paths` are as `find_paths` gives them."""
    first = file.first_row
    for block in batched_by_size(batches, lambda batch: batch.nbytes, block_size):
        yield partial(_rows, file, paths, first, block)
        first += sum(map(len, block))


def _rows(
    file: InputFile, paths: Sequence[Path | str], first: int, batches: list[pa.RecordBatch]
) -> ParsedRows:
    table, settings = pa.Table.from_batches(batches), file.settings
    values = (
        pa.repeat(path, len(table))
        if isinstance(path, str)
        else values_at(table[path[0]].combine_chunks(), path[1:])
        for path in paths
    )
    columns = [_Column(file, *pair) for pair in zip(wanted_columns(file), values, strict=True)]
    count = len(settings.text_column)
    lists = [column.tokens() for column in columns[:count] if column.has_tokens]
    texts = [column for column in columns[:count] if not column.has_tokens]
    rows = ParsedRows(list(range(first, first + len(table))))
    if len(texts) == 1:
        rows.texts = texts[0].texts()
    else:
        cells = [column.cells() for column in texts] or [[""] * len(table)]
        rows.texts = list(map("\n".join, zip(*cells, strict=True)))
    if settings.labelled:
        parse = partial(cell_labels, separator=settings.label_separator)
        rows.labels = columns[count].cells(parse)
    rows.ids = columns[-1].cells() if settings.id_column else []
    rows.lists = _side_by_side(lists) if lists else None
    return rows


class _Column:
    def __init__(self, file: InputFile, name: str, values: pa.Array):
        self._file, self._name, self._values = file, name, values
        self.has_tokens = is_list(values.type) and file.settings.lists != "text"

    def texts(self) -> pa.Array | list[str]:
        """As `cells`; but sound strings stay in Arrow."""
        if self._values.type in _STRINGS:
            with suppress(pa.ArrowInvalid):  # Parquet does not check that strings are UTF-8
                self._values.validate(full=True)
                return self._values.cast(pa.large_string()).fill_null("")
        return self.cells()

    def cells(self, parse: Callable[[Any], Any] = cell_text) -> list[Any]:
        values = self._values
        if values.type in _STRINGS:
            values = values.cast(pa.large_binary())
        try:
            return list(map(parse, values.to_pylist()))
        except TypeError:
            raise self._wrong("text" if parse is cell_text else "labels") from None

    def tokens(self) -> pa.Array:
        """Each row's list, of strings. A null becomes an empty one, which is no token."""
        lists = with_elements(self._values, self._values.flatten())
        while is_list(lists.type.value_type):  # such as a list of sentences, each a list of tokens
            inner = with_elements(lists.values, lists.values.flatten())
            lists = pa.LargeListArray.from_arrays(inner.offsets.take(lists.offsets), inner.values)
        elements = lists.values
        try:
            if pa.types.is_floating(elements.type):  # pandas' integers, if one is missing
                elements = pc.if_else(pc.is_nan(elements), None, elements).cast(pa.int64())
            elements = elements.cast(pa.large_string()).fill_null("")
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            raise self._wrong("lists of strings or integers") from None
        elements.validate(full=True)
        return with_elements(lists, elements)

    def _wrong(self, wanted: str) -> InputError:
        kind = self._values.type
        hint = f"\nName a field inside it by its path, as in {self._name}.NAME" * (
            "struct<" in str(kind)
        )
        return InputError(
            f'the column "{self._name}" of {self._file} holds {kind}, not {wanted}.{hint}'
        )


def _side_by_side(columns: list[pa.Array]) -> pa.Array:
    """Each row's lists in several `columns`, as one."""
    if len(columns) == 1:
        return columns[0]
    in_turn = np.arange(sum(map(len, columns))).reshape(len(columns), -1).T.ravel()
    lists = pa.concat_arrays(columns).take(in_turn)
    return pa.LargeListArray.from_arrays(lists.offsets[:: len(columns)], lists.values, TOKEN_LISTS)
