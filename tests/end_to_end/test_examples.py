"""Every example in the manual runs: a page's blocks in order, in a folder with the files they name.

Shell blocks run in bash, and Python blocks in this process, where they find `spark`.
"""

import json
import re
import shutil
import sys

import pandas as pd
import pytest

import sparknlp_embed as embed
from tests.corpora import shop_sessions, write_lines, write_rows
from tests.manual import PAGES, examples_of
from tests.processes import ROOT, run

pytestmark = pytest.mark.cluster

# Blocks that this file does not run, by a part of each, with what runs them.
RUN_ELSEWHERE = {
    "make demo": ".ci/run",
    "build_serving_wheel.py": "tests/serving/test_wheel.py",
    "pack_environment.py": "tests/end_to_end/test_yarn.py",
    "hadoop_cluster.sh": "tests/end_to_end/test_yarn.py",
    "standalone_cluster.sh": "tests/end_to_end/test_cluster.py",
    'job("train")': "tests/test_manual.py, which compares it with the real job",
    "resource.gpu.amount": "nothing, since it needs GPUs; its page says so",
}
INSTALLING = r"(?m)^(pip install|deploy/install_horovod.sh) .*"  # as `make` has done
PLACEHOLDERS = {"MASTER": "'local[2]'", "PATH": "corpus", "STORE": "store"}
OWN_TEST = {"tutorial", "recommendations", "benchmarks"}
MAKES_ITS_STORE = {"README", "classifiers", "cluster", "commands", "input", "nightly", "python"}
MAKES_ITS_STORE |= {"features", "tokenizer"}

WORDS = ["film", "movie", "man", "woman", "good", "bad", "story", "plot"]


def write_inputs(folder, reviews):
    named = [f"{text[:200]} From Paris in France to Rome in Italy" for text in reviews[:5]]
    rows = pd.DataFrame({"text": [*reviews, *named, "A letter from Lindqvist about the plot"]})
    rows["id"] = [f"T-{1000 + number}" for number in rows.index]
    rows["review"] = rows["text"]
    rows["stars"] = rows["category"] = rows["label"] = rows["text"].str.contains(" she ")
    for name in "reviews", "train", "test", "new", "corpus/a", "text/a", "reviews/a":
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        rows.to_csv(folder / f"{name}.csv", index=False)
    for name in "wordsim353.tsv", "simlex999.txt", "synonyms.tsv":
        write_lines(folder / name, [f"{word}\t{WORDS[n - 1]}\t{n}" for n, word in enumerate(WORDS)])
    write_lines(folder / "questions-words.txt", [" ".join(WORDS[:4]), " ".join(WORDS[4:])])
    write_lines(folder / "queries.txt", ["a haunted house", "a fine film"])
    write_lines(folder / "requests.txt", ["T-1001", "T-1002"])


@pytest.fixture(scope="module")
def saved(reviews, spark, tmp_path_factory):
    """The inputs, and a store that has all kinds of tables and models."""
    folder = tmp_path_factory.mktemp("manual") / "live"
    write_inputs(folder, reviews)
    settings = embed.Settings(input={"id_column": "id"}, training={"epochs": 2})
    embed.run(folder / "store", folder / "reviews.csv", settings, spark=spark)
    embed.train_classifier(folder / "store", folder / "train.csv", spark=spark)
    embed.export(folder / "store", folder / "glove.6B.100d.txt.gz", "glove")
    return shutil.copytree(folder, folder.with_name("saved"))


@pytest.fixture
def folder(saved, page, spark):
    shutil.rmtree(folder := saved.with_name("live"))
    shutil.copytree(saved, folder)
    for name in "jobs", "sparknlp_embed":
        (folder / name).symlink_to(ROOT / name)
    (folder / ".venv").symlink_to(sys.prefix)
    if page in MAKES_ITS_STORE or page == "neighbours":
        shutil.rmtree(folder / "store")
    if page == "neighbours":
        file = write_rows(folder / "a.jsonl", ({"text": items} for items in shop_sessions(6000)))
        embed.train(folder / "store", file, spark=spark)
    return folder


def with_claims(code):
    """A line whose comment is a whole list of strings must give that list."""
    return re.sub(r'(?m)^(\S.*?)  # (\[".*"\])$', r"assert \1 == \2", code)


def to_run(page):
    return [block for block in examples_of(page) if not any(p in block[1] for p in RUN_ELSEWHERE)]


@pytest.mark.parametrize("page", [page for page in PAGES if page not in OWN_TEST and to_run(page)])
def test_the_examples_of_a_page_run(page, folder, spark, monkeypatch):
    monkeypatch.chdir(folder)
    rows = [(f"a review of film {number}", str(number)) for number in range(9)]
    names = {"spark": spark, "frame": spark.createDataFrame(rows, ["body", "id"])}
    for language, code in to_run(page):
        if language == "python" and "SparkSession.builder" in code:  # a job of its own
            (folder / "job.py").write_text(code)
            run(
                "spark-submit", "--master", "local[2]", "--conf", "spark.ui.enabled=false", "job.py"
            )
            continue
        if language == "python":
            exec(with_claims(code), names)
            continue
        assert language == "sh"
        for placeholder, value in PLACEHOLDERS.items():
            code = re.sub(rf"\b{placeholder}\b", value, code)
        run("bash", "-ec", re.sub(INSTALLING, "", code))


def output_of_the_examples(page, folder):
    return run("bash", "-euc", "".join(code for _, code in examples_of(page)), cwd=folder).stdout


def test_a_log_of_events_becomes_a_table_of_neighbours(tmp_path):
    output = output_of_the_examples("recommendations", tmp_path)
    assert float(re.search(r"^blend .* (\S+) +\S+$", output, re.MULTILINE)[1]) > 0.35
    shown = re.findall(r"A7-3 +(\S+)", output)
    assert len(shown) == 10 and all(re.fullmatch("A7-[1-9][0-9]?", item) for item in shown)


def test_the_tutorial_runs_and_so_does_its_line_for_cron(tmp_path):
    output = output_of_the_examples("tutorial", tmp_path)
    assert float(re.search(r"^accuracy +(\S+)", output, re.MULTILINE)[1]) > 0.8
    line = (tmp_path / "nightly.cron").read_text().split(maxsplit=5)[5]
    assert run("env", "-i", "PATH=/usr/bin:/bin", "sh", "-c", line).stdout == ""
    night = json.loads((tmp_path / "store" / "last_run.json").read_text())
    assert [night[key] for key in ("outcome", "version", "documents")] == ["unchanged", 2, 5500]
