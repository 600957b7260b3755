import json
import logging
import shutil
import subprocess
import sys

import pytest

from sparknlp_embed import features
from sparknlp_embed.cli.app import main
from sparknlp_embed.cli.console import logging_to_console
from tests.corpora import labelled_rows, write_lines, write_rows


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        return exit_info.value.code, *capsys.readouterr()

    return run


def test_info_has_the_promised_keys(command, trained_store):
    status, out, _ = command("info", trained_store, "--json")
    summary = json.loads(out)
    assert (status, summary["version"], summary["rejected"]) == (0, 1, {})
    assert (summary["documents"], summary["tokens"]) == (6000, 150_000)
    assert {"vocabulary", "vectors", "documents"} <= summary["tables"].keys()
    assert summary["seconds"]["prepare"] > 0 < summary["seconds"]["train"]
    assert "150,000" in command("info", trained_store)[1]


def test_a_terminal_is_shown_escape_sequences_as_text(command, tmp_path):
    write_lines(tmp_path / "a\x1b[2J.vec", ["a 1 1", "\x1b]0;x\x07 1 2", "a 2 2", "b 1 1"])
    for arguments in (
        ["similar", "a"],
        ["similar", "\x1b[2J"],
        ["odd-one-out", "a", "b", "\x1b]0;x\x07"],
    ):
        _, out, err = command(arguments[0], "a\x1b[2J.vec", *arguments[1:])
        assert "\x1b" not in out + err and "a\\x1b[2J.vec repeats" in err
    assert out == "\\x1b]0;x\\x07\n"


def test_similar_and_export(command, trained_store, tmp_path):
    neighbours = json.loads(command("similar", trained_store, "T3W4", "--json", "--top", 3)[1])
    assert [(list(row), row["token"][:2]) for row in neighbours] == [(["token", "score"], "t3")] * 3
    assert command("export", trained_store, "a.txt", "--format", "word2vec")[0] == 0
    assert (tmp_path / "a.txt").read_text().startswith("300 100\n")


def test_a_file_of_queries_gets_a_list_for_each_line(command, tmp_path, spark):
    write_lines(tmp_path / "a.txt", ["red foxes", "a blue car"])
    features("store", "a.txt", spark=spark)
    (tmp_path / "q.txt").write_bytes(b"\xef\xbb\xbfThe fox\r\n\r\nblue ship\r\n\r\n")
    status, out, err = command("documents", "store", "--queries", "q.txt", "--json")
    found = [[row["document_id"][-7:] for row in own] for own in json.loads(out)]
    assert (status, found) == (0, [["a.txt:1"], [], ["a.txt:2"]])
    assert "the, ship" in err
    assert "blue ship: (ignored: ship)" in command("documents", "store", "--queries", "q.txt")[1]
    assert command("documents", "store", "fox", "--queries", "q.txt")[0] == 2


def test_the_queries_on_an_imported_file(command, tmp_path):
    rows = ["man 1 1 0", "woman -1 1 0", "king 1 0 1", "queen -1 0 1", "Paris 0 -1 -1"]
    write_lines(tmp_path / "a.vec", rows)
    write_lines(tmp_path / "q.txt", [": royal", "man king woman queen", "a b c d"])
    assert command("import", "store", "a.vec")[0] == command("import", "a.vec", "store")[0] == 0

    def answer(*arguments):
        assert command(*arguments)[0] == 0
        return json.loads(command(*arguments, "--json")[1])

    assert answer("analogy", "store", "man", "king", "woman")[0]["token"] == "queen"
    assert answer("similarity", "a.vec", "man", "king") == pytest.approx(
        {"similarity": 0.5, "distance": 2**0.5}
    )
    assert answer("odd-one-out", "store@1", "man", "king", "Paris") == {"token": "Paris"}
    assert list(answer("similar", "store", "man", "king")) == ["man", "king"]
    (scores,) = answer("evaluate", "store", "q.txt")
    assert [scores[key] for key in ("score", "score_all", "coverage")] == [1, 0.5, 0.5]
    assert answer("bias", "store", "--word", "queen")["ranking"][0]["score"] < 0
    assert [row["state"] for row in answer("versions", "store")] == ["published", "current"]
    assert answer("diff", "store")["cosine"] == pytest.approx(1)
    assert answer("report", "store")["report"] == f"{tmp_path}/store/versions/000002/report.html"


