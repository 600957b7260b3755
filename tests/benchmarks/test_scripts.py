"""Every benchmark script runs to its end on a tiny input. Its figures mean nothing there."""

import re
import subprocess
import sys

import pytest

from sparknlp_embed import features, train
from tests.corpora import labelled_rows, phrase_lines, shop_sessions, write_lines, write_rows
from tests.processes import ROOT, run

FOLDER = ROOT / "benchmarks"
OWN_MOUNTS = ["unshare", "--mount"]
# The words that nightly.py and queries.py ask for. Each takes the place of one topic's first word.
ASKED = ["france", "guitar", "river", "doctor", "church"]
ASKED += ["computer", "horse", "january", "king", "beautiful"]

# Each command line, and a pattern for what it must print. The longest come first.
COMMANDS = {
    "year.py text.txt --foreign text.txt --sets pairs.txt --nights 18 --window 8 --day 150": (
        r"Problems: 0"
    ),
    "nightly.py --corpora text.txt --sets pairs.txt --nights 1": r"(\w+: [\d,]+ rows, equal\n){5}",
    "bad_days.py text.txt text.txt text.txt --kinds Base64 --sizes 500 --days 1": r"0 of 3 good",
    "startup.py rows.jsonl --repeats 1": r"\| plot store",
    "faults.py text.txt --kills 1 --free": r"kill -9.*right counts",
    "classifiers.py rows.jsonl rows.jsonl --models linear naive_bayes bilstm": r"\| bilstm",
    "real_labels.py rare rows.jsonl rows.jsonl --seeds 1": r"\| 3% \| 0",
    "real_labels.py several rows.jsonl rows.jsonl --models linear": r"\| scikit-learn",
    "classifier_speed.py training rows.jsonl rows.jsonl --turns 1": r"\| tree",
    "classifier_speed.py prediction rows.jsonl text.txt --copies 1": r"Peak",
    "spark_ml.py text.txt pairs.txt --memory 1g --turns 1": r"\| transform, from text",
    "serving.py rows.jsonl --turns 1": r"\| Vectors",
    "networks.py rows.jsonl --flatten-rows 300": r"\| flatten",
    "scale.py text.txt --copies 1 2 --collect --set training.epochs=1": r"\| worker, MB",
    "shapes.py text.txt --only lists": r"\| Token lists",
    "word_vectors.py text.txt pairs.txt --methods skipgram --peers gensim mllib": r"MLlib skipgram",
    "subwords.py text.txt pairs.txt --gensim": r"Typos",
    "tfidf.py text.txt --ngrams 2 --repeats 1 --memory 1g": r"\| scikit-learn",
    "cooccurrence.py text.txt --runs 1": r"of which 0 differ",
    "workers.py quality {prepared} pairs.txt --workers 2": r"\| skipgram \| 2",
    "workers.py speed {prepared} --turns 1": r"the median ratio",
    "workers.py simulated {prepared} pairs.txt --workers 2": r"\| skipgram",
    "workers.py mllib {prepared} pairs.txt --workers 2": r"\| Partitions",
    "gpu.py {prepared} pairs.txt analogies.txt --epochs 1 --cores 1": r"CPU[^@]+gensim's epoch",
    "queries.py {trained} analogies.txt --words 2000": r"similar STORE King",
    "sessions.py sessions.jsonl --nights 1": r"shuffled: 1 file.*\n70% new items: published",
    "neighbours.py {trained} --words 1000": r"\| 1,000 \| exact",
    "search.py quality documents.jsonl queries.jsonl": r"\| A store with vectors",
    "search.py speed text.txt": r"\| bm25s",
    "remote.py --folders 20 --megabytes 1": r"from S3",
    "zipf_corpus.py zipf.txt --words 100": r"^$",
}


def test_every_script_has_a_command_or_is_imported_by_one():
    sources = {file.name: file.read_text() for file in FOLDER.glob("*.py")}
    imported = re.findall(r"^ *(?:from|import) (\w+)", "\n".join(sources.values()), re.MULTILINE)
    scripts = {
        name
        for name, source in sources.items()
        if "__main__" in source or name.removesuffix(".py") not in imported
    }
    assert scripts == {command.split()[0] for command in COMMANDS}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    lines = [re.sub(r"t(\d)w0", lambda m: ASKED[int(m[1])], line) for line in phrase_lines(3000)]
    write_lines(folder / "text.txt", lines)
    pairs = [f"t{a}w1 t{b}w2 {int(a == b)}" for a in range(10) for b in range(10)]
    write_lines(folder / "pairs.txt", pairs)
    analogies = [f"t{a}w1 t{a}w2 t{a + 1}w1 t{a + 1}w2" for a in range(9)]
    write_lines(folder / "analogies.txt", [": topics", *analogies])
    rows = [row | {"text": f"{row['text']} good"} for row in labelled_rows(1002)]
    write_rows(folder / "rows.jsonl", rows)
    write_rows(folder / "sessions.jsonl", ({"items": items} for items in shop_sessions(6000)))
    write_rows(folder / "documents.jsonl", ({"id": str(n), "text": x} for n, x in enumerate(lines)))
    write_rows(folder / "queries.jsonl", [{"text": lines[0], "relevant": ["0"]}])
    return folder


@pytest.fixture(scope="module")
def prepared(inputs, spark):
    features(inputs / "prepared", inputs / "text.txt", spark=spark)
    return inputs / "prepared"


@pytest.fixture(scope="module")
def trained(inputs, spark):
    train(inputs / "trained", inputs / "text.txt", spark=spark)
    return inputs / "trained"


def script_and_experiment(line):
    return re.match(r"\S+( [a-z]+(?= ))?", line)[0]


@pytest.mark.benchmark
@pytest.mark.parametrize("line", COMMANDS, ids=script_and_experiment)
def test_a_script_runs(line, inputs, request, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("KERAS_BACKEND", "tensorflow")
    stores = {name: request.getfixturevalue(name) for name in re.findall(r"{(\w+)}", line)}
    script, *arguments = (word.format(**stores) for word in line.split())
    command, expected = [sys.executable, FOLDER / script, *arguments], COMMANDS[line]
    if script == "faults.py" and can_mount(inputs):
        command, expected = [*OWN_MOUNTS, *command, 0], rf"{expected}.*\n\| 0 MB free"
    if script == "year.py":
        command = [*OWN_MOUNTS, *command] if can_mount(inputs) else [*command, "--s3"]
    printed = run(*command, cwd=inputs).stdout
    assert re.search(expected, printed), printed


def can_mount(folder):
    """Whether a script can have its small disk, in a mount namespace that ends with it."""
    mount = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", folder]
    return subprocess.run(mount, capture_output=True).returncode == 0
