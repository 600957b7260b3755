"""A Spark standalone cluster of two executors, each at an address of its own."""

import os
import re
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest

from sparknlp_embed import (
    Cooccurrence,
    Settings,
    Tfidf,
    Vectors,
    classifier_versions,
    info,
    run,
    train,
)
from sparknlp_embed.store.location import Location
from tests.corpora import cluster_purity, labelled_rows, write_rows
from tests.processes import is_alive, survivors

TWO_WORKERS = {"workers": 2, "merge_tokens": 65_536}  # or so small a corpus would get one
TRAINING = TWO_WORKERS | {"epochs": 24, "dimensions": 16}
GPUS = ["spark.executor.resource.gpu.amount=1", "spark.task.resource.gpu.amount=1"]


def options(**training):
    return [word for key in training for word in ("--set", f"training.{key}={training[key]}")]


@pytest.fixture(scope="module")
def cluster(start_cluster):
    with start_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def reference(spark, clustered_corpus, tmp_path_factory):
    """The same work on a local master, undisturbed."""
    store = tmp_path_factory.mktemp("reference")
    run(store, clustered_corpus, Settings(training=TRAINING), spark=spark)
    return store


def test_the_whole_pipeline_between_network_namespaces(
    start_cluster, reference, clustered_corpus, tmp_path
):
    can = subprocess.run("unshare --net ip link add b type bridge", shell=True, capture_output=True)
    with start_cluster(*([] if can.returncode else ["--namespaces"])) as cluster:
        paths = ["--input", clustered_corpus, "--output", tmp_path]
        cluster.submit("run_pipeline.py", *paths, *options(**TWO_WORKERS, epochs=4))
    assert len(list(cluster.folder.glob("node-*/app-*/*/stderr"))) == 2
    vectors = Vectors.load(tmp_path)
    assert cluster_purity(vectors.words, vectors.matrix) > 0.98
    for table in (Tfidf, Cooccurrence):
        assert (table.load(tmp_path).matrix() != table.load(reference).matrix()).nnz == 0


def test_the_whole_pipeline_with_input_and_store_on_s3(
    cluster, s3_bucket, reference, clustered_corpus
):
    Location(f"{s3_bucket}/text/2027/topics.txt.gz").write_blocks([clustered_corpus.read_bytes()])
    store = f"{s3_bucket}/store"
    paths = ["--input", "s3a://corpus/text/*/*.gz", "--output", "s3a://corpus/store"]
    handed_on = [f"spark.executorEnv.{k}={v}" for k, v in os.environ.items() if k[:4] == "AWS_"]
    training = options(**TWO_WORKERS, epochs=4, checkpoint_seconds=0)
    cluster.submit("run_pipeline.py", *paths, *training, spark=handed_on)
    vectors = Vectors.load(store)
    assert cluster_purity(vectors.words, vectors.matrix) > 0.98
    for table in (Tfidf, Cooccurrence):
        assert (table.load(store).matrix() != table.load(reference).matrix()).nnz == 0
    files = Location(store).walk()
    assert files and not [path for path in files if re.search("checkpoints|_staging", path)]
    assert train(store, settings=Settings(training={"workers": 2}))["version"] == 1

    wrong_key = [*handed_on, "spark.executorEnv.AWS_SECRET_ACCESS_KEY=wrong"]
    more = ["--input", clustered_corpus, "--output", store]
    refusal = cluster.submit("prepare_corpus.py", *more, spark=wrong_key, status=2).stdout
    assert re.search("the executors on .* do not share s3://corpus/store", refusal)


def test_two_workers_train_a_classifier_into_a_store_on_s3(cluster, s3_bucket, tmp_path):
    store, rows = f"{s3_bucket}/classifier", write_rows(tmp_path / "a.jsonl", labelled_rows(900))
    handed_on = [f"spark.executorEnv.{k}={v}" for k, v in os.environ.items() if k[:4] == "AWS_"]
    settings = [
        *options(workers=2),
        "--set",
        "classifier.model=pooled",
        "--set",
        "classifier.epochs=4",
    ]
    done = cluster.submit(
        "train_classifier.py", "--input", rows, "--output", store, *settings, spark=handed_on
    )
    assert "2 worker(s)" in done.stdout
    assert classifier_versions(store)[0]["accuracy"] > 0.98
    assert Vectors.load(store).most_similar("class2word0", 1)[0][0].startswith("class2")


def test_a_lost_worker_executor_and_driver_change_nothing(
    cluster, reference, clustered_corpus, tmp_path
):
    store, log = tmp_path / "store", tmp_path / "log"
    training = options(**TRAINING, checkpoint_seconds=0, timeout=30)
    arguments = ["--input", clustered_corpus, "--output", store, *training]

    def workers_at_the_next_checkpoint(attempt):
        """Those of the attempt with this number, which is how many were lost before it."""
        seen, deadline = set(), time.monotonic() + 240
        while len(seen) < 2:
            assert driver.poll() is None and time.monotonic() < deadline, log.read_text()
            if log.read_text().count("Trying again") == attempt:
                seen |= {file.read_text() for file in store.glob("checkpoints/*/checkpoint.json")}
            time.sleep(0.05)
        everything = filter(is_alive, cluster.process.children(recursive=True))
        workers = [p for p in everything if "sparknlp_embed.runtime.process" in p.cmdline()]
        assert len(workers) == 2
        return workers

    command = cluster.command("train_embeddings.py", *arguments)
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as driver:
        try:
            (started := workers_at_the_next_checkpoint(0))[0].kill()
            started += workers_at_the_next_checkpoint(1)
            next(p for p in started[-1].parents() if p.name() == "java").kill()
            started += workers_at_the_next_checkpoint(2)
            stopped = started[-1].environ()["HOROVOD_RANK"]
            started[-1].send_signal(signal.SIGSTOP)
            started += workers_at_the_next_checkpoint(3)
            started += psutil.Process(driver.pid).children(recursive=True)
        finally:
            driver.kill()
    assert survivors(started) == []
    told = log.read_text()
    assert re.search(r"warning: training worker \d on \S+ was killed", told), told
    assert re.search(rf"warning: nothing was heard for 30 s .* from worker {stopped} on", told), (
        told
    )
    assert info(store)["version"] is None

    assert "Resuming from a checkpoint" in cluster.submit("train_embeddings.py", *arguments).stdout
    assert np.array_equal(Vectors.load(store).matrix, Vectors.load(reference).matrix)
    assert info(store)["losses"] == info(reference)["losses"]
    assert list(store.glob("checkpoints/*")) == []


@pytest.mark.parametrize(
    ("spark", "training", "error"),
    [
        ([*GPUS, "spark.executor.instances=2"], {}, "finds none with CUDA_VISIBLE_DEVICES=63"),
        (["spark.executor.cores=2"], {"workers": 4, "timeout": 2}, r"needs 4 .* has 0 after 2 s"),
    ],
    ids=["absent GPUs", "no executor fits"],
)
def test_workers_that_cannot_start_are_refused_before_prepare(
    cluster, clustered_corpus, tmp_path, spark, training, error
):
    arguments = ["--input", clustered_corpus, "--output", tmp_path / "store", *options(**training)]
    told = cluster.submit("train_embeddings.py", *arguments, spark=spark, status=2).stdout
    assert re.search(error, told) and "Preparing" not in told, told
