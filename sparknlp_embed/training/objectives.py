"""The objectives: losses and gradients, as pure functions.

A chunk is a run of consecutive words. Its rows are gathered once, and all its pairs are scored by
one matrix product. The gradients are written out, so the step needs no back end's autodiff.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from keras import ops

Tensor = Any  # of whichever back end Keras runs on


class WordBatch(NamedTuple):
    words: Tensor  # (chunks, length)
    documents: Tensor  # (chunks, length)
    negatives: Tensor  # (chunks, shared)


class Cells(NamedTuple):
    rows: Tensor  # (chunks, 1)
    columns: Tensor  # (chunks, length)
    logarithms: Tensor  # (chunks, length): of the co-occurrences
    weights: Tensor  # (chunks, length)


class Gradients(NamedTuple):
    inputs: Tensor  # shaped as the objective's first argument
    outputs: Tensor  # and as its second
    losses: Tensor  # (chunks, length, 1): each word's part of the loss
    examples: Tensor  # (chunks, length, 1): the positive examples that this loss is spread over


def skipgram(
    inputs: Tensor, outputs: Tensor, batch: WordBatch, window: int, negatives: int
) -> Gradients:
    """Each word predicts the words around it. `outputs` has a chunk's words, then its negatives."""
    pairs = _pair_weights(batch.documents, window)
    examples = _row_sums(pairs)
    weights = ops.concatenate([pairs, _noise_weights(batch, examples, negatives)], axis=2)
    signs = np.repeat(np.array([-1, 1], np.float32), [pairs.shape[1], batch.negatives.shape[1]])
    return Gradients(*_contrast(inputs, outputs, weights, signs), examples)


def cbow(
    inputs: Tensor, outputs: Tensor, batch: WordBatch, window: int, negatives: int
) -> Gradients:
    """The weighted mean of the words around a word predicts it."""
    pairs, shares, examples = _contexts(batch.documents, window)
    means = ops.matmul(pairs, inputs) * shares
    targets, noise = ops.split(outputs, [pairs.shape[1]], axis=1)
    slopes, losses = _logistic(_row_sums(means * targets), examples, -1.0)
    weights = _noise_weights(batch, examples, negatives)
    mean_gradients, noise_gradients, noise_losses = _contrast(means, noise, weights, 1.0)
    return Gradients(
        inputs=ops.matmul(pairs, (mean_gradients + slopes * targets) * shares),
        outputs=ops.concatenate([slopes * means, noise_gradients], axis=1),
        losses=losses + noise_losses,
        examples=examples,
    )


def skipgram_softmax(inputs: Tensor, table: Tensor, batch: WordBatch, window: int) -> Gradients:
    """Skip-gram with a full softmax over the output `table`, in place of negatives."""
    pairs = _pair_weights(batch.documents, window)
    return _softmax(inputs, table, batch.words, lambda v: ops.matmul(pairs, v), _row_sums(pairs))


def cbow_softmax(inputs: Tensor, table: Tensor, batch: WordBatch, window: int) -> Gradients:
    pairs, shares, examples = _contexts(batch.documents, window)
    means = ops.matmul(pairs, inputs) * shares
    gradients = _softmax(means, table, batch.words, lambda v: examples * v, examples)
    return gradients._replace(inputs=ops.matmul(pairs, gradients.inputs * shares))


def glove(rows: Tensor, columns: Tensor, cells: Cells) -> Gradients:
    """Weighted least squares: a pair's dot product plus both biases fits its logarithm.

    `rows` is (chunks, 1, dimensions + 1) and `columns` (chunks, length, dimensions + 1), bias last.
    """
    is_bias = np.arange(rows.shape[2]) == rows.shape[2] - 1
    factors = ops.where(is_bias, 1.0, rows)  # so that one product also adds the column's bias
    scores = ops.einsum("cld,cd->cl", columns, factors[:, 0]) + rows[:, :, -1]
    errors = scores - cells.logarithms
    slopes = cells.weights * errors
    pulls = ops.einsum("cl,cld->cd", slopes, columns)
    return Gradients(
        inputs=ops.where(is_bias, ops.sum(slopes, axis=1, keepdims=True), pulls)[:, None],
        outputs=slopes[:, :, None] * factors,
        losses=(slopes * errors / 2)[:, :, None],
        examples=cells.weights[:, :, None],
    )


