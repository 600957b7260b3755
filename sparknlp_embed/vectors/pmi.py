"""Views of a symmetric co-occurrence matrix. Each changes the matrix in place, to spare memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

_BLOCK_CELLS = 1 << 18


def normalize_rows(matrix: csr_matrix) -> csr_matrix:
    """Scale each row that has cells so that it sums to 1."""
    totals = _row_totals(matrix)
    for cells, rows in _blocks(matrix):
        matrix.data[cells] /= totals[rows]
    return matrix


def positive_pmi(matrix: csr_matrix, smoothing: float, shift: float = 0) -> csr_matrix:
    """`max(0, ln(P(column | row) / P(column)) - shift)`, P(column) to the power `smoothing`."""
    totals = _row_totals(matrix)
    contexts = totals**smoothing * (totals > 0)
    contexts /= contexts.sum() or 1
    for cells, rows in _blocks(matrix):
        expected = totals[rows] * contexts[matrix.indices[cells]]
        matrix.data[cells] = np.maximum(np.log(matrix.data[cells] / expected) - shift, 0)
    matrix.eliminate_zeros()
    return matrix


def _row_totals(matrix: csr_matrix) -> NDArray[np.float64]:
    """Each row's sum in 64 bits. SciPy's `sum` would first copy a 32-bit matrix to do that."""
    totals = np.zeros(matrix.shape[0])
    for cells, rows in _blocks(matrix):
        totals[rows[0] : rows[-1] + 1] += np.bincount(rows - rows[0], matrix.data[cells])
    return totals


def _blocks(matrix: csr_matrix) -> Iterator[tuple[slice, NDArray[np.int64]]]:
    """Stretches of the cells, and each cell's row."""
    for start in range(0, matrix.nnz, _BLOCK_CELLS):
        end = min(start + _BLOCK_CELLS, matrix.nnz)
        first, last = np.searchsorted(matrix.indptr, [start, end - 1], side="right") - 1
        lengths = np.diff(matrix.indptr[first : last + 2].clip(start, end))
        yield slice(start, end), np.repeat(np.arange(first, last + 1), lengths)
