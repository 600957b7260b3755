"""The product as users run it: real processes, real spark-submit, real Horovod."""

import json
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

from sparknlp_embed import Vectors, info
from tests.corpora import cluster_purity, clustered_lines, write_lines
from tests.end_to_end.sparks import OTHER_SPARKS, spark_submit
from tests.processes import BIN, ROOT, WITHOUT_CHECKOUT, borrowed_environment, run, survivors


@pytest.fixture(
    params=["newest", *(pytest.param(r, marks=pytest.mark.cluster) for r in OTHER_SPARKS)]
)
def submit(request):
    """Submits a job to each release of Spark in turn."""

    def submit(job, *arguments, **options):
        command = [
            *spark_submit(request.param),
            "--master",
            "local[2]",
            "--conf",
            "spark.ui.enabled=false",
            ROOT / "jobs" / job,
        ]
        return run(*command, *arguments, **options)

    return submit


def test_spark_submit_trains_with_two_horovod_workers(submit, clustered_corpus, tmp_path):
    store = tmp_path / "store"
    settings = ["--set", "training.workers=2", "--set", "training.epochs=8"]
    settings += ["--set", "training.merge_tokens=65536"]
    done = submit("train_embeddings.py", "--input", clustered_corpus, "--output", store, *settings)
    vectors = Vectors.load(store)
    assert cluster_purity(vectors.words, vectors.matrix) > 0.98
    output = done.stdout + done.stderr
    assert "2 worker(s)" in output and "Epoch 8 of 8" in output
    assert not re.search("INFO|tensorflow|Traceback", output), output


@pytest.mark.cluster
def test_the_prepare_job_and_then_the_run_job(submit, clustered_corpus, trained_store, tmp_path):
    submit("prepare_corpus.py", "--input", clustered_corpus, "--output", tmp_path)
    assert (info(tmp_path)["tokens"], info(tmp_path)["version"]) == (150_000, None)
    assert "corpus is up to date" in submit("run_pipeline.py", "--output", tmp_path).stdout
    assert np.array_equal(Vectors.load(tmp_path).matrix, Vectors.load(trained_store).matrix)


@pytest.mark.cluster
def test_the_features_job_and_then_the_transform_job(submit, clustered_corpus, tmp_path):
    store, new = tmp_path / "store", tmp_path / "new"
    submit("build_features.py", "--input", clustered_corpus, "--output", store)
    submit("transform_documents.py", store, "--input", clustered_corpus, "--output", new)
    assert pq.read_table(new).equals(pq.read_table(info(store)["tables"]["tfidf"]))


@pytest.mark.cluster
def test_the_neighbours_job(submit, trained_store, tmp_path):
    submit("find_neighbours.py", trained_store, "--output", tmp_path, "--top", 3)
    table = pq.read_table(tmp_path, filters=[("token", "=", "t3w4")])
    expected = Vectors.load(trained_store).most_similar("t3w4", 3)
    assert table["neighbour"].to_pylist() == list(dict(expected))


@pytest.mark.cluster
def test_the_nightly_job_passes_exit_status_3_on(submit, trained_store, tmp_path):
    store = shutil.copytree(trained_store, tmp_path / "store")
    words = " ".join(clustered_lines()).split()
    random.Random(0).shuffle(words)
    garbage = write_lines(tmp_path / "garbage.txt", [" ".join(words[n::3000]) for n in range(3000)])
    options = ["--input", garbage, "--set", "training.workers=2", "--set", "training.epochs=2"]
    options += ["--set", "training.merge_tokens=65536"]
    options += ["--set", "gate.min_new_text_fit=-1", "--set", "gate.min_cosine=1"]  # so it trains
    done = submit("nightly_retrain.py", "--output", store, *options, status=3)
    assert "Going on from version 1" in done.stdout and "held back version 2" in done.stdout
    assert (info(store)["version"], info(store)["documents"]) == (1, 6000)


def test_spark_submit_passes_exit_status_2_on(submit, tmp_path):
    done = submit("run_pipeline.py", "--input", "nope", "--output", "s", cwd=tmp_path, status=2)
    assert "nope does not exist" in done.stdout and "Traceback" not in done.stdout + done.stderr


@pytest.mark.cluster
def test_a_missing_table_is_named(submit, tmp_path):
    done = submit(
        "prepare_corpus.py", "--input", "table:nope", "--output", "s", cwd=tmp_path, status=2
    )
    assert "cannot read table:nope" in done.stdout and "Traceback" not in done.stdout


@pytest.mark.cluster
def test_the_shuffle_sends_each_table_to_its_partition(submit):
    """It calls Java classes that have no public name."""
    assert "[[0, 3, 6], [1, 4], [2, 5]]" in submit(Path(__file__).with_name("shuffling.py")).stdout


@pytest.mark.cluster
def test_the_wheel_runs_the_main_job_outside_the_checkout(clustered_corpus, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    python = borrowed_environment(tmp_path / "env", without="horovod|sparknlp")
    pip = [*WITHOUT_CHECKOUT, sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-index", "--no-deps", *tmp_path.glob("*.whl"))
    command = [*WITHOUT_CHECKOUT, python.with_name("sparknlp-embed"), "run", "--json"]
    command += ["--input", clustered_corpus, "--output", "store", "--set", "training.epochs=2"]

    done = run(*command, cwd=tmp_path)
    assert json.loads(done.stdout)["version"] == 1
    assert "words a second" in done.stderr
    ours = r"\d\d:\d\d:\d\d (Prepar|Built|Training|Epoch|Published).*"
    assert [line for line in done.stderr.splitlines() if not re.fullmatch(ours, line)] == []

    refusal = run(*command, "--set", "training.workers=2", cwd=tmp_path, status=2).stderr
    assert Path(re.search(r"bash (\S+install_horovod\.sh)", refusal)[1]).is_file()


@pytest.mark.cluster
@pytest.mark.parametrize("workers", [1, 2])
def test_a_killed_driver_leaves_no_process_and_no_lock(clustered_corpus, tmp_path, workers):
    with endless_training(clustered_corpus, tmp_path, workers) as driver:
        assert any("Epoch 1 of" in line for line in driver.stderr)
        children = psutil.Process(driver.pid).children(recursive=True)
        addresses = {
            c.laddr.ip for p in children for c in p.net_connections() if c.status == "LISTEN"
        }
        driver.kill()
    assert survivors(children) == []
    assert {address.removeprefix("::ffff:") for address in addresses} == {"127.0.0.1"}
    assert "up to date" in run(BIN / "sparknlp-embed", "prepare", "--output", tmp_path).stderr


@pytest.mark.cluster
@pytest.mark.parametrize(("line", "workers"), [("Preparing", 1), ("Epoch 1 of", 2)])
def test_ctrl_c_ends_a_run_quietly(clustered_corpus, tmp_path, line, workers):
    with endless_training(clustered_corpus, tmp_path, workers) as driver:
        assert any(line in logged for logged in driver.stderr)
        time.sleep(0.7)
        children = psutil.Process(driver.pid).children(recursive=True)
        driver.send_signal(signal.SIGINT)
        assert not re.search("Traceback|error", rest := driver.stderr.read()), rest
    assert (driver.returncode, survivors(children)) == (130, [])


def endless_training(corpus, store, workers):
    command = [BIN / "sparknlp-embed", "train", "--input", corpus, "--output", store]
    settings = ["--set", "training.epochs=10000", "--set", f"training.workers={workers}"]
    return subprocess.Popen(
        [*command, *settings],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    )
