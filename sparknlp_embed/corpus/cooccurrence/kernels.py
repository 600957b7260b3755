"""The compiled loops. Each sums one row of the matrix at a time, in a dense array of all columns.

That array stays in the processor's cache, where a hash table of cells would not. Indices are made
unsigned, which spares Numba's test for negative ones.
"""

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.compiling import compiled

Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float64]
SparseRows = tuple[Ints, Ints, Ints, Floats]  # row ids; where each row's cells end; columns; values

BORDER = 0  # stands between documents, and at both ends of the tokens
_SCAN_SHARE = 64  # a row with more than one column in this many is scanned rather than sorted


@compiled
def sort_positions(tokens: Ints, first: int, end: int, size: int) -> tuple[Ints, Offsets]:
    """The positions from `first` to `end`, grouped by their word; and where each group starts."""
    starts = np.zeros(size + 2, np.int64)
    for position in range(first, end):
        starts[tokens[position] + 2] += 1
    for word in range(size):
        starts[word + 2] += starts[word + 1]
    positions = np.empty(end - first, np.int32)
    for position in range(first, end):
        positions[starts[tokens[position] + 1]] = position
        starts[tokens[position] + 1] += 1
    return positions, starts


@compiled
def count_rows(
    tokens: Ints,
    positions: Ints,
    starts: Offsets,
    weights: Floats,
    sums: Floats,
    row: int,
    end: int,
    limit: int,
) -> tuple[int, SparseRows]:
    """Cells on and above the diagonal, from `row` until `end` or `limit` cells; and the next row.

    Rows must come in rising order: `sums` is left dirty below the diagonal, which spares a branch
    that cannot be predicted.
    """
    rows, ends = np.empty(limit, np.int32), np.empty(limit, np.int32)
    columns, values = np.empty(limit + len(sums), np.int32), np.empty(limit + len(sums), np.float64)
    done = filled = 0
    while row < end and filled < limit:
        start = filled
        for index in range(starts[row], starts[row + 1]):
            for direction in (-1, 1):
                position = np.int64(positions[index])
                for distance in range(len(weights)):
                    position += direction
                    column = np.uint32(tokens[np.uint64(position)])
                    if column == BORDER:
                        break
                    columns[np.uint64(filled)] = column
                    filled += (sums[column] == 0) & (column >= row)
                    sums[column] += weights[distance]
        for cell in range(start, filled):
            values[cell] = sums[np.uint32(columns[cell])]
            sums[np.uint32(columns[cell])] = 0
        if filled > start:
            rows[done], ends[done] = row, filled
            done += 1
        row += 1
    return row, (rows[:done], ends[:done], columns[:filled], values[:filled])


@compiled
def merge_rows(
    pieces: SparseRows, order: Offsets, sums: Floats, index: int, limit: int
) -> tuple[int, SparseRows]:
    """Add up the pieces of each row, from `order[index]` until `limit` cells; and the next index.

    `order` sorts the pieces by row. Each row comes out in order of column.
    """
    piece_rows, piece_ends, piece_columns, piece_values = pieces
    rows, ends = np.empty(limit, np.int32), np.empty(limit, np.int32)
    columns, values = np.empty(limit + len(sums), np.int32), np.empty(limit + len(sums), np.float64)
    done = filled = 0
    while index < len(order) and filled < limit:
        row, start = piece_rows[order[index]], filled
        while index < len(order) and piece_rows[order[index]] == row:
            piece = order[index]
            for cell in range(piece_ends[piece - 1] if piece else 0, piece_ends[piece]):
                column = np.uint32(piece_columns[np.uint64(cell)])
                columns[np.uint64(filled)] = column
                filled += sums[column] == 0
                sums[column] += piece_values[np.uint64(cell)]
            index += 1
        if (filled - start) * _SCAN_SHARE > len(sums) - row:
            filled = start
            for candidate in range(row, len(sums)):
                columns[np.uint64(filled)] = candidate
                filled += sums[np.uint32(candidate)] != 0
        else:
            columns[start:filled].sort()
        for cell in range(start, filled):
            values[cell] = sums[np.uint32(columns[cell])]
            sums[np.uint32(columns[cell])] = 0
        rows[done], ends[done] = row, filled
        done += 1
    return index, (rows[:done], ends[:done], columns[:filled], values[:filled])
