"""Reading the `cooccurrence` table."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import DTypeLike

from sparknlp_embed.store.location import Location

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def read_matrix(files: list[Location], cells: int, size: int, dtype: DTypeLike) -> csr_matrix:
    """The whole symmetric matrix, by id. `files` hold `cells` in order of row and column."""
    from scipy.sparse import csr_matrix

    columns, weights = np.empty(cells, np.int32), np.empty(cells, dtype)
    starts, filled = np.zeros(size + 1, np.int64), 0
    for file in files:
        with file.open() as stream:
            for batch in pq.ParquetFile(stream).iter_batches(1 << 20):
                rows, own_columns, own_weights = (column.to_numpy() for column in batch.columns)
                place = slice(filled, filled := filled + len(rows))
                # The diagonal is in both triangles, and so gets its two halves.
                columns[place], weights[place] = (
                    own_columns,
                    own_weights / (1 + (rows == own_columns)),
                )
                starts[1 + rows[0] : 2 + rows[-1]] += np.bincount(rows - rows[0])
    if filled != cells:
        raise OSError(f"{files[0].parent} has {filled:,} of its {cells:,} cells: it is damaged.")
    triangle = csr_matrix((weights, columns, starts.cumsum()), shape=(size, size))
    return triangle + triangle.T
