"""The step against TensorFlow's autodiff of a loss that is written out pair by pair."""

from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from sparknlp_embed.training.batches import Block
from sparknlp_embed.training.loop import compile_block
from sparknlp_embed.training.model import OUTPUT_RATE, WordModel
from sparknlp_embed.training.optimizer import Table, apply_gradients

WORDS, DIMENSIONS, WINDOW, NEGATIVES, RATE = 6, 5, 3, 4, 0.5
generator = np.random.default_rng(0)
# So few words that rows repeat, and negatives hit the words themselves.
words = generator.integers(WORDS, size=(2, 8), dtype=np.int32)
documents = np.array([[0, 0, 0, 0, 0, 1, 1, 2], [3, 3, 3, 3, 3, 3, -1, -2]], np.int32)
negatives = generator.integers(WORDS, size=(2, 3), dtype=np.int32)


def contexts():
    for chunk, position in np.ndindex(words.shape):
        around = {
            words_at: (WINDOW + 1 - abs(words_at - position)) / WINDOW
            for words_at in range(words.shape[1])
            if 0 < abs(words_at - position) <= WINDOW
            and documents[chunk, words_at] == documents[chunk, position]
        }
        pairs = [(words[chunk, other], weight) for other, weight in around.items()]
        if pairs:
            yield words[chunk, position], pairs, negatives[chunk]


def example_loss(predictor, target, word, noise, outputs):
    loss = -tf.math.log_sigmoid(tf.tensordot(predictor, outputs[target], 1))
    for negative in noise[noise != word]:
        score = tf.tensordot(predictor, outputs[negative], 1)
        loss -= tf.math.log_sigmoid(-score) * NEGATIVES / len(noise)
    return loss


def skipgram_loss(inputs, outputs):
    terms = [
        (weight * example_loss(inputs[word], other, word, noise, outputs), weight)
        for word, pairs, noise in contexts()
        for other, weight in pairs
    ]
    return sum(loss for loss, _ in terms), sum(weight for _, weight in terms)


def cbow_loss(inputs, outputs):
    terms = []
    for word, pairs, noise in contexts():
        mean = sum(inputs[other] * weight for other, weight in pairs) / sum(w for _, w in pairs)
        terms.append(example_loss(mean, word, word, noise, outputs))
    return sum(terms), len(terms)


@pytest.mark.parametrize("spread", [0.5, 10], ids=["ordinary", "saturated"])
@pytest.mark.parametrize(("method", "loss_of"), [("skipgram", skipgram_loss), ("cbow", cbow_loss)])
def test_the_compiled_update_is_the_gradient_of_the_loss(method, loss_of, spread):
    plan = SimpleNamespace(
        method=method, window=WINDOW, negatives=NEGATIVES, dimensions=DIMENSIONS, seed=0
    )
    model = WordModel(WORDS, plan)
    start = np.random.default_rng(1).normal(0, spread, (2, WORDS, DIMENSIONS)).astype(np.float32)
    # With AdaGrad's numbers far above any gradient, its step is a plain one of rate / 1e6.
    for table, vectors in zip(model.tables, start, strict=True):
        table.vectors.assign(vectors)
        table.squares.assign(np.full(WORDS, 1e12, np.float32))
    inputs, outputs = tf.constant(start[0]), tf.constant(start[1])
    with tf.GradientTape() as tape:
        tape.watch([inputs, outputs])
        loss, examples = loss_of(inputs, outputs)
    gradients = tape.gradient(loss, [inputs, outputs])

    # The block has room for two steps, and only the first may run.
    arrays = [np.stack([array, array]) for array in (words, documents, negatives)]
    sums = compile_block(model)(Block(1, *arrays, np.full(2, RATE * 1e6, np.float32), 1.0))

    np.testing.assert_allclose(sums, [loss, examples], rtol=1e-5)
    rates = (RATE, RATE * OUTPUT_RATE)
    for table, before, gradient, rate in zip(model.tables, start, gradients, rates, strict=True):
        moved = (before - table.vectors.numpy()) / rate
        np.testing.assert_allclose(moved, gradient.numpy(), rtol=1e-4, atol=1e-4 * spread)


def test_every_gradient_of_a_repeated_row_counts():
    table = Table(tf.zeros((3, 2)), tf.ones(3))
    gradients = tf.constant([[2.0, 2.0], [1.0, -1.0], [2.0, 2.0]])
    vectors, squares = apply_gradients(table, tf.constant([0, 2, 0]), gradients, 0.75)
    np.testing.assert_allclose(squares, [1 + 4 + 4, 1, 1 + 1])
    np.testing.assert_allclose(vectors, [[-1, -1], [0, 0], [-(0.28125**0.5), 0.28125**0.5]], 1e-5)
