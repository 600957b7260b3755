import gzip
import json
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from sparknlp_embed import Settings, prepare
from sparknlp_embed.corpus import intake
from sparknlp_embed.errors import InputError
from tests.corpora import query, snapshot, stored_documents, write_lines
from tests.faults import KilledError, killed_at

ALL_WORDS = Settings(vocabulary={"min_count": 1})


def vocabulary(summary):
    return query(summary, "select id, token, count, document_count from vocabulary order by id")


def counts(summary):
    return {token: count for _, token, count, _ in vocabulary(summary)}


def test_mixed_formats_give_exact_counts_and_ids_in_count_order(spark, tmp_path):
    folder = tmp_path / "in"
    write_lines(folder / "a.txt", ["The cat, the DOG", "", "?!"])
    write_lines(folder / "b.csv", ["id,text", "1,the zebra"])
    (folder / "c.jsonl.gz").write_bytes(gzip.compress(b'{"text": "cat ant"}\n'))
    pd.DataFrame({"text": ["dog", None]}).to_parquet(folder / "d.parquet")
    summary = prepare(tmp_path / "store", folder, ALL_WORDS, spark=spark)
    assert vocabulary(summary) == [
        (2, "the", 3, 2),
        (3, "cat", 2, 2),
        (4, "dog", 2, 2),
        (5, "ant", 1, 1),
        (6, "zebra", 1, 1),
    ]
    assert [summary[key] for key in ("documents", "tokens", "empty_documents")] == [6, 9, 2]
    assert stored_documents(summary)[f"{folder}/a.txt:1"] == ["the", "cat", "the", "dog"]
    by_file = query(summary, "select file, sum(count) from counts group by file order by file")
    assert [total for _, total in by_file] == [4, 2, 2, 1]
    for folder in summary["tables"].values():
        assert spark.read.parquet(folder).count() == len(pd.read_parquet(folder))


def test_a_gzip_file_of_several_blocks_is_counted_exactly(spark, tmp_path):
    generator = random.Random(0)
    words = [f"w{'o' * 40}rd{n}" for n in range(3000)]
    lines = [generator.choices(words, k=20) for _ in range(22_000)]
    path = tmp_path / "a.txt.gz"
    path.write_bytes(gzip.compress("\n".join(map(" ".join, lines)).encode(), 1))
    summary = prepare(tmp_path / "store", path, spark=spark)
    assert counts(summary) == Counter(word for line in lines for word in line)
    assert query(summary, "select count(distinct part), count(distinct row) from documents") == [
        (3, 22_000)
    ]


def test_a_line_of_20_million_words_is_one_document_in_bounded_pieces(spark, tmp_path):
    path = write_lines(tmp_path / "a.txt", ["a b c d " * 5_000_000])
    summary = prepare(tmp_path / "store", path, spark=spark)
    assert [row[2:] for row in vocabulary(summary)] == [(5_000_000, 1)] * 4
    sizes = query(summary, "select sum(len(token_ids)), max(len(token_ids)) from documents")
    assert (summary["documents"], sizes) == (1, [(20_000_000, 32_768)])


def test_a_new_input_adds_and_a_rare_word_can_enter_later(spark, tmp_path):
    store = tmp_path / "store"
    first = write_lines(tmp_path / "1.txt", ["old " * 5 + "rare " * 3])
    assert vocabulary(prepare(store, first, spark=spark)) == [(2, "old", 5, 1)]
    summary = prepare(store, write_lines(tmp_path / "2.txt", ["rare " * 3]), spark=spark)
    assert vocabulary(summary) == [(2, "old", 5, 1), (3, "rare", 6, 2)]
    assert counts(prepare(store, remove_inputs=[tmp_path / "2.txt"], spark=spark)) == {"old": 5}


def test_changed_and_deleted_files_leave_no_trace(spark, tmp_path, caplog):
    for name in ("kept", "changed", "deleted"):
        write_lines(tmp_path / "in" / f"{name}.txt", [f"both {name}"])
    prepare(tmp_path / "store", tmp_path / "in", ALL_WORDS, spark=spark)
    write_lines(tmp_path / "in" / "changed.txt", ["both is new"])
    (tmp_path / "in" / "deleted.txt").unlink()
    summary = prepare(tmp_path / "store", spark=spark)
    assert "1 file(s) and 1 documents left the corpus" in caplog.text
    assert counts(summary) == {"both": 2, "kept": 1, "is": 1, "new": 1}
    assert sorted(stored_documents(summary).values()) == [["both", "is", "new"], ["both", "kept"]]
    assert {token for (token,) in query(summary, "select token from dictionary")} == {
        *counts(summary)
    }


