"""Turning a trained model onto the last version, and writing it."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.versions import MATRIX, read_words, write_model
from sparknlp_embed.training.job_spec import VectorJobSpec
from sparknlp_embed.vectors.alignment import ANCHOR_WORDS, rotation_onto, shared_rows
from sparknlp_embed.vectors.neighbours import Matrix

_ROTATED_ROWS = 1 << 12


def finish(
    spec: VectorJobSpec,
    vocabulary: pa.Table,
    vectors: Matrix,
    state: Iterable[tuple[str, Matrix]],
    status: Status,
) -> None:
    """The state turns with the vectors, so that the next warm start begins where this ends."""
    status.non_finite_words = int(np.count_nonzero(~np.isfinite(vectors).all(axis=1)))
    status.untrained_words = int(np.count_nonzero(~vectors.any(axis=1)))
    if spec.anchor and not status.non_finite_words:
        words = read_words(spec.anchor)[:ANCHOR_WORDS]
        rows, anchor_rows = shared_rows(vocabulary["token"], words)
        if len(rows):
            anchor = (spec.anchor / MATRIX).read_array(ANCHOR_WORDS)
            rotation = rotation_onto(vectors[rows], anchor[anchor_rows])
            vectors = _rotated(vectors, rotation)
            state = ((name, _rotated(array, rotation)) for name, array in state)
    write_model(spec.result, vocabulary, vectors, state)


def _rotated(array: Matrix, rotation: Matrix) -> Matrix:
    """In place. GloVe's biases, in the last column, and AdaGrad's numbers have no direction."""
    if array.ndim == 2:
        for start in range(0, len(array), _ROTATED_ROWS):
            block = array[start : start + _ROTATED_ROWS, : len(rotation)]
            block[:] = block @ rotation
    return array
