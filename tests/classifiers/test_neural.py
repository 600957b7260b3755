"""The networks and their loop, in this process."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import keras
import numpy as np
import pyarrow as pa
import pytest

from sparknlp_embed import Tokenizer
from sparknlp_embed.classifiers.calibration import Task
from sparknlp_embed.classifiers.neural.feed import batches
from sparknlp_embed.classifiers.neural.fitting import Trainer
from sparknlp_embed.classifiers.neural.model import NeuralModel
from sparknlp_embed.classifiers.neural.networks import build_network, start_from_vectors
from sparknlp_embed.classifiers.neural.plan import plan_network
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.training.plan import Units


def plan_for(model, width=None, **settings):
    keras.utils.set_random_seed(0)
    task = partial(Task, (0.5, 0.5), False, True)
    examples = SimpleNamespace(labels="ab", mean_length=3, count=lambda level: 64, task=task)
    chosen = ClassifierSettings(**{"model": model, "length": 6} | settings)
    return plan_network(chosen, examples, Resources(1, 1), 0, width)


def units_of(file, ids, classes, group=16):
    ids = pa.array(ids, pa.list_(pa.int32()))
    labels, weights = [[number] for number in classes], np.ones(len(ids), np.float32)
    Location.parse(file).write_table(
        pa.table({"ids": ids, "labels": labels, "weight": weights}), group
    )
    return Units.of({str(file): [len(ids[n : n + group]) for n in range(0, len(ids), group)]})


def fit(network, plan, training, validation):
    spec, reporter = (
        SimpleNamespace(plan=plan, training=training, validation=validation),
        Reporter(),
    )
    return Trainer(network, spec, 0, lambda sums: sums, reporter).fit()[0], reporter.status.figures


def logits_of(network, texts):
    model = NeuralModel(network, WordIndex(pa.chunked_array([["a", "b"]])), 6)
    return model.logits(Tokenizer().encode(texts))


@pytest.mark.parametrize("model", ["pooled", "flatten", "bilstm"])
def test_padding_changes_nothing_and_only_the_last_words_count(model):
    network = build_network(plan_for(model), 2)
    alone = logits_of(network, ["a b"])[0]
    embedding = network.get_layer("embedding").embeddings
    embedding.assign(embedding + np.float32([[9], [0], [0], [0]]))
    short, full, longer, empty = logits_of(network, ["a b", "a b " * 3, "b b " + "a b " * 3, ""])
    assert short == pytest.approx(alone, abs=1e-6) and longer == pytest.approx(full, abs=1e-6)
    assert np.isfinite(empty).all()


@pytest.mark.parametrize(("model", "fine_tune"), [("bilstm", False), ("flatten", True)])
def test_a_network_learns_and_changes_its_vectors_only_if_told_to(tmp_path, model, fine_tune):
    plan, vectors = (
        plan_for(model, 2, embeddings="x", fine_tune=fine_tune, epochs=3, learning_rate=0.02),
        np.eye(2),
    )
    start_from_vectors(network := build_network(plan, 2), vectors)
    rows = units_of(tmp_path / "rows", [[2, 3], [3, 2]] * 32, [0, 1] * 32)
    fit(network, plan, rows, rows)
    assert logits_of(network, ["a b", "b a"]).argmax(axis=1).tolist() == [0, 1]
    assert np.array_equal(network.get_layer("embedding").get_weights()[0][2:], vectors) != fine_tune


def test_training_stops_early_and_the_best_weights_come_back(tmp_path):
    network = build_network(plan := plan_for("pooled"), 2)
    training = units_of(tmp_path / "training", [[2], [3]] * 32, [0, 1] * 32)
    best, epochs = fit(network, plan, training, units_of(tmp_path / "opposite", [[2], [3]], [1, 0]))
    assert (best, len(epochs)) == (1, 3)
    losses = keras.losses.sparse_categorical_crossentropy(
        np.array([1, 0]), logits_of(network, ["a", "b"]), True
    )
    assert np.mean(losses) == pytest.approx(epochs[0]["validation_loss"], abs=1e-5)
    assert epochs[2]["validation_loss"] > epochs[0]["validation_loss"] + 0.01
    with pytest.raises(EmbedError, match="diverged"):
        fit(network, replace(plan, learning_rate=1e30), training, training)


@pytest.mark.parametrize("rows", [2, 70, 1000])
def test_three_workers_stream_every_row_once_and_mixed(tmp_path, rows):
    units = units_of(tmp_path / "rows", [[2] * (n % 7) for n in range(rows)], range(rows))
    plan = replace(plan_for("pooled"), workers=3, classes=rows)
    fed = [
        b.truth[b.weights > 0].argmax(axis=1)
        for rank in range(3)
        for b in batches(units, plan, rank, 1)
    ]
    assert sorted(np.concatenate(fed)) == list(range(rows))
    assert rows < 1000 or np.mean([np.ptp(batch) for batch in fed]) > 500
