"""Turning one set of vectors onto another, which changes no cosine within the set."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.vectors.neighbours import Matrix, unit_rows

ANCHOR_WORDS = 20_000  # the commonest have the steadiest vectors


def shared_rows(words: pa.ChunkedArray, others: pa.ChunkedArray) -> NDArray[np.int64]:
    """(2, shared): where each word that both lists have is in the first, and in the second."""
    places = pc.index_in(words, others).fill_null(-1).to_numpy()
    return np.stack([np.flatnonzero(places >= 0), places[places >= 0]])


def rotation_onto(source: Matrix, target: Matrix) -> Matrix:
    """The orthogonal matrix that takes the rows of `source` nearest to those of `target`."""
    left, _, right = np.linalg.svd((unit_rows(source).T @ unit_rows(target)).astype(np.float64))
    return (left @ right).astype(np.float32)
