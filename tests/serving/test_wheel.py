"""The small wheel, in an empty environment."""

import json
import shutil
import sys

import pytest

from sparknlp_embed import Settings, run, train_classifier
from tests import processes
from tests.corpora import labelled_rows, write_rows
from tests.processes import ROOT, WITHOUT_CHECKOUT
from tests.serving import queries

WARM_UP = "from sparknlp_embed import Classifier, Encoder, Tfidf, Vectors"


@pytest.mark.cluster
def test_it_is_small_and_passes_its_tests(spark, tmp_path):
    rows, store = write_rows(tmp_path / "a.jsonl", labelled_rows(300)), tmp_path / "store"
    run(store, rows, Settings(training={"method": "svd", "dimensions": 4}), spark=spark)
    train_classifier(store, rows, spark=spark)
    neural = Settings(classifier={"model": "pooled", "epochs": 1}, gate={"enabled": False})
    train_classifier(store, rows, neural, name="net", spark=spark)
    (tmp_path / "answers.json").write_text(json.dumps(queries.answers(store)))

    built = processes.run(sys.executable, ROOT / "deploy" / "build_serving_wheel.py", tmp_path)
    processes.run(sys.executable, "-m", "venv", "--without-pip", home := tmp_path / "environment")
    python = [*WITHOUT_CHECKOUT, f"STORE={store}", home / "bin" / "python"]
    pip = [*WITHOUT_CHECKOUT, sys.executable, "-m", "pip", "--python", python[-1], "install"]
    pip += ["--no-compile", "--only-binary", ":all:", "--constraint", ROOT / "constraints.txt"]
    processes.run(*pip, built.stdout.strip())
    processes.run(*python, "-I", "-c", WARM_UP)
    assert sum(file.lstat().st_size for file in home.rglob("*")) <= 450_000_000
    processes.run(*pip, "pytest")
    shutil.copy(queries.__file__, tmp_path)
    assert "passed" in processes.run(*python, "-m", "pytest", "queries.py", cwd=tmp_path).stdout