def test_finished_work_is_skipped_and_changed_settings_redo_it(spark, tmp_path):
    store = tmp_path / "store"
    prepare(store, write_lines(tmp_path / "a.txt", ["A a b"]), ALL_WORDS, spark=spark)
    before = snapshot(store)
    prepare(store, spark=spark)
    assert snapshot(store) == before
    capped = prepare(store, settings=Settings(vocabulary={"max_size": 1}), spark=spark)
    assert (counts(capped), capped["words_over_max_size"]) == ({"a": 2}, 1)
    assert snapshot(store / "documents").items() <= before.items()
    cased = Settings(text={"lowercase": False}, vocabulary={"max_size": 9})
    assert counts(prepare(store, settings=cased, spark=spark)) == {"A": 1, "a": 1, "b": 1}


def test_each_input_keeps_its_own_way_of_being_read(spark, tmp_path):
    store = tmp_path / "store"
    prepare(store, write_lines(tmp_path / "a.txt", ["café"]), ALL_WORDS, spark=spark)
    (tmp_path / "b.txt").write_bytes("café".encode("cp1252"))
    prepare(store, tmp_path / "b.txt", Settings(input={"encoding": "cp1252"}), spark=spark)
    prepare(store, write_lines(tmp_path / "c.txt", ["café"]), spark=spark)
    assert counts(prepare(store, spark=spark)) == {"café": 3}


def test_a_few_bad_rows_are_listed_and_counted(spark, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [json.dumps({"text": "word"})] * 200 + ["{broken"])
    summary = prepare(tmp_path / "store", path, spark=spark)
    assert (summary["documents"], summary["rejected"]) == (200, {"not a JSON object": 1})
    assert query(summary, "select * from rejected") == [(str(path), 201, "not a JSON object")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"word\n" * 300_000 + b"\xff\n" * 9000, "9,000 of 309,000 rows"),
        ("a.txt.gz", gzip.compress(b"word\n" * 900_000)[:-20], r"cannot read .*a\.txt\.gz"),
    ],
    ids=["bad bytes", "cut short"],
)
def test_a_fault_late_in_a_file_leaves_the_store_as_it_was(spark, tmp_path, name, content, message):
    store = tmp_path / "store"
    prepare(store, write_lines(tmp_path / "good.txt", ["a"]), ALL_WORDS, spark=spark)
    before = snapshot(store)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as error:
        prepare(store, tmp_path / name, spark=spark)
    assert len(str(error.value).splitlines()) <= 5
    assert snapshot(store) == before


def test_a_vanished_input_is_an_error_not_a_deletion(spark, tmp_path):
    path = write_lines(tmp_path / "in" / "a.txt", ["a"])
    prepare(tmp_path / "store", path.parent, ALL_WORDS, spark=spark)
    before = snapshot(tmp_path / "store")
    path.unlink()
    with pytest.raises(InputError, match="--remove-input"):
        prepare(tmp_path / "store", spark=spark)
    assert snapshot(tmp_path / "store") == before


def test_no_frequent_word_is_an_error_that_leaves_no_store(spark, tmp_path):
    with pytest.raises(InputError, match=r"min_count=5: in 1 documents and 3 tokens.* count 2"):
        prepare(tmp_path / "new" / "store", write_lines(tmp_path / "a.txt", ["a a b"]), spark=spark)
    assert not (tmp_path / "new").exists()


def test_a_task_that_dies_after_writing_leaves_no_row_twice(spark, tmp_path, monkeypatch):
    stage_split, marker = intake.stage_split, str(tmp_path / "died")

    def dying_once(*arguments):
        from pyspark import TaskContext

        parts = list(stage_split(*arguments))
        if parts and TaskContext.get().attemptNumber() == 0:
            Path(marker).touch()
            raise OSError("lost")
        return parts

    monkeypatch.setattr(intake, "stage_split", dying_once)
    path = write_lines(tmp_path / "a.txt", ["a b", "a"])
    monkeypatch.setattr(stage_split, "__qualname__", "original")
    summary = prepare(tmp_path / "store", path, ALL_WORDS, spark=spark)
    assert Path(marker).exists()
    assert query(summary, "select count(*) from documents") == [(2,)]
    assert counts(summary) == {"a": 2, "b": 1}


def test_what_a_dead_run_left_is_cleared_and_nothing_else(spark, tmp_path):
    store = tmp_path / "store"
    prepare(store, write_lines(tmp_path / "a.txt", ["a"]), ALL_WORDS, spark=spark)
    write_lines(store / "documents" / "_notes.txt", ["mine"])
    before, more = snapshot(store), write_lines(tmp_path / "b.txt", ["a"])
    with pytest.raises(KilledError), killed_at("manifest.json"):
        prepare(store, more, spark=spark)
    assert len([*store.glob("documents/*.parquet")]) == 2 and (store / "_staging").exists()
    (store / "store.json").write_bytes(before[store / "store.json"])  # which forgets b.txt
    prepare(store, spark=spark)
    assert snapshot(store) == before
