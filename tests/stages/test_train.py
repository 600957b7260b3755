import json
import shutil

import numpy as np
import pandas as pd
import pytest

from sparknlp_embed import Settings, Vectors, info, train
from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.training import launch
from tests.corpora import cluster_purity, clustered_lines, snapshot, write_lines


@pytest.fixture
def store(trained_store, tmp_path):
    return shutil.copytree(trained_store, tmp_path / "moved")


def test_current_json_leads_a_consumer_to_the_vectors(spark, store):
    current = json.loads((store / "current.json").read_text())
    vectors = pd.read_parquet(store / current["tables"]["vectors"])
    vocabulary = pd.read_parquet(store / current["tables"]["vocabulary"])
    assert (current["version"], list(vectors)) == (1, ["id", "token", "vector"])
    assert vectors[["id", "token"]].equals(vocabulary[["id", "token"]])
    matrix = np.load(store / current["files"]["matrix"], mmap_mode="r")
    assert np.array_equal(np.stack(vectors["vector"]), matrix)
    assert cluster_purity(vectors["token"], matrix) > 0.98
    assert spark.read.parquet(str(store / current["tables"]["vectors"])).count() == 300
    state = store / "versions" / "000001" / "state"
    both = np.load(state / "input_vectors.npy") + np.load(state / "output_vectors.npy")
    assert np.array_equal(both, matrix)


def test_an_unchanged_store_is_not_trained_again(spark, store):
    before = snapshot(store)
    assert train(store, spark=spark)["version"] == 1
    assert snapshot(store) == before


def test_a_changed_setting_makes_a_new_version_and_keeps_the_old(spark, store):
    summary = train(store, settings=Settings(training={"dimensions": 8, "epochs": 2}), spark=spark)
    assert (summary["version"], len(summary["losses"])) == (2, 2)
    assert Vectors.load(store).matrix.shape == (300, 8)
    assert Vectors.load(f"{store}@1").matrix.shape == (300, 100)
    assert info(f"{store}@1")["version"] == 1
    assert train(store, spark=spark)["version"] == 2
    with pytest.raises(InputError, match=r"no version 3\. Its versions are: 1, 2"):
        info(f"{store}@3")


def test_failed_training_publishes_nothing(spark, store):
    before = snapshot(store)
    with pytest.raises(EmbedError, match="nothing was published"):
        train(store, settings=Settings(training={"learning_rate": 1e30}), spark=spark)
    assert snapshot(store) == before


def test_a_vocabulary_of_one_word_leaves_the_store_as_it_was(spark, store):
    before = snapshot(store)
    with pytest.raises(InputError, match="max_size=1, and training needs 2"):
        train(store, settings=Settings(vocabulary={"max_size": 1}), spark=spark)
    assert snapshot(store) == before


def test_two_workers_are_repeatable_and_one_may_have_no_batches(spark, tmp_path):
    corpus = write_lines(tmp_path / "a.txt", clustered_lines(1000, topics=4))  # a single unit
    settings = Settings(training={"workers": 2, "epochs": 3, "sample": 0})
    for name in "ab":
        train(tmp_path / name, corpus, settings, spark=spark)
    first, second = Vectors.load(tmp_path / "a"), Vectors.load(tmp_path / "b")
    assert cluster_purity(first.words, first.matrix) > 0.98
    assert np.array_equal(first.matrix, second.matrix)


def test_more_workers_than_slots_fail_before_any_work(spark, clustered_corpus, tmp_path):
    with pytest.raises(InputError, match=r"needs 4 task slots at once, but Spark .* has 2"):
        train(tmp_path / "store", clustered_corpus, Settings(training={"workers": 4}), spark=spark)
    assert not (tmp_path / "store").exists()


def test_two_workers_without_horovod_name_the_script(clustered_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"deploy/install_horovod\.sh"):
        train(tmp_path / "store", clustered_corpus, Settings(training={"workers": 2}))