WITH_NEGATIVES = {"skipgram": skipgram, "cbow": cbow}
WITH_SOFTMAX = {"skipgram": skipgram_softmax, "cbow": cbow_softmax}


def _contexts(documents: Tensor, window: int) -> tuple[Tensor, Tensor, Tensor]:
    """The symmetric pair weights, what scales each word's to sum to 1, and 1 if it has any."""
    pairs = _pair_weights(documents, window)
    totals = _row_sums(pairs)
    return pairs, 1 / ops.maximum(totals, 1e-9), ops.cast(totals > 0, "float32")


def _softmax(
    predictors: Tensor,
    table: Tensor,
    words: Tensor,
    paired: Callable[[Tensor], Tensor],
    examples: Tensor,
) -> Gradients:
    """`paired` sums vectors over the positions that each position predicts, and is symmetric."""
    scores = ops.einsum("cld,wd->clw", predictors, table)
    highest = ops.max(scores, axis=2, keepdims=True)
    odds = ops.exp(scores - highest)
    totals = _row_sums(odds)
    scales, wanted = examples / totals, paired(ops.take(table, words, axis=0))
    pushes = ops.einsum("clw,cld->wd", odds, predictors * scales)
    pulls = ops.reshape(paired(predictors), (-1, table.shape[1]))
    return Gradients(
        inputs=ops.matmul(odds, table) * scales - wanted,
        outputs=ops.scatter_update(pushes, ops.reshape(words, (-1, 1)), -pulls, reduction="add"),
        losses=examples * (highest + ops.log(totals)) - _row_sums(predictors * wanted),
        examples=examples,
    )


def _pair_weights(documents: Tensor, window: int) -> Tensor:
    """(chunks, length, length): the chance that word2vec's shrinking window holds each pair."""
    positions = np.arange(documents.shape[1])
    distances = np.abs(positions[:, None] - positions)
    band = np.maximum(window + 1 - distances, 0) * (distances > 0) / window
    return ops.where(documents[:, :, None] == documents[:, None, :], band.astype(np.float32), 0.0)


def _noise_weights(batch: WordBatch, examples: Tensor, negatives: int) -> Tensor:
    """(chunks, length, shared): weights that make shared negatives count as `negatives` each."""
    is_itself = batch.words[:, :, None] == batch.negatives[:, None, :]
    return ops.where(is_itself, 0.0, examples * (negatives / batch.negatives.shape[1]))


def _contrast(
    predictors: Tensor, outputs: Tensor, weights: Tensor, signs: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Score every predictor against every output. Gives the gradients of both, and the losses."""
    slopes, losses = _logistic(ops.einsum("cld,ckd->clk", predictors, outputs), weights, signs)
    output_gradients = ops.matmul(_transposed(slopes), predictors)
    return ops.matmul(slopes, outputs), output_gradients, _row_sums(losses)


def _logistic(scores: Tensor, weights: Tensor, signs: Tensor) -> tuple[Tensor, Tensor]:
    """The slopes and values of the weighted loss. A sign is -1 for a true pair, 1 for noise."""
    errors = signs * scores
    # One exponential that cannot overflow gives both the sigmoid and the softplus.
    small = ops.exp(-ops.abs(errors))
    slopes = weights * signs * ops.where(errors > 0, 1.0, small) / (1 + small)
    return slopes, weights * (ops.maximum(errors, 0.0) + ops.log(1 + small))


def _transposed(matrices: Tensor) -> Tensor:
    # On CPU, XLA would fold this into the product after it, which then runs on one slow thread.
    # It cannot see past bounds that differ from cell to cell, though no value comes near them.
    bounds = np.linspace(1e30, 2e30, matrices.shape[1] * matrices.shape[2], dtype=np.float32)
    return ops.minimum(ops.swapaxes(matrices, 1, 2), bounds.reshape(matrices.shape[2], -1))


def _row_sums(values: Tensor) -> Tensor:
    # On CPU, XLA fuses a sum with the logarithm before it into a kernel several times slower.
    return ops.matmul(values, np.ones((values.shape[2], 1), np.float32))
