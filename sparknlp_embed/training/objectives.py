"""Skip-gram and CBOW with negative sampling: losses and gradients, as pure functions.

A chunk is a run of consecutive words. Its rows are gathered once, and all its pairs are scored by
one matrix product. The gradients are written out, so the step needs no back end's autodiff.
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
    losses: Tensor  # (chunks, length, 1): each word's part of the loss
    examples: Tensor  # (chunks, length, 1): the positive examples that this loss is spread over


def skipgram(
    inputs: Tensor, outputs: Tensor, batch: Batch, window: int, negatives: int
) -> Gradients:
    """Each word predicts the words around it."""
    pairs = _pair_weights(batch.documents, window)
    examples = _row_sums(pairs)
    weights = ops.concatenate([pairs, _noise_weights(batch, examples, negatives)], axis=2)
    signs = np.repeat(np.array([-1, 1], np.float32), [pairs.shape[1], batch.negatives.shape[1]])
    return Gradients(*_contrast(inputs, outputs, weights, signs), examples)


def cbow(inputs: Tensor, outputs: Tensor, batch: Batch, window: int, negatives: int) -> Gradients:
    """The weighted mean of the words around a word predicts it."""
    pairs = _pair_weights(batch.documents, window)
    totals = _row_sums(pairs)
    shares = 1 / ops.maximum(totals, 1e-9)
    examples = ops.cast(totals > 0, "float32")
    means = ops.matmul(pairs, inputs) * shares
    targets, noise = ops.split(outputs, [pairs.shape[1]], axis=1)
    slopes, losses = _logistic(_row_sums(means * targets), examples, -1.0)
    weights = _noise_weights(batch, examples, negatives)
    mean_gradients, noise_gradients, noise_losses = _contrast(means, noise, weights, 1.0)
    return Gradients(
        inputs=ops.matmul(
            pairs, (mean_gradients + slopes * targets) * shares
        ),  # pairs is symmetric
        outputs=ops.concatenate([slopes * means, noise_gradients], axis=1),
        losses=losses + noise_losses,
        examples=examples,
    )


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


def _noise_weights(batch: Batch, examples: Tensor, negatives: int) -> Tensor:
    """(chunks, length, shared): together as much as `negatives` of each example's own would be."""
    is_itself = batch.words[:, :, None] == batch.negatives[:, None, :]
    return ops.where(is_itself, 0.0, examples * (negatives / batch.negatives.shape[1]))


def _contrast(
    predictors: Tensor, outputs: Tensor, weights: Tensor, signs: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Score every predictor against every output. Gives the gradients of both, and the losses."""
    slopes, losses = _logistic(ops.einsum("cld,ckd->clk", predictors, outputs), weights, signs)
    output_gradients = ops.einsum("clk,cld->ckd", slopes, predictors)
    return ops.matmul(slopes, outputs), output_gradients, _row_sums(losses)


def _logistic(scores: Tensor, weights: Tensor, signs: Tensor) -> tuple[Tensor, Tensor]:
    """The slopes and values of the weighted loss. A sign is -1 for a true pair, 1 for noise."""
    errors = signs * scores
    # One exponential that cannot overflow gives both the sigmoid and the softplus.
    small = ops.exp(-ops.abs(errors))
    slopes = weights * signs * ops.where(errors > 0, 1.0, small) / (1 + small)
    return slopes, weights * (ops.maximum(errors, 0.0) + ops.log(1 + small))


def _row_sums(values: Tensor) -> Tensor:
    # On CPU, XLA fuses a sum with the logarithm before it into a kernel several times slower.
    return ops.matmul(values, np.ones((values.shape[2], 1), np.float32))
