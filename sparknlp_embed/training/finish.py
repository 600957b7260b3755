"""From a trained model to a version's files: add subwords, turn it onto the last, and write it."""

import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.versions import (
    GATE_MATRIX,
    GATE_WORDS,
    MATRIX,
    read_words,
    write_model,
)
from sparknlp_embed.threads import in_threads
from sparknlp_embed.training.job_spec import VectorJobSpec
from sparknlp_embed.vectors.alignment import ANCHOR_WORDS, rotation_onto, shared_rows
from sparknlp_embed.vectors.neighbours import Matrix
from sparknlp_embed.vectors.subwords import Subwords

_BLOCK_ROWS = 1 << 12


def finish(
    spec: VectorJobSpec,
    vocabulary: pa.Table,
    vectors: Matrix,
    state: Iterable[tuple[str, Matrix]],
    status: Status,
    for_the_gate: Matrix | None = None,
) -> None:
    """The state turns with the vectors, so that the next warm start begins where this ends.

    `for_the_gate` are the commonest words' vectors that predict text best, if not `vectors`.
    """
    plan, subwords = spec.plan, None
    status.non_finite_words = int(np.count_nonzero(~np.isfinite(vectors).all(axis=1)))
    is_finite, start = not status.non_finite_words, time.perf_counter()
    if is_finite and (for_the_gate is not None or plan.buckets):
        gated = vectors[:GATE_WORDS] if for_the_gate is None else for_the_gate
        (spec.result / GATE_MATRIX).write_array(gated)
        if not plan.is_pretrained:
            _centre(vectors)
    if is_finite and plan.buckets:
        from sparknlp_embed.training.subword_fit import add_subwords

        words, counts = vocabulary["token"].to_pylist(), vocabulary["count"].to_numpy()
        subwords = add_subwords(
            words, counts, vectors, plan.buckets, plan.cores, not plan.is_pretrained
        )
    fitting_seconds = time.perf_counter() - start
    status.untrained_words = int(np.count_nonzero(~vectors.any(axis=1)))
    rotation = _rotation(spec, vocabulary, vectors) if is_finite else None
    if subwords:
        start = time.perf_counter()
        _as_stored(subwords, rotation).write(spec.result)
        status.subword_seconds = fitting_seconds + time.perf_counter() - start
    state = ((name, _rotated(array, rotation)) for name, array in state)
    write_model(spec.result, vocabulary, _rotated(vectors, rotation), state)


def _centre(vectors: Matrix) -> None:
    """Take away what all trained words have in common, which would add to every cosine."""
    is_trained = vectors.any(axis=1)
    if (words := np.count_nonzero(is_trained)) > 1:
        mean = (vectors.sum(axis=0, dtype=np.float64) / words).astype(np.float32)
        np.subtract(vectors, mean, out=vectors, where=is_trained[:, None])


def _rotation(spec: VectorJobSpec, vocabulary: pa.Table, vectors: Matrix) -> Matrix | None:
    """The one onto the anchor, if there is an anchor and it has some of the words."""
    if not spec.anchor:
        return None
    rows, anchor_rows = shared_rows(vocabulary["token"], read_words(spec.anchor)[:ANCHOR_WORDS])
    anchor = (spec.anchor / MATRIX).read_array(ANCHOR_WORDS)
    return rotation_onto(vectors[rows], anchor[anchor_rows]) if len(rows) else None


def _rotated(array: Matrix, rotation: Matrix | None) -> Matrix:
    """In place. GloVe's biases, in the last column, and AdaGrad's numbers have no direction."""
    if rotation is not None and array.ndim == 2:
        for start in range(0, len(array), _BLOCK_ROWS):
            block = array[start : start + _BLOCK_ROWS, : len(rotation)]
            block[:] = block @ rotation
    return array


def _as_stored(subwords: Subwords, rotation: Matrix | None) -> Subwords:
    """Turned, and in 16 bits: a mean of many rows needs no more."""
    table = _rotated(subwords.table, rotation)
    halves = np.empty(table.shape, np.float16)
    blocks = (slice(start, start + _BLOCK_ROWS) for start in range(0, len(table), _BLOCK_ROWS))
    in_threads(lambda block: np.copyto(halves[block], table[block]), blocks)
    return replace(subwords, table=halves)
