import math
from dataclasses import replace

import numpy as np
import pytest

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.checkpoints import Checkpoints, Progress
from sparknlp_embed.training.communicator import Alone
from sparknlp_embed.training.loop import _advance, fit
from sparknlp_embed.training.model import make_model
from sparknlp_embed.training.schedule import Schedule
from sparknlp_embed.training.worker import word_vectors
from tests.corpora import cluster_purity, clustered_lines


def learn(plan, vocabulary):
    model, never = make_model(plan), Checkpoints(plan, plan.source, None, math.inf)
    losses = fit(model, Feed(plan, vocabulary), Alone(), never, Reporter())
    return word_vectors(model, plan.words), losses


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
    ("rate", "loss"),
    [(1e39, "nan in epoch 1"), (500, r"[\d.e+]+ in epoch 1")],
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


@pytest.mark.parametrize(
    ("corpus", "settings"),
    [
        ({}, {"method": "glove"}),
        ({"documents": 300, "topics": 4, "words": 12, "length": 12}, {"method": "glove"}),
        ({"documents": 20_000, "topics": 3, "words": 12}, {"method": "glove"}),
        ({}, {"softmax": True, "epochs": 4}),
        ({}, {"softmax": True, "epochs": 4, "method": "cbow"}),
        ({"documents": 20_000}, {"batch_tokens": 32_768, "sample": 0, "epochs": 3}),
    ],
)
def test_the_other_objectives_and_a_large_batch_recover_clusters(planned, corpus, settings):
    plan, vocabulary = planned(clustered_lines(**corpus), **settings)
    vectors, losses = learn(plan, vocabulary)
    assert cluster_purity(vocabulary["token"].to_pylist(), vectors) > 0.98
    assert losses[-1] < losses[0]


def test_glove_fits_a_table_of_ones_and_stops_if_it_diverges(planned):
    plan, vocabulary = planned(["a b", "c d"], method="glove")
    assert learn(plan, vocabulary)[1][-1] < 1e-3
    assert len(learn(replace(plan, x_max=1e6), vocabulary)[1]) == plan.epochs
    with pytest.raises(EmbedError, match="training diverged"):
        learn(replace(plan, learning_rate=1e4, step_cap=None), vocabulary)


@pytest.mark.parametrize("method", ["skipgram", "cbow", "glove"])
def test_a_word_in_no_pair_gets_zeros(planned, method):
    plan, vocabulary = planned(["a b c", "alone"] * 5, method=method)
    untrained = ~learn(plan, vocabulary)[0].any(axis=1)
    assert vocabulary["token"].filter(untrained).to_pylist() == ["alone"]


def test_a_loss_above_an_untrained_models_is_borne_only_before_the_last_epoch(planned):
    plan, sums = planned(["a b"], epochs=2)[0], np.array([8.0, 1, 4])
    assert _advance(Progress(Schedule(plan, 0)), sums).losses == (8,)
    with pytest.raises(EmbedError, match="the loss became 8 in epoch 2"):
        _advance(Progress(Schedule(plan, 1)), sums)
