"""Counting and adding up cells in bounded memory, without Spark.

Cells travel as blocks: Arrow tables with a `row_id` and its lists of `columns` and `values`.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from sparknlp_embed.config.features import CooccurrenceSettings
from sparknlp_embed.corpus.cooccurrence import kernels
from sparknlp_embed.corpus.cooccurrence.kernels import BORDER, Floats, Ints, SparseRows
from sparknlp_embed.runtime.shuffle import BLOCK_BYTES

SENT_CELLS = BLOCK_BYTES // 8
SUMMED_CELLS = 1 << 17  # added up at a time, and so in a row group of the table
_EXACT_WINDOW = 20


def distance_weights(settings: CooccurrenceSettings) -> Floats:
    """The weight at each distance, scaled to whole numbers, so that sums are the same in any order.

    Past a distance of 20 the scale would leave too few bits, and sums round as floats do.
    """
    if settings.weighting == "uniform":
        return np.ones(settings.window)
    scale = math.lcm(*range(1, min(settings.window, _EXACT_WINDOW) + 1))
    return scale / np.arange(1, settings.window + 1)


def count_cells(
    stream: Iterable[Ints], weights: Floats, bounds: Sequence[int], buffer_tokens: int
) -> Iterator[tuple[int, pa.Table]]:
    """Count the pairs in `stream`. Yields blocks of cells, each with its range among `bounds`.

    `stream` has word ids below `bounds[-1]`, with a `BORDER` between documents. It may be cut
    anywhere. One row of `weights` gives the upper triangle of a symmetric matrix. Two, for the
    words before and those after, give whole rows.
    """
    window, size, whole = weights.shape[-1], bounds[-1], weights.ndim == 2
    weights = np.resize(weights, (2, window))
    for tokens in _buffers(stream, window, buffer_tokens):
        positions, starts = kernels.sort_positions(tokens, window, len(tokens) - window, size)
        sums = np.zeros(size)
        for bucket, (row, end) in enumerate(pairwise(bounds)):
            while row < end:
                row, rows = kernels.count_rows(
                    tokens, positions, starts, weights, whole, sums, row, end, SENT_CELLS
                )
                if len(rows[0]):
                    yield bucket, _block(rows)
        del positions  # before the next are made


def with_borders(ids: Ints, documents: Ints) -> Ints:
    """A stretch for `count_cells`: a border before each document, and no id below 0."""
    # A document that goes on from the stretch before has the number 0.
    ids = np.insert(ids, np.flatnonzero(np.diff(documents, prepend=0)), BORDER)
    return ids[ids >= 0]


def add_cells(
    blocks: Iterable[pa.Table], size: int, fold_cells: int, whole: bool = False
) -> Iterator[SparseRows]:
    """The sum of `blocks`, in order of row and column. Memory follows the distinct cells."""
    held: list[SparseRows] = []
    cells, limit = 0, fold_cells
    for block in blocks:
        held.append(_rows(block))
        cells += len(held[-1][2])
        if cells > limit:
            held = list(_merged(held, size, whole))
            cells = sum(len(rows[2]) for rows in held)
            limit = max(fold_cells, 2 * cells)
    return _merged(held, size, whole)


def _buffers(stream: Iterable[Ints], window: int, size: int) -> Iterator[Ints]:
    """Runs of tokens, each with `window` more on both sides that are there only as context.

    Each run overwrites the one before.
    """
    padding = np.full(window, BORDER, np.int32)
    buffer, filled = np.empty(size + 2 * window, np.int32), 0
    for tokens in chain([padding], stream, [padding]):
        while len(tokens) > (room := len(buffer) - filled):
            buffer[filled:], tokens = tokens[:room], tokens[room:]
            yield buffer
            buffer[: 2 * window], filled = buffer[size:], 2 * window
        buffer[filled : filled + len(tokens)] = tokens
        filled += len(tokens)
    yield buffer[:filled]


def _merged(held: list[SparseRows], size: int, whole: bool) -> Iterator[SparseRows]:
    if not held:
        return
    rows, ends, columns, values = zip(*held, strict=True)
    held.clear()
    firsts = np.cumsum([0, *map(len, columns[:-1])])
    ends = tuple(row_ends + first for row_ends, first in zip(ends, firsts, strict=True))
    indices = map(np.concatenate, (rows, ends, columns))
    pieces: Any = *indices, np.concatenate(values, dtype=np.float64)
    del indices, columns, values
    order, sums, index = np.argsort(pieces[0]), np.zeros(size), 0
    while index < len(order):
        index, merged = kernels.merge_rows(pieces, order, whole, sums, index, SUMMED_CELLS)
        yield merged


def _block(rows: SparseRows) -> pa.Table:
    row_ids, ends, columns, values = rows
    narrow = values.astype(np.float32)  # a third less to shuffle, wherever it loses nothing
    offsets = np.append(np.int32(0), ends)
    lists = (columns, narrow if np.array_equal(narrow, values) else values)
    arrays = [row_ids, *(pa.ListArray.from_arrays(offsets, cells) for cells in lists)]
    return pa.table(arrays, ["row_id", "columns", "values"])


def _rows(block: pa.Table) -> SparseRows:
    row_ids, columns, values = (column.chunk(0) for column in block.columns)
    arrays = row_ids, columns.offsets[1:], columns.values, values.values
    return tuple(array.to_numpy() for array in arrays)