def test_the_classify_commands(command, spark, tmp_path):
    rows = ["--input", write_rows(tmp_path / "a.jsonl", labelled_rows(60))]
    status, _, err = command(
        "classify", "train", *rows, "--output", "s", "--set", "training.epochs=3"
    )
    assert status == 0 and "no effect on linear: training.epochs" in err
    found = json.loads(command("classify", "evaluate", "s", *rows, "--json")[1])
    assert [found[key] for key in ("accuracy", "precision", "recall", "f1")] == [1] * 4
    assert command("classify", "evaluate", "s@1", *rows)[1].split()[-4:] == ["NA", "0", "0", "20"]
    assert command("classify", "predict", "s", *rows, "--output", "out")[0] == 0
    assert (tmp_path / "out" / "_SUCCESS").exists()
    status, _, err = command("classify", "evaluate", "s@other", *rows)
    assert status == 2 and 'no classifier "other"' in err


def test_status_exits_as_the_last_run_did(command, trained_store, tmp_path):
    store = shutil.copytree(trained_store, tmp_path / "store")
    assert command("status", store, "--since", "2020-01-01T00:00:00+02:00")[0] == 0
    assert command("status", store, "--since", "2999-01-01")[0] == 1
    assert command("nightly", "--output", store, "--input", "absent")[0] == 2
    status, out, _ = command("status", store, "--json")
    assert (status, json.loads(out)["outcome"]) == (2, "failed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --output store --input missing.txt", "missing.txt does not exist"),
        ("train --output store --input empty.txt", "the corpus is empty"),
        ("train --output store --input marks.txt", "1 documents and 0 words"),
        ("run --output store --input reviews.csv", "--set input.text_column=review"),
        ("prepare --output store", "--input PATH"),
        ("train --output store --input marks.txt --set training.epoch=1", "training.epochs"),
        ("train --output store --input marks.txt --set epochs", "section.key=value"),
        ("train --output marks.txt --input marks.txt", "is a file"),
        ("info store", "is not a store"),
        ("similar . word", "has no store.json"),
    ],
)
def test_bad_input_exits_2_with_a_short_message(command, tmp_path, arguments, message):
    write_lines(tmp_path / "empty.txt", [])
    write_lines(tmp_path / "marks.txt", ["?!"])
    write_lines(tmp_path / "reviews.csv", ["id,review", "1,good"])
    status, out, err = command(*arguments.split())
    assert (status, out) == (2, "")
    assert err.startswith("error: ") and message in err and len(err.splitlines()) <= 3
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    "arguments",
    ["--help", "train --output x --set a=1", "train --output x --input y", "similar {} t0w0"],
)
def test_light_commands_import_neither_spark_nor_tensorflow(trained_store, tmp_path, arguments):
    program = ["-X", "importtime", "-c", "from sparknlp_embed.cli.app import main; main()"]
    arguments = arguments.format(trained_store).split()
    done = subprocess.run(
        [sys.executable, *program, *arguments], capture_output=True, text=True, cwd=tmp_path
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "Traceback" not in done.stderr
    assert not imported & {"pyspark", "tensorflow", "keras"}


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_a_bar_on_a_terminal_and_plain_lines_elsewhere(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with logging_to_console():
        for share in (0.4, 0.5):
            logging.getLogger("sparknlp_embed.x").info(f"at {share}", extra={"share_done": share})
    err = capsys.readouterr().err
    assert "at 0.4" in err
    assert ("━" in err, "\x1b" in err, "at 0.5" in err) == (terminal,) * 3
