"""Parquet."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from sparknlp_embed.corpus.listing import InputFile
from sparknlp_embed.corpus.readers.columns import column_positions
from sparknlp_embed.corpus.readers.rows import LazyRows, ParsedRows, cell_label, cell_text
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.batching import batched_by_size

_BATCH_ROWS = 256


def read_parquet(file: InputFile, block_size: int) -> Iterator[LazyRows]:
    with _seekable(file) as source:
        parquet = pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        names = parquet.schema_arrow.names
        columns = [names[position] for position in column_positions(file, names)]
        batches = parquet.iter_batches(_BATCH_ROWS, columns=[*{*columns}], use_threads=False)
        yield from arrow_rows(file, columns, batches, block_size)


def arrow_rows(
    file: InputFile, columns: list[str], batches: Iterable[pa.RecordBatch], block_size: int
) -> Iterator[LazyRows]:
    """Blocks of Arrow data. `columns` are in the order of `wanted_columns`."""
    first = 1
    for block in batched_by_size(batches, lambda batch: batch.nbytes, block_size):
        yield partial(_rows, file, columns, first, block)
        first += sum(map(len, block))


def _rows(
    file: InputFile, columns: list[str], first: int, batches: list[pa.RecordBatch]
) -> ParsedRows:
    table = pa.Table.from_batches(batches)
    count, settings = len(file.settings.text_column), file.settings
    cells = [_cells(file, table, name) for name in columns[:count]]
    labels = _cells(file, table, columns[count], cell_label) if settings.labelled else []
    ids = _cells(file, table, columns[-1]) if settings.id_column else []
    texts = cells[0] if len(cells) == 1 else list(map("\n".join, zip(*cells, strict=True)))
    lists = len(table) if pa.types.is_nested(table[columns[0]].type) else 0
    return ParsedRows(list(range(first, first + len(table))), texts, ids, labels, lists=lists)


def _cells(
    file: InputFile, table: pa.Table, name: str, parse: Callable[[Any], str] = cell_text
) -> list[str]:
    column = table[name]
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = column.cast(pa.large_binary())  # Parquet does not check that strings are UTF-8
    try:
        return list(map(parse, column.to_pylist()))
    except TypeError:
        wanted = "text" if parse is cell_text else "one label"
        raise InputError(
            f'the column "{name}" of {file.location} holds {column.type}, not {wanted}.'
        ) from None


@contextmanager
def _seekable(file: InputFile) -> Iterator[IO[bytes]]:
    with file.location.open() as source:
        # pandas' users write x.parquet.gzip for a file that is compressed inside.
        if file.compression is None or source.read(4) == b"PAR1":
            yield source
            return
        source.seek(0)
        with tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(pa.input_stream(source, file.compression), unpacked)
            yield unpacked
