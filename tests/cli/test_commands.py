import json
import logging
import subprocess
import sys

import pytest

from sparknlp_embed.cli.app import main
from sparknlp_embed.cli.console import logging_to_console
from tests.corpora import write_lines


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


def test_similar_and_export(command, trained_store, tmp_path):
    neighbours = json.loads(command("similar", trained_store, "T3W4", "--json", "--top", 3)[1])
    assert [(list(row), row["token"][:2]) for row in neighbours] == [(["token", "score"], "t3")] * 3
    assert command("export", trained_store, "a.txt", "--format", "word2vec")[0] == 0
    assert (tmp_path / "a.txt").read_text().startswith("300 100\n")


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
    assert "typer" in imported
    assert not imported & {"pyspark", "tensorflow", "keras"}


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_is_a_bar_on_a_terminal_and_plain_lines_elsewhere(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with logging_to_console(verbose=False):
        for share in (0.4, 0.5):
            logging.getLogger("sparknlp_embed.x").info(f"at {share}", extra={"share_done": share})
    err = capsys.readouterr().err
    assert "at 0.4" in err
    assert ("━" in err, "\x1b" in err, "at 0.5" in err) == (terminal,) * 3
