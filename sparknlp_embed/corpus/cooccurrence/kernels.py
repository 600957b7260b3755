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
    whole: bool,
    sums: Floats,
    row: int,
    end: int,
    limit: int,
) -> tuple[int, SparseRows]:
    """Cells from `row` until `end` or `limit` cells; and the next row.

    `weights` are by distance, for the words before and then for those after. Unless rows are
    `whole`, they start at the diagonal, and must come in rising order: `sums` is left dirty below
    it, which spares a branch that cannot be predicted.
    """
    rows, ends = np.empty(limit, np.int32), np.empty(limit, np.int32)
    columns, values = np.empty(limit + len(sums), np.int32), np.empty(limit + len(sums), np.float64)
    done = filled = 0
    while row < end and filled < limit:
        start, lowest = filled, 0 if whole else row
        for index in range(starts[row], starts[row + 1]):
            for side in range(2):
                position = np.int64(positions[index])
                for distance in range(weights.shape[1]):
                    position += 2 * side - 1
                    column = np.uint32(tokens[np.uint64(position)])
                    if column == BORDER:
                        break
                    columns[np.uint64(filled)] = column
                    filled += (sums[column] == 0) & (column >= lowest)
                    sums[column] += weights[side, distance]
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
    pieces: SparseRows, order: Offsets, whole: bool, sums: Floats, index: int, limit: int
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
        lowest = 0 if whole else row
        if (filled - start) * _SCAN_SHARE > len(sums) - lowest:
            filled = start
            for candidate in range(lowest, len(sums)):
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
