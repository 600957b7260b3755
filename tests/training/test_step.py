"""The step against TensorFlow's autodiff of a loss that is written out pair by pair."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from sparknlp_embed.training.batches import StepBlock
from sparknlp_embed.training.model import OUTPUT_RATE, make_model
from sparknlp_embed.training.optimizer import Table, apply_gradients
from sparknlp_embed.training.xla import compile_block, variables_of

WORDS, DIMENSIONS, WINDOW, NEGATIVES, SEGMENT, RATE = 6, 5, 3, 4, 6, 0.5
SETTINGS = {"window": WINDOW, "negatives": NEGATIVES, "dimensions": DIMENSIONS, "words": WORDS}
SETTINGS |= {
    "segment_length": SEGMENT,
    "seed": 0,
    "gpu": False,
    "step_cap": None,
    "sessions": False,
}
generator = np.random.default_rng(0)
# So few words that rows repeat, and negatives hit the words themselves.
words = generator.integers(WORDS, size=(2, 2 * SEGMENT), dtype=np.int32)
documents = np.int32([[0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3], [4] * 10 + [-1, -2]])
noise_weights = generator.random(words.shape, np.float32) + 0.5


def contexts():
    """Each word, its weighted neighbours, and its weighted negatives."""
    for chunk, position in np.ndindex(words.shape):
        pairs, noise = [], []
        for other, word in enumerate(words[chunk]):
            distance = abs(other - position)
            if other // SEGMENT != position // SEGMENT:
                noise.append((word, noise_weights[chunk, other]))
            elif 0 < distance <= WINDOW and documents[chunk, other] == documents[chunk, position]:
                # The placings of the cuts that leave such a pair together, and neighbours.
                together = [
                    sum(start + d < SEGMENT for start in range(SEGMENT)) for d in (distance, 1)
                ]
                pairs.append((word, (WINDOW + 1 - distance) / WINDOW * together[1] / together[0]))
        if pairs:
            yield words[chunk, position], pairs, noise


def negative_loss(predictor, target, word, noise, outputs):
    loss = -tf.math.log_sigmoid(tf.tensordot(predictor, outputs[target], 1))
    for negative, weight in noise:
        score = tf.tensordot(predictor, outputs[negative], 1)
        if negative != word:
            loss -= tf.math.log_sigmoid(-score) * weight * NEGATIVES / len(noise)
    return loss


def softmax_loss(predictor, target, word, noise, outputs):
    return -tf.nn.log_softmax(tf.linalg.matvec(outputs, predictor))[target]


def skipgram_loss(example_loss, inputs, outputs):
    terms = [
        (weight * example_loss(inputs[word], other, word, noise, outputs), weight)
        for word, pairs, noise in contexts()
        for other, weight in pairs
    ]
    return sum(loss for loss, _ in terms), sum(weight for _, weight in terms)


def cbow_loss(example_loss, inputs, outputs):
    terms = []
    for word, pairs, noise in contexts():
        mean = sum(inputs[other] * weight for other, weight in pairs) / sum(w for _, w in pairs)
        terms.append(example_loss(mean, word, word, noise, outputs))
    return sum(terms), len(terms)


def check_step(loss_of, batch, rates, spread, **settings):
    model = make_model(SimpleNamespace(**SETTINGS, **settings))
    shape = len(rates), *model.tables[0].vectors.shape
    start = np.random.default_rng(1).normal(0, spread, shape).astype(np.float32)
    # With AdaGrad's numbers far above any gradient, its step is a plain one of rate / 1e6.
    for table, vectors in zip(model.tables, start, strict=True):
        table.vectors.assign(vectors)
        table.squares.assign(np.full(len(vectors), 1e12, np.float32))
    tables = list(map(tf.constant, start))
    with tf.GradientTape() as tape:
        tape.watch(tables)
        loss, examples = loss_of(*tables)
    gradients = tape.gradient(loss, tables)

    # The block has room for two steps, and only the first may run.
    arrays = tuple(np.stack([array, array]) for array in batch)
    sums = compile_block(model)(
        variables_of(model), StepBlock(1, arrays, np.full(2, rates[0] * 1e6, np.float32), (0, 0), 1)
    )

    np.testing.assert_allclose(sums[:2], [loss, examples], rtol=1e-5)
    for table, before, gradient, rate in zip(model.tables, start, gradients, rates, strict=True):
        moved = (before - table.vectors.numpy()) / rate
        np.testing.assert_allclose(
            moved, tf.convert_to_tensor(gradient), rtol=1e-4, atol=1e-4 * spread
        )


@pytest.mark.parametrize("spread", [0.5, 10], ids=["ordinary", "saturated"])
@pytest.mark.parametrize("example_loss", [negative_loss, softmax_loss])
@pytest.mark.parametrize(("method", "loss_of"), [("skipgram", skipgram_loss), ("cbow", cbow_loss)])
def test_the_compiled_update_is_the_gradient_of_the_loss(method, loss_of, example_loss, spread):
    batch, rates = (words, documents, noise_weights), (RATE, RATE * OUTPUT_RATE)
    softmax = example_loss is softmax_loss
    check_step(partial(loss_of, example_loss), batch, rates, spread, method=method, softmax=softmax)


def test_a_block_trains_as_its_steps_would_one_by_one():
    plan = SimpleNamespace(**SETTINGS, method="skipgram", softmax=False)
    model, rates = make_model(plan), np.float32([0.5, 0.2, 0.9])
    batches = [((words + n) % WORDS, documents, noise_weights + n) for n in range(3)]
    tables = tuple(
        Table(*map(tf.constant, (t.vectors.numpy(), t.squares.numpy()))) for t in model.tables
    )
    for batch, rate in zip(batches, rates, strict=True):
        tables, _ = model.step(tables, list(map(tf.constant, batch)), rate)

    compile_block(model)(
        variables_of(model),
        StepBlock(3, tuple(map(np.stack, zip(*batches, strict=True))), rates, (0, 0), 1),
    )

    for table, expected in zip(model.tables, tables, strict=True):
        np.testing.assert_allclose(table.vectors.numpy(), expected.vectors, atol=1e-5)


def test_the_compiled_glove_update_is_the_gradient_of_its_loss():
    rows = words[:, :1]  # so each row meets itself, too
    logarithms, weights = np.random.default_rng(2).random((2, *words.shape), np.float32)

    def loss_of(table):
        loss = 0
        for chunk, place in np.ndindex(words.shape):
            row, column = table[rows[chunk, 0]], table[words[chunk, place]]
            fitted = tf.tensordot(row[:-1], column[:-1], 1) + row[-1] + column[-1]
            loss += weights[chunk, place] * (fitted - logarithms[chunk, place]) ** 2 / 2
        return loss, weights.sum()

    check_step(
        loss_of, (rows, words, logarithms, weights), [RATE], 0.5, method="glove", softmax=False
    )


def test_the_cap_holds_a_rows_summed_step():
    table = Table(tf.zeros((2000, 2)), tf.fill([2000], 1e12))
    rows, gradients = tf.constant([0] * 10 + [1, 1999]), tf.ones((12, 2))
    vectors, _ = apply_gradients(table, rows, gradients, 0.1e6, cap=0.25)
    np.testing.assert_allclose(vectors.numpy()[[0, 1, 1999, 2], 0], [-0.25, -0.1, -0.1, 0], 1e-5)


def test_every_gradient_of_a_repeated_row_counts():
    table = Table(tf.zeros((3, 2)), tf.ones(3))
    gradients = tf.constant([[2.0, 2.0], [1.0, -1.0], [2.0, 2.0]])
    vectors, squares = apply_gradients(table, tf.constant([0, 2, 0]), gradients, 0.75)
    np.testing.assert_allclose(squares, [1 + 4 + 4, 1, 1 + 1])
    np.testing.assert_allclose(vectors, [[-1, -1], [0, 0], [-(0.28125**0.5), 0.28125**0.5]], 1e-5)
