"""The Spark ML stages under `spark-submit`, on each release of Spark, and under Spark Connect."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from sparknlp_embed import Settings, Vectors, train, train_classifier
from tests.corpora import labelled_rows, write_rows
from tests.end_to_end.sparks import OTHER_SPARKS, spark_submit
from tests.processes import run, survivors

pytestmark = pytest.mark.cluster

HERE = Path(__file__).parent
QUIET = ["spark.ui.enabled=false", "spark.driver.host=127.0.0.1", "spark.sql.shuffle.partitions=2"]
QUIET += ["spark.log.level=ERROR"]
LOCAL = ["--master", "local[2]", *(word for setting in QUIET for word in ("--conf", setting))]


def facts(done):
    return [json.loads(line) for line in re.findall("^FACTS (.*)", done.stdout, re.MULTILINE)]


@pytest.mark.parametrize("release", ["newest", *OTHER_SPARKS])
def test_one_pipeline_runs_with_mllibs_word2vec_and_with_ours(tmp_path, release):
    submit = [*spark_submit(release), *LOCAL, HERE / "ml_pipeline.py"]
    modules = "sparknlp_embed.ml", "pyspark.ml.feature"
    ours, theirs = facts(run(*submit, "fit", tmp_path / "first", *modules, cwd=tmp_path))
    assert ours | {"vector": None} == theirs | {"vector": None}
    assert (ours["right"], ours["topics"], ours["nearest"]) == (600, ["t0"] * 3, "t1w1")
    shutil.move(tmp_path / "first", tmp_path / "moved")
    assert facts(run(*submit, "load", tmp_path / "moved", modules[0], cwd=tmp_path)) == [ours]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_models_transform_under_spark_connect(spark, tmp_path):
    rows, store = write_rows(tmp_path / "a.jsonl", labelled_rows(300)), tmp_path / "store"
    train(store, rows, Settings(training={"method": "svd", "dimensions": 4}), spark=spark)
    train_classifier(store, rows, spark=spark)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    binding = [
        f"spark.connect.grpc.binding.{pair}" for pair in ("address=127.0.0.1", f"port={port}")
    ]
    command = ["spark-submit", *LOCAL, *(word for pair in binding for word in ("--conf", pair))]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    with (tmp_path / "log").open("w") as log:
        server = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT, cwd=tmp_path)
    try:
        deadline = time.monotonic() + 180
        while not is_listening(port):
            is_starting = server.poll() is None and time.monotonic() < deadline
            assert is_starting, (tmp_path / "log").read_text()
            time.sleep(0.2)
        [found] = facts(run(sys.executable, HERE / "ml_connect.py", tmp_path, port))
    finally:
        processes = [server, *server.children(recursive=True)]
        server.terminate()
        survivors(processes)
    vectors = Vectors.load(store)
    assert np.allclose(found[0], vectors.embed(["class0word1 common2", "class1word3"]))
    assert found[1:3] == [["007", "NA"], len(vectors)] and "Spark Connect" in found[3]
