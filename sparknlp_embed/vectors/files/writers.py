"""The word2vec text format: a `words dimensions` header, then a word and its numbers a line."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_BLOCK_ROWS = 4096


def word2vec_text(words: Sequence[str], matrix: NDArray[np.float32]) -> Iterator[bytes]:
    """The file's content, in blocks."""
    rows, dimensions = matrix.shape
    yield f"{rows} {dimensions}\n".encode()
    for start in range(0, rows, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        # Arrow prints the shortest text that reads back as the same 32-bit number.
        numbers = pa.array(matrix[block].ravel()).cast(pa.string())
        starts = np.arange(0, len(numbers) + 1, dimensions)
        joined = pc.binary_join(pa.ListArray.from_arrays(starts, numbers), " ")
        lines = zip(words[block], joined.to_pylist(), strict=True)
        yield "".join(f"{word} {line}\n" for word, line in lines).encode()
