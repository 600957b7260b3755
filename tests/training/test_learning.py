import math
from dataclasses import replace

import numpy as np
import pytest

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.training.agreement import agreed_changes, contribution
from sparknlp_embed.training.loop import Alone, fit
from sparknlp_embed.training.model import WordModel
from tests.corpora import cluster_purity, clustered_lines


def learn(plan, vocabulary):
    model = WordModel(len(vocabulary), plan)
    losses = fit(model, plan, vocabulary, Alone(), lambda *_: None)
    return model(np.arange(len(vocabulary))).numpy(), losses


@pytest.mark.parametrize("method", ["skipgram", "cbow"])
@pytest.mark.parametrize(
    ("corpus", "settings"),
    [
        ({}, {}),
        ({"documents": 300, "topics": 4, "words": 12, "length": 12}, {}),
        ({"documents": 20_000, "topics": 3, "words": 12}, {"sample": 0, "epochs": 2}),
        ({}, {"window": 20, "dimensions": 300, "negatives": 15, "epochs": 5}),
    ],
    ids=["defaults", "tiny corpus", "few words often repeated", "wide"],
)
def test_planted_clusters_are_recovered(planned, method, corpus, settings):
    plan, vocabulary = planned(clustered_lines(**corpus), method=method, **settings)
    vectors, losses = learn(plan, vocabulary)
    assert cluster_purity(vocabulary["token"].to_pylist(), vectors) > 0.98
    assert losses[-1] < losses[0] < 1.2 * (1 + plan.negatives) * math.log(2)


def test_the_seed_alone_decides_the_vectors(planned):
    plan, vocabulary = planned(clustered_lines(), epochs=2, seed=7)
    first, again = learn(plan, vocabulary)[0], learn(plan, vocabulary)[0]
    assert np.array_equal(first, again)
    assert not np.allclose(first, learn(replace(plan, seed=8), vocabulary)[0], atol=1e-3)


def test_each_epoch_reports_its_own_mean_loss(planned):
    # Untrained, every score is 0: log 2 for the positive and for each of the five negatives.
    plan, vocabulary = planned(clustered_lines(), epochs=3, learning_rate=1e-12)
    own_word_left_out = 1 - 1 / len(vocabulary)
    expected = (1 + 5 * own_word_left_out) * math.log(2)
    np.testing.assert_allclose(learn(plan, vocabulary)[1], [expected] * 3, rtol=2e-3)


@pytest.mark.parametrize(
    ("rate", "loss"), [(1e39, "nan in epoch 1"), (500, r"[\d.e+]+ in epoch 2")]
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_diverging_loss_stops_training(planned, rate, loss):
    with pytest.raises(EmbedError, match=f"the loss became {loss}"):
        learn(*planned(clustered_lines(), learning_rate=rate, epochs=2))


def test_two_lines_are_enough_to_train_on(planned):
    _, losses = learn(*planned(["the cat sat down", "the dog sat up"]))
    assert losses[-1] < losses[0] / 1.2


def test_a_corpus_without_pairs_is_an_error(planned):
    with pytest.raises(InputError, match="nothing to learn"):
        learn(*planned(["one", "two"] * 100))


def test_workers_that_agree_are_averaged_and_independent_ones_summed():
    squares = np.float32([1, 2, 0])
    first = contribution(np.float32([[3, 4], [1, 0], [0, 0]]), squares)
    second = contribution(np.float32([[3, 4], [0, 2], [0, 0]]), squares)
    vectors, summed_squares = agreed_changes(first + second)
    np.testing.assert_allclose(vectors, [[3, 4], [1, 2], [0, 0]])
    np.testing.assert_allclose(summed_squares, [2, 4, 0])
