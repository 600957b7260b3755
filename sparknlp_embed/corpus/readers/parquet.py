"""Parquet."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import pyarrow.parquet as pq

from sparknlp_embed.corpus.input_file import InputFile
from sparknlp_embed.corpus.readers.arrow import arrow_rows
from sparknlp_embed.corpus.readers.nested import Path, arrow_fields, find_paths
from sparknlp_embed.corpus.readers.rows import LazyRows, ParsedRows
from sparknlp_embed.store.checksums import UNREAD, Checksummed

PARQUET_MARK = b"PAR1"

_BATCH_ROWS = 256

_footers: dict[tuple[str, int, int | None], pq.FileMetaData] = {}  # of the last file only


def read_parquet(file: InputFile, source: IO[bytes], block_size: int) -> Iterator[LazyRows]:
    """If the file's checksum is still `UNREAD`, the last block has this extent's share of it."""
    if file.checksum != UNREAD:
        yield from _blocks(file, _opened(file, source), block_size)
        return
    parquet = _opened(file, checksummed := Checksummed(source, file.size))
    last: LazyRows | None = None
    for block in _blocks(file, parquet, block_size):
        if last:
            yield last
        last = block
    span = _bytes_of(file, parquet.metadata)
    yield lambda: replace((last or ParsedRows)(), checksum_share=checksummed.share_of(span))


def _opened(file: InputFile, source: IO[bytes] | Checksummed) -> pq.ParquetFile:
    """A task reads many extents of one file, whose footer may be as long as each of them."""
    key = file.name, file.size, file.modified_ns
    footer = _footers.get(key) if file.extent else None
    parquet = pq.ParquetFile(source, metadata=footer, buffer_size=1 << 21, pre_buffer=False)
    if file.extent:
        _footers.clear()
        _footers[key] = parquet.metadata
    return parquet


def _blocks(file: InputFile, parquet: pq.ParquetFile, block_size: int) -> Iterator[LazyRows]:
    paths = find_paths(file, parquet.schema_arrow, arrow_fields)
    columns = {_stored_name(path, parquet) for path in paths if not isinstance(path, str)}
    groups = file.extent and list(file.extent.items)
    batches = parquet.iter_batches(_BATCH_ROWS, groups, sorted(columns), use_threads=False)
    return arrow_rows(file, paths, batches, block_size)


def _stored_name(path: Path, parquet: pq.ParquetFile) -> str:
    """As much of `path` as Parquet stores apart, so that a struct's other fields are not read."""
    stored = [f"{parquet.schema.column(n).path}." for n in range(len(parquet.schema))]
    names = [".".join(path[:length]) for length in range(len(path), 0, -1)]
    return next((n for n in names if any(s.startswith(f"{n}.") for s in stored)), path[0])


def _bytes_of(file: InputFile, metadata: pq.FileMetaData) -> range:
    """The bytes in which the extent's row groups lie. All extents together have each byte once."""
    if not file.extent:
        return range(file.size)

    def start(group: int) -> int:
        if group in (0, metadata.num_row_groups):
            return file.size if group else 0
        chunk = metadata.row_group(group).column(0)
        return min(chunk.dictionary_page_offset or chunk.data_page_offset, file.size)

    return range(start(file.extent.items.start), start(file.extent.items.stop))
