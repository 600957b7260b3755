"""The merge among threads. tests/api and tests/end_to_end run it over Horovod."""

from collections import Counter
from dataclasses import replace

import keras
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulation import simulate
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.training import merge
from sparknlp_embed.training.agreement import agree, change_type
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.merge import MergingCommunicator
from sparknlp_embed.training.optimizer import Table
from sparknlp_embed.training.schedule import Schedule
from tests.corpora import cluster_purity, clustered_lines


def agreed(rows, vectors, squares):
    vectors = np.asarray(vectors, ml_dtypes.bfloat16)
    changes = np.zeros(len(rows), change_type(vectors.shape[1]))
    changes["row"], changes["squares"], changes["vector"] = rows, squares, vectors.view(np.uint16)
    result = agree(changes)
    return result["row"], result["vector"].view(ml_dtypes.bfloat16).astype(float), result["squares"]


def test_workers_that_agree_are_averaged_and_independent_ones_summed():
    vectors = [[3, 4], [1, 0], [0, 0], [3, 4], [0, 2]]
    rows, vectors, squares = agreed([5, 7, 9, 5, 7], vectors, [1, 2, 0, 1, 2])
    assert (rows.tolist(), squares.tolist()) == ([5, 7, 9], [2, 4, 0])
    assert vectors.tolist() == [[3, 4], [1, 2], [0, 0]]


@given(st.lists(st.integers(0, 5), max_size=20), st.sampled_from([1, 7, 100]))
def test_the_kernel_follows_the_rule(rows, width):
    vectors = np.random.default_rng(len(rows)).normal(0.5, 1, (len(rows), width))
    vectors = vectors.astype(ml_dtypes.bfloat16).astype(float)
    found_rows, found, _ = agreed(rows, vectors, 0)
    assert found_rows.tolist() == sorted(set(rows))
    for row, change in zip(found_rows, found, strict=True):
        own = vectors[np.equal(rows, row)]
        expected = own.sum(0) * min(1, np.square(own).sum() / np.square(own.sum(0)).sum())
        np.testing.assert_allclose(change, expected, rtol=2**-8, atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"method": "cbow"}, {"softmax": True}])
def test_many_workers_learn_what_one_does(planned, monkeypatch, settings):
    monkeypatch.setattr(merge, "_MESSAGE_BYTES", 9000)
    monkeypatch.setattr(merge, "_CALL_NUMBERS", 2000)
    plan, vocabulary = planned(
        clustered_lines(11_000), workers=4, epochs=3, dimensions=21, **settings
    )
    vectors, _ = simulate(plan)
    assert cluster_purity(vocabulary["token"].to_pylist(), vectors) > 0.98


def test_workers_with_10_11_and_0_batches_train_on_them_all(planned, monkeypatch):
    lines = ["a b c d " * 8] * 2048 + ["a b c d " * 8] * 1848  # two units
    plan, vocabulary = planned(lines, workers=3, epochs=1, sample=0, batch_tokens=6000)
    blocks = (Feed(plan, vocabulary, rank).blocks(Schedule(plan)) for rank in range(3))
    batches = [sum(block.steps for block in own) for own in blocks]
    assert sorted(batches) == [0, 10, 11]
    trained, note = Counter(), MergingCommunicator.trained
    monkeypatch.setattr(
        MergingCommunicator, "trained", lambda t, b: (trained.update({t.rank: b.steps}), note(t, b))
    )
    assert np.isfinite(simulate(plan)[0]).all()
    assert [trained[rank] for rank in range(3)] == batches


def test_weights_that_come_apart_fail_the_run(planned, monkeypatch):
    honest = MergingCommunicator.merge

    def faulty(communicator):
        honest(communicator)
        if communicator.rank == 2:
            communicator._model.output_vectors.value[7, 0].assign(0.5)

    monkeypatch.setattr(MergingCommunicator, "merge", faulty)
    plan, _ = planned(clustered_lines(), workers=3, epochs=1)
    with pytest.raises(EmbedError, match=r"the weights of workers \[2\] differ"):
        simulate(plan)


def test_traffic_follows_the_rows_touched_and_not_the_vocabulary(planned):
    plan, _ = planned(clustered_lines(), workers=2, epochs=1)
    small, large = (simulate(replace(plan, words=words))[1].traffic for words in (300, 100_000))
    assert small.bytes == large.bytes > 0


def test_rows_are_indexed_in_64_bits():
    """A GPU's kernels count a table's numbers in that type, and there may be over 2**31."""
    table = Table(
        keras.Variable(np.zeros((3, 2), "float32")), keras.Variable(np.ones(3, "float32"))
    )
    replica = merge._Replica(table)
    ((_, rows),) = replica._parts(replica.changes(np.array([2, 0])))
    assert (rows.dtype.name, rows.numpy().tolist()) == ("int64", [2, 0])
