import json
import re
import shutil
import subprocess
import time
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from sparknlp_embed import Settings, Vectors, info, train
from sparknlp_embed.errors import EmbedError, InputError, WorkerLostError
from sparknlp_embed.runtime import launch
from tests.corpora import cluster_purity, clustered_lines, snapshot, write_lines
from tests.processes import BIN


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
    assert np.array_equal(both, np.load(state.parent / "gate.npy"))
    inputs = np.load(state / "input_vectors.npy")
    lengths = np.linalg.norm(inputs - inputs.mean(axis=0), axis=1)
    np.testing.assert_allclose(np.linalg.norm(matrix, axis=1), lengths, rtol=1e-4)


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


@pytest.mark.cluster
def test_two_workers_are_repeatable_and_one_may_have_no_batches(spark, tmp_path):
    corpus = write_lines(tmp_path / "a.txt", clustered_lines(1000, topics=4))  # a single unit
    settings = Settings(training={"workers": 2, "merge_tokens": 65_536, "epochs": 3, "sample": 0})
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


def test_a_gpu_that_is_not_there_is_an_error_before_any_work(
    clustered_corpus, tmp_path, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(InputError, match=r"asked to use GPUs, but TensorFlow on .* finds none"):
        train(tmp_path / "store", clustered_corpus, Settings(training={"device": "gpu"}))
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(("error", "attempts"), [(WorkerLostError, 3), (EmbedError, 1)])
def test_only_a_lost_worker_is_retried_and_not_for_ever(spark, store, monkeypatch, error, attempts):
    launched = Mock(side_effect=error("it broke"))
    monkeypatch.setattr("sparknlp_embed.runtime.spark.launch", launched)
    with pytest.raises(EmbedError, match="it broke"):
        train(store, settings=Settings(training={"seed": 1, "retries": 2}), spark=spark)
    assert launched.call_count == attempts


@pytest.mark.cluster
def test_another_number_of_workers_resumes_and_tensorboard_sees_it(spark, store, tmp_path, caplog):
    training = {"epochs": 100, "dimensions": 16, "checkpoint_seconds": 0.1}
    options = [word for key in training for word in ("--set", f"training.{key}={training[key]}")]
    command = [BIN / "sparknlp-embed", "train", "--output", store, *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as driver:
        while driver.poll() is None and epochs_saved(store) < 70:
            time.sleep(0.02)
        driver.kill()
    more = training | {"workers": 2, "merge_tokens": 75_000, "tensorboard": str(tmp_path / "board")}
    with caplog.at_level("INFO", "sparknlp_embed"):
        losses = train(store, settings=Settings(training=more), spark=spark)["losses"]
    resumed = int(re.search(r"Resuming from a checkpoint, after (\d+)", caplog.text)[1])
    vectors = Vectors.load(store)
    assert cluster_purity(vectors.words, vectors.matrix) > 0.98
    assert len(losses) == 100 > resumed >= 70
    events = EventAccumulator(str(tmp_path / "board")).Reload()
    logged = [make_ndarray(event.tensor_proto).item() for event in events.Tensors("loss")]
    assert logged[-1] == pytest.approx(losses[-1]) and events.Tensors("words_a_second")


def epochs_saved(store):
    saved = store.glob("checkpoints/*/checkpoint.json")
    return max((json.loads(file.read_text())["epoch"] for file in saved), default=0)


def test_training_starts_from_a_vector_file_and_stays_in_its_space(spark, trained_store, tmp_path):
    pretrained, file = Vectors.load(trained_store), tmp_path / "pretrained.txt"
    rows = zip(pretrained.words, pretrained.matrix, strict=True)
    write_lines(file, [" ".join([word.upper(), *map(str, vector)]) for word, vector in rows])
    # Alone on their lines, the words of other topics can learn nothing here.
    lines = [*clustered_lines(300, topics=2), *list(pretrained.words) * 5]
    corpus, store = write_lines(tmp_path / "a.txt", lines), tmp_path / "store"
    with pytest.raises(InputError, match="dimensions=100"):
        train(store, corpus, Settings(training={"initial_vectors": file, "dimensions": 8}))
    train(store, corpus, Settings(training={"initial_vectors": file, "epochs": 2}), spark=spark)
    vectors = Vectors.load(store)
    assert cluster_purity(vectors.words, vectors.matrix) > 0.98
    first, second = (own.unit(own.rows(pretrained.words)) for own in (pretrained, vectors))
    cosines = (first * second).sum(axis=1)
    assert cosines.min() > 0.7 and np.median(cosines) > 0.99
    both = sum(np.load(table) for table in store.glob("versions/*/state/*_vectors.npy"))
    assert np.allclose(both, vectors.matrix, atol=1e-5) and vectors["t1w99"].any()
