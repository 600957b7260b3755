"""Skip-gram and CBOW with negative sampling: losses and gradients, as pure functions.

A chunk is a run of consecutive words. Its rows are gathered once, and all its pairs are scored by
one matrix product. The gradients are written out because autodiff's are several times slower.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from keras import ops

Tensor = Any  # of whichever back end Keras runs on


class Batch(NamedTuple):
    words: Tensor  # (chunks, length)
    documents: Tensor  # (chunks, length)
    negatives: Tensor  # (chunks, shared)


class Gradients(NamedTuple):
    inputs: Tensor  # (chunks, length, dimensions)
    outputs: Tensor  # (chunks, length + shared, dimensions): the words, then the negatives
    losses: Tensor  # (chunks, length): each word's part of the loss
    examples: Tensor  # (chunks, length): the positive examples that this loss is spread over


def skipgram(
    inputs: Tensor, outputs: Tensor, batch: Batch, window: int, negatives: int
) -> Gradients:
    """Each word predicts the words around it."""
    pairs = _pair_weights(batch.documents, window)
    return _contrast(inputs, outputs, batch, pairs, _row_sums(pairs), negatives)


def cbow(inputs: Tensor, outputs: Tensor, batch: Batch, window: int, negatives: int) -> Gradients:
    """The weighted mean of the words around a word predicts it."""
    pairs = _pair_weights(batch.documents, window)
    totals = _row_sums(pairs)
    averaging = pairs / ops.maximum(totals, 1e-9)
    has_context = ops.cast(totals > 0, "float32")
    itself = has_context * np.eye(pairs.shape[1], dtype=np.float32)
    found = _contrast(ops.matmul(averaging, inputs), outputs, batch, itself, has_context, negatives)
    return found._replace(inputs=ops.einsum("clk,cld->ckd", averaging, found.inputs))


OBJECTIVES: dict[str, Callable[[Tensor, Tensor, Batch, int, int], Gradients]] = {
    "skipgram": skipgram,
    "cbow": cbow,
}


def _pair_weights(documents: Tensor, window: int) -> Tensor:
    """(chunks, length, length): the chance that word2vec's shrinking window holds each pair."""
    positions = np.arange(documents.shape[1])
    distances = np.abs(positions[:, None] - positions)
    band = np.maximum(window + 1 - distances, 0) * (distances > 0) / window
    return ops.where(documents[:, :, None] == documents[:, None, :], band.astype(np.float32), 0.0)


def _contrast(
    predictors: Tensor,
    outputs: Tensor,
    batch: Batch,
    positives: Tensor,
    examples: Tensor,
    negatives: int,
) -> Gradients:
    """Weighted logistic loss of each predictor against the chunk's words and its negatives."""
    length, shared = batch.words.shape[1], batch.negatives.shape[1]
    # The shared negatives together weigh as much as `negatives` of each example's own would.
    is_itself = batch.words[:, :, None] == batch.negatives[:, None, :]
    noise = ops.where(is_itself, 0.0, examples * (negatives / shared))
    weights = ops.concatenate([positives, noise], axis=2)  # (chunks, length, length + shared)
    signs = np.repeat(np.array([-1, 1], np.float32), [length, shared])

    errors = signs * ops.einsum("cld,ckd->clk", predictors, outputs)  # above 0 where wrong
    # One exponential that cannot overflow gives both the sigmoid and the softplus.
    small = ops.exp(-ops.abs(errors))
    slopes = weights * signs * ops.where(errors > 0, 1.0, small) / (1 + small)
    losses = weights * (ops.maximum(errors, 0.0) + ops.log(1 + small))
    return Gradients(
        inputs=ops.matmul(slopes, outputs),
        outputs=ops.einsum("clk,cld->ckd", slopes, predictors),
        losses=_row_sums(losses)[:, :, 0],
        examples=examples[:, :, 0],
    )


def _row_sums(values: Tensor) -> Tensor:
    return ops.sum(values, axis=2, keepdims=True)
