"""The merge among threads. tests/api and tests/end_to_end run it over Horovod."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulation import simulate
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.training import merge
from sparknlp_embed.training.agreement import (
    agree,
    apply_changes,
    starting_squares,
    summed_changes,
)
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.replica import Replica
from sparknlp_embed.training.schedule import Schedule
from tests.corpora import cluster_purity, clustered_lines


def merged(changes, added, axis, squares=1e6, workers=1):
    """The table that starts at 0, after each replica has made its `changes` to it.

    `changes` are (replicas, rows, width), and `added`, to AdaGrad's numbers, (replicas, rows).
    """
    changes, added, axis = (np.array(a, np.float32) for a in (changes, added, axis))
    vectors, squares = np.zeros_like(changes[0]), np.full(added.shape[1], squares, np.float32)
    sent = []
    for own in np.array_split(np.arange(len(changes)), workers):
        touched = added[own] > 0
        replicas = tuple(changes[own]), tuple(squares + added[own]), tuple(touched)
        rows = np.flatnonzero(touched.any(axis=0))
        sent.append(summed_changes(rows, (vectors, squares), *replicas, axis))
    apply_changes(agree(np.concatenate(sent), squares, axis), vectors, squares, tuple(changes))
    assert all(np.array_equal(copy[added.any(0)], vectors[added.any(0)]) for copy in changes)
    return vectors, squares


def test_replicas_that_agree_are_averaged_and_independent_ones_summed():
    first, second = [[3, 4, 0], [1, 0, 0], [0, 0, 0]], [[3, 4, 0], [0, 2, 0], [5, 6, 7]]
    vectors, squares = merged([first, second], [[1, 2, 0], [1, 2, 4]], axis=[0, 0, 1])
    assert vectors.tolist() == [[3, 4, 0], [1, 2, 0], [5, 6, 7]]
    assert (squares - 1e6).tolist() == [2, 4, 4]


def test_along_the_common_axis_changes_are_always_averaged():
    vectors, _ = merged([[[1, 0, 8]], [[0, 2, -2]]], [[1], [1]], axis=[0, 0, 1])
    assert vectors.tolist() == [[1, 2, 3]]


@given(st.integers(0, 99), st.integers(1, 3), st.sampled_from([1, 7, 100]))
def test_the_kernels_follow_the_rule_however_replicas_are_spread(seed, workers, width):
    generator = np.random.default_rng(seed)
    changes = generator.normal(0.5, 1, (3, 5, width)).astype(ml_dtypes.bfloat16).astype(float)
    added = generator.integers(3, size=(3, 5))
    axis = np.ones(width) / width**0.5
    found, _ = merged(changes, added, axis, squares=4, workers=workers)
    for row in np.flatnonzero(added.any(axis=0)):
        own, own_added = changes[added[:, row] > 0, row], added[:, row]
        along = own @ axis
        across = own - along[:, None] * axis
        agreement = min(1, np.square(across).sum() / (np.square(across.sum(0)).sum() + 1e-12))
        steps = ((4 + own_added.sum()) ** 0.5 - 2) / ((4 + own_added) ** 0.5 - 2).sum()
        expected = along.mean() * axis + across.sum(0) * agreement * steps
        np.testing.assert_allclose(found[row], expected, atol=0.04)


def test_replicas_take_longer_steps_but_none_beyond_the_median_words():
    squares = np.float32([1600, 100, 20, 5, 1, 0.1, 0.1])  # the last two rows are spare
    assert starting_squares(squares, 5, 8).tolist() == pytest.approx([100, 20, 20, 5, 1, 0.1, 0.1])


@pytest.mark.parametrize(
    "settings",
    [
        {"workers": 2, "replicas": 2},
        {"workers": 4, "method": "cbow"},
        {"replicas": 4, "softmax": True},
        {"replicas": 4, "method": "glove"},
    ],
)
def test_many_replicas_learn_what_one_does(planned, monkeypatch, settings):
    monkeypatch.setattr(merge, "_MESSAGE_BYTES", 9000)
    monkeypatch.setattr(merge, "_PIECE_BYTES", 2000)
    lines = clustered_lines(11_000)
    plan, vocabulary = planned(lines, dimensions=21, merge_tokens=20_000, **settings)
    plan = replace(plan, epochs=plan.epochs if plan.reads_cells else 3)
    vectors, _ = simulate(plan)
    assert cluster_purity(vocabulary["token"].to_pylist(), vectors) > 0.98


def test_replicas_on_threads_give_the_same_vectors_each_time(planned):
    plan, _ = planned(clustered_lines(11_000), replicas=3, epochs=2)
    assert np.array_equal(simulate(plan)[0], simulate(plan)[0])


def test_workers_with_unequal_batches_or_none_train_on_them_all(planned, monkeypatch):
    lines = ["a b c d " * 8] * 2048 + ["a b c d " * 8] * 1848  # two units
    sharing = {"workers": 3, "merge_tokens": 16_000, "batch_tokens": 6000}
    plan, vocabulary = planned(lines, epochs=1, sample=0, **sharing)
    blocks = (Feed(plan, vocabulary).blocks(Schedule(plan), rank) for rank in range(3))
    assert sorted(sum(block.steps for block in own) for own in blocks) == [0, 10, 11]
    steps, note = [], Replica._note_rows
    monkeypatch.setattr(Replica, "_note_rows", lambda r, b: (steps.append(b.steps), note(r, b)))
    assert np.isfinite(simulate(plan)[0]).all()
    assert sum(steps) == 21


def test_weights_that_come_apart_fail_the_run(planned, monkeypatch):
    honest = merge.Merger.merge

    def faulty(merger):
        honest(merger)
        if merger._communicator.rank == 2:
            merger._tables[1].vectors[7, 0].assign(0.5)

    monkeypatch.setattr(merge.Merger, "merge", faulty)
    plan, _ = planned(clustered_lines(), workers=3, epochs=1, merge_tokens=50_000)
    with pytest.raises(EmbedError, match=r"the weights of workers \[2\] differ"):
        simulate(plan)


def test_traffic_follows_the_rows_touched_and_not_the_vocabulary(planned):
    plan, _ = planned(clustered_lines(), workers=2, epochs=1, merge_tokens=50_000)
    small, large = (simulate(replace(plan, words=words))[1] for words in (300, 100_000))
    assert small["merge_bytes"] == large["merge_bytes"] > 0
