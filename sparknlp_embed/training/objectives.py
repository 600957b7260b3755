"""The objectives: losses and gradients, as pure functions.

A segment is a run of consecutive words, and a chunk is a few segments from unrelated places. A
chunk's rows are gathered once, and one matrix product scores each of its words against each. Words
near each other in a segment are the true pairs, and the other segments' words are the negatives.
The gradients are written out, so the step needs no back end's autodiff.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from keras import ops
from numpy.typing import NDArray

from sparknlp_embed.training.plan import StepSettings

Tensor = Any  # of whichever back end Keras runs on

_POINTS = np.linspace(0.001, 1)
_LOG_SERIES = (
    np.polynomial.polynomial.polyfit(_POINTS, np.log1p(_POINTS) / _POINTS, 6).round(7).tolist()
)


class WordBatch(NamedTuple):
    words: Tensor  # (chunks, length)
    documents: Tensor  # (chunks, length)
    noise: Tensor  # (chunks, length): how much each word weighs as a negative; 1 on average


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
    inputs: Tensor, outputs: Tensor, batch: WordBatch, settings: StepSettings
) -> Gradients:
    """Each word predicts the words around it. `inputs` and `outputs` are the chunks' rows."""
    pairs = _pair_weights(batch.documents, settings)
    examples = _row_sums(pairs)
    slopes, losses = _contrast(_scores(inputs, outputs), pairs, examples, batch, settings)
    return Gradients(*_gradients(slopes, inputs, outputs), losses, examples)


def cbow(inputs: Tensor, outputs: Tensor, batch: WordBatch, settings: StepSettings) -> Gradients:
    """The weighted mean of the words around a word predicts it.

    The score of a mean is the mean of the scores, which are far fewer numbers than the vectors.
    """
    chunks, length = batch.words.shape
    segments = ops.reshape(batch.documents, (-1, settings.segment_length))
    pairs, shares, examples = _contexts(segments, settings)
    shares, examples = (ops.reshape(a, (chunks, length, 1)) for a in (shares, examples))

    def summed_around(values: Tensor) -> Tensor:
        by_segment = ops.reshape(values, (-1, settings.segment_length, length))
        return ops.reshape(ops.matmul(pairs, by_segment), (chunks, length, length))

    scores = summed_around(_scores(inputs, outputs)) * shares
    targets = examples * np.eye(length, dtype=np.float32)
    slopes, losses = _contrast(scores, targets, examples, batch, settings)
    return Gradients(*_gradients(summed_around(slopes * shares), inputs, outputs), losses, examples)


def skipgram_softmax(
    inputs: Tensor, table: Tensor, batch: WordBatch, settings: StepSettings
) -> Gradients:
    """Skip-gram with a full softmax over the output `table`, in place of negatives."""
    pairs = _pair_weights(batch.documents, settings)
    return _softmax(inputs, table, batch.words, lambda v: ops.matmul(pairs, v), _row_sums(pairs))


def cbow_softmax(
    inputs: Tensor, table: Tensor, batch: WordBatch, settings: StepSettings
) -> Gradients:
    pairs, shares, examples = _contexts(batch.documents, settings)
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


def _contexts(documents: Tensor, settings: StepSettings) -> tuple[Tensor, Tensor, Tensor]:
    """The symmetric pair weights, what scales each word's to sum to 1, and 1 if it has any."""
    pairs = _pair_weights(documents, settings)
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


def _pair_weights(documents: Tensor, settings: StepSettings) -> Tensor:
    """(chunks, length, length): the chance that word2vec's shrinking window holds each pair.

    In text, a cut between segments is more likely to part a distant pair, so such a pair weighs
    more. The segments of sessions overlap by half and part no pair, but one within a half is seen
    twice, and so weighs half.
    """
    window, segment, positions = (
        settings.window,
        settings.segment_length,
        np.arange(documents.shape[1]),
    )
    distances = np.abs(positions[:, None] - positions)
    is_pair = (distances > 0) & (distances <= window) & ~_are_apart(len(positions), segment)
    if settings.sessions:
        seen = np.where(_are_apart(len(positions), segment // 2), 1, 2)
    else:
        seen = np.maximum(segment - distances, 1) / (segment - 1)  # beside a pair of neighbours
    band = is_pair * (window + 1 - distances) / window / seen
    return ops.where(documents[:, :, None] == documents[:, None, :], band.astype(np.float32), 0.0)


def _are_apart(length: int, segment_length: int) -> NDArray[np.bool_]:
    """(length, length): whether two positions of a chunk are in different segments."""
    segments = np.arange(length) // segment_length
    return segments[:, None] != segments


def _scores(inputs: Tensor, outputs: Tensor) -> Tensor:
    return ops.einsum("cld,ckd->clk", inputs, outputs)


def _gradients(slopes: Tensor, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor]:
    """Those of `inputs` and `outputs`, given the slopes of their `_scores`."""
    return ops.matmul(slopes, outputs), ops.matmul(_transposed(slopes), inputs)


def _contrast(
    scores: Tensor, targets: Tensor, examples: Tensor, batch: WordBatch, settings: StepSettings
) -> tuple[Tensor, Tensor]:
    """The slopes of the `scores`, and each word's loss. `targets` are the true pairs' weights.

    The other segments together count as `settings.negatives` for each of the `examples`.
    """
    length = scores.shape[1]
    is_noise = _are_apart(length, settings.segment_length)
    share = settings.negatives / (length - settings.segment_length)
    is_itself = batch.words[:, :, None] == batch.words[:, None, :]
    noise = ops.where(is_itself, 0.0, examples * share * batch.noise[:, None, :])
    signs = np.where(is_noise, 1, -1).astype(np.float32)
    slopes, losses = _logistic(scores, ops.where(is_noise, noise, targets), signs)
    return slopes, _row_sums(losses)


def _logistic(scores: Tensor, weights: Tensor, signs: Tensor) -> tuple[Tensor, Tensor]:
    """The slopes and values of the weighted loss. A sign is -1 for a true pair, 1 for noise."""
    errors = signs * scores
    # One exponential that cannot overflow gives both the sigmoid and the softplus.
    small = ops.exp(-ops.abs(errors))
    slopes = weights * signs * ops.where(errors > 0, 1.0, small) / (1 + small)
    return slopes, weights * (ops.maximum(errors, 0.0) + _log_of_one_plus(small))


def _log_of_one_plus(values: Tensor) -> Tensor:
    """For values from 0 to 1, to five digits. A true logarithm would take 5% of a step."""
    result = 0.0
    for coefficient in reversed(_LOG_SERIES):
        result = (result + coefficient) * values
    return result


def _transposed(matrices: Tensor) -> Tensor:
    # On CPU, XLA would fold this into the product after it, which then runs on one slow thread.
    # It cannot see past bounds that differ from cell to cell, though no value comes near them.
    bounds = np.linspace(1e30, 2e30, matrices.shape[1] * matrices.shape[2], dtype=np.float32)
    return ops.minimum(ops.swapaxes(matrices, 1, 2), bounds.reshape(matrices.shape[2], -1))


def _row_sums(values: Tensor) -> Tensor:
    # On CPU, XLA fuses a sum with the logarithm before it into a kernel several times slower.
    return ops.matmul(values, np.ones((values.shape[2], 1), np.float32))
