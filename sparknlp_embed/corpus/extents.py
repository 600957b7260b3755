"""Cutting a large file into extents, so that each task reads only its own."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import pyarrow.parquet as pq

from sparknlp_embed.corpus.input_file import Extent, InputFile
from sparknlp_embed.corpus.readers.files import BLOCK_SIZE, format_of, reading
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.runtime.shuffle import task_count
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.packed import members_of
from sparknlp_embed.threads import in_threads

if TYPE_CHECKING:
    from pyspark import SparkContext

_EXPANSION = 3  # of compressed text, roughly
_DRIVER_RANGES = 32  # tasks count the lines of more


def text_size(file: InputFile) -> int:
    """Roughly how much text a file or an extent holds."""
    if file.extent:
        return file.extent.size
    return file.size * (_EXPANSION if file.compression or file.format == "parquet" else 1)


def cut_into_extents(context: SparkContext, files: Sequence[InputFile]) -> list[InputFile]:
    """`files`, with each large one that can be cut replaced by its extents."""
    large = [file for file in files if text_size(file) > BLOCK_SIZE]
    large = in_threads(_with_true_format, large)
    plain = [file for file in large if _has_plain_lines(file)]
    extents = dict(zip([file.name for file in large], in_threads(_by_index, large), strict=True))
    extents |= _by_lines(context, plain)
    cut = {
        file.name: [replace(file, extent=extent) for extent in extents[file.name]]
        for file in large
        if len(extents[file.name]) > 1 or (extents[file.name] and file.compression)
    }
    return [each for file in files for each in cut.get(file.name, [file])]


def _with_true_format(file: InputFile) -> InputFile:
    return file if file.compression else replace(file, format=format_of(file))


def _has_plain_lines(file: InputFile) -> bool:
    """In CSV a line break may be inside quotes, and in UTF-16 its byte inside a letter."""
    by_line = file.format in ("jsonl", "fasttext") or (
        file.format == "text" and not file.settings.file_is_document
    )
    return by_line and not file.compression and file.settings.encoding == "utf-8"


def _by_index(file: InputFile) -> list[Extent]:
    """The extents of Parquet and of an archive of several files, which list what they hold."""
    is_archive = file.compression == "zip"
    if not is_archive and (file.format != "parquet" or file.compression):
        return []
    try:
        with reading(file), file.location.open() as source:
            if is_archive:
                items = [(member.file_size, 0) for member in members_of(zipfile.ZipFile(source))]
            else:
                metadata = pq.read_metadata(source)
                groups = map(metadata.row_group, range(metadata.num_row_groups))
                items = [(group.total_byte_size, group.num_rows) for group in groups]
    except InputError:
        return []
    first_rows = [*accumulate((rows for _, rows in items), initial=1)]
    runs = batched_by_size(range(len(items)), lambda number: items[number][0], BLOCK_SIZE)
    return [
        Extent(range(run[0], run[-1] + 1), sum(items[n][0] for n in run), first_rows[run[0]])
        for run in runs
        if len(items) > 1
    ]


class _LineEnds(NamedTuple):
    """Of a range of bytes."""

    cut: int | None  # the place after its last line feed
    before: int  # the lines that end up to there
    after: int


def _by_lines(context: SparkContext, files: list[InputFile]) -> dict[str, list[Extent]]:
    """A row's id holds the number of its line, so the lines are counted first."""
    starts = [range(0, file.size, BLOCK_SIZE) for file in files]
    ranges = [(file.location, n) for file, own in zip(files, starts, strict=True) for n in own]
    if len(ranges) > _DRIVER_RANGES:
        tasks = context.parallelize(ranges, task_count(context, len(ranges), parts_a_task=64))
        counted = iter(tasks.map(lambda each: _line_ends(*each)).collect())
    else:
        counted = iter([_line_ends(*each) for each in ranges])
    return {
        file.name: list(_between_cuts(file.size, [next(counted) for _ in own]))
        for file, own in zip(files, starts, strict=True)
    }


def _line_ends(file: Location, start: int) -> _LineEnds:
    with file.open() as stream:
        content = stream.read_at(BLOCK_SIZE + 1, start)  # one more shows whether CR LF goes on

    def count(first: int, last: int) -> int:
        feeds = content.count(b"\n", first, last)
        if b"\r" not in content:
            return feeds
        return feeds + content.count(b"\r", first, last) - content.count(b"\r\n", first, last + 1)

    cut = content.rfind(b"\n", 0, BLOCK_SIZE) + 1
    return _LineEnds(start + cut if cut else None, count(0, cut), count(cut, BLOCK_SIZE))


def _between_cuts(size: int, ranges: list[_LineEnds]) -> Iterator[Extent]:
    start, first_row, lines = 0, 1, 0
    for cut, before, after in ranges[:-1]:
        if cut:
            yield Extent(range(start, cut), cut - start, first_row)
            start, first_row = cut, lines + before + 1
        lines += before + after
    yield Extent(range(start, size), size - start, first_row)
