"""What a night takes in, and what it makes of it."""

import json
import os
import re
import time
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pytest

from sparknlp_embed import Settings, Vectors, diff, features, info, nightly, prepare, versions
from sparknlp_embed.corpus import intake, update
from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.store.parts import ROW_GROUP_TOKENS
from sparknlp_embed.training import driver
from tests.corpora import cluster_purity, phrase_lines, query, snapshot, word_counts, write_lines


def ids(summary):
    return dict(query(summary, "select token, id from vocabulary"))


def test_a_night_with_nothing_new_changes_nothing(nights):
    before = snapshot(nights.store)
    assert (nights.run()["outcome"], nights.summary["exit_status"]) == ("unchanged", 0)
    assert snapshot(nights.store) == before


@pytest.mark.parametrize("method", ["skipgram", "glove"])
def test_a_warm_start_learns_a_new_word_and_leaves_the_old_in_place(start_nights, method):
    nights = start_nights(method=method, epochs=12, sample=0)
    old, old_ids = Vectors.load(nights.store), ids(info(nights.store))
    nights.add("1.txt", [line.replace("t3w1 ", "t3wnew ") for line in phrase_lines(400, seed=1)])
    summary = nights.run()
    new = Vectors.load(nights.store)
    assert [row["warm_start"] for row in versions(nights.store)] == [None, 1]
    assert ids(summary) == old_ids | {"t3wnew": 302}
    assert {word[:2] for word, _ in new.most_similar("t3wnew")} == {"t3"}
    assert mean_cosine(old, new) == pytest.approx(summary["drift"]["cosine"], abs=1e-5)
    assert mean_cosine(old, new) > 0.95  # the night is a fifth of the base
    assert cluster_purity(new.words, new.matrix) > 0.98
    if method == "skipgram":
        nights.run(full=True, training={"seed": 5})
        retrained, state = Vectors.load(nights.store), nights.store / "versions/000003/state"
        assert versions(nights.store)[-1]["warm_start"] is None
        assert mean_cosine(new, retrained) > 0.85
        summed = np.load(state / "input_vectors.npy") + np.load(state / "output_vectors.npy")
        # So the state has turned with the vectors.
        assert mean_cosine(retrained, Vectors(retrained.words, summed, new.tokenizer)) > 0.8
        assert (
            np.dot(*(own["t3w99"] / np.linalg.norm(own["t3w99"]) for own in (new, retrained))) > 0.8
        )


def mean_cosine(old, new):
    pairs = [(old[word], new[word]) for word in old.words]
    return np.mean([a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in pairs])


def test_tables_after_changing_nights_equal_those_from_scratch(
    nights, spark, tmp_path, monkeypatch
):
    monkeypatch.setattr(update, "count_vocabulary", counter := Mock(wraps=update.count_vocabulary))
    for number in range(5):  # a part each
        nights.add(
            f"{number}.txt", [*phrase_lines(50, seed=number), "rare words", f"only{number} " * 5]
        )
        nights.prepare()
    nights.add("1.txt", ["rare replaced"])
    summary = nights.run(nightly={"features": True}, gate={"min_corpus_share": 0})
    tally = counter.call_args.args[1]
    assert tally.totals and len(tally.added) == len(tally.removed) == 1
    counted = Counter(" ".join(file.read_text() for file in nights.text.iterdir()).split())
    assert word_counts(summary) == {word: n for word, n in counted.items() if n >= 5}
    assert "rare" in word_counts(summary) and summary["distinct_words"] == len(counted)
    scratch = features(tmp_path / "scratch", nights.text, spark=spark)
    for sql in (
        "select token, count, document_count from vocabulary",
        """select document_id, token, round(weight, 12) from terms join (
            select document_id, unnest(term_ids) id, unnest(weights) weight from tfidf
        ) using (id)""",
        """select least(a.token, b.token), greatest(a.token, b.token), weight from cooccurrence
            join vocabulary a on a.id = row_id join vocabulary b on b.id = column_id""",
    ):
        assert sorted(query(summary, sql)) == sorted(query(scratch, sql))
    assert diff(nights.store)["new_words"] == ["only0", "only2", "only3", "only4", "rare"]


def test_a_dry_run_lists_the_changes_and_writes_nothing(nights, tmp_path):
    added, changed = nights.add("new.txt"), nights.add("base.txt")
    before = {path: path.stat().st_mtime_ns for path in nights.store.rglob("*")}
    listing = nights.run(dry_run=True)
    assert (listing["added"], listing["changed"]) == ([str(added)], [str(changed)])
    changed.unlink()
    assert nights.run(dry_run=True)["removed"] == [str(changed)]
    assert {path: path.stat().st_mtime_ns for path in nights.store.rglob("*")} == before
    assert nightly(tmp_path / "new", added, Settings(nightly={"settle_seconds": 0}), dry_run=True)[
        "added"
    ]
    assert not (tmp_path / "new").exists()


def test_files_leave_with_the_window_but_never_all_of_them(nights):
    old = nights.add("old.txt", ["ancient " * 9])
    nights_ago(old, 3)
    assert "ancient" in word_counts(nights.prepare(window_days=4))
    assert "ancient" not in word_counts(nights.prepare(window_days=2))
    nights_ago(nights.text / "base.txt", 3)
    with pytest.raises(InputError, match="window_days"):
        nights.run()
    assert (info(nights.store)["documents"], nights.summary["exit_status"]) == (2000, 2)


def nights_ago(file, days):
    os.utime(file, (time.time() - days * 86_400,) * 2)


def test_a_file_that_is_open_or_unfinished_waits_for_the_next_night(nights):
    write_lines(nights.text / "upload.txt.part", ["half"])
    with (nights.text / "base.txt").open("a") as base, (nights.text / "new.txt").open("w") as new:
        for file in base, new:
            print("half a li", end="", file=file, flush=True)
        summary = nights.run()
        with pytest.raises(EmbedError, match=r"base\.txt again, and it is still being written"):
            nights.run(text={"lowercase": False})
    assert (summary["outcome"], summary["documents"]) == ("unchanged", 2000)
    assert summary["postponed"] == [base.name, new.name]
    assert nights.run(dry_run=True)["added"] == [new.name]


def test_a_file_that_grows_while_the_run_waits_is_postponed(nights, monkeypatch):
    file = nights.add("new.txt")
    monkeypatch.setattr(
        "sparknlp_embed.corpus.in_flight.time.sleep", lambda _: nights.add("new.txt", ["a"])
    )
    assert nights.run(dry_run=True, nightly={"settle_seconds": 60})["postponed"] == [str(file)]


@pytest.mark.parametrize("fails", [False, True])
def test_a_file_that_changes_as_it_is_read_is_left_out(nights, monkeypatch, fails):
    growing = nights.add("growing.txt", ["half " * 5])
    nights.add("whole.txt", ["whole " * 5])

    def take_in(context, sources, *others):
        staged = intake.take_in(context, sources, *others)
        if len(sources) == 2:
            nights.add("growing.txt", ["half " * 5, "more"])
            if fails:
                raise InputError("cut short")
        return staged

    monkeypatch.setattr(update, "take_in", take_in)
    assert {"half", "whole"} & word_counts(nights.prepare()).keys() == {"whole"}
    assert nights.summary["postponed"] == [str(growing)]


def test_phrases_stay_until_a_full_run_and_other_text_settings_start_afresh(nights, caplog):
    nights.add("1.txt", ["New York"] * 20)
    assert "new_york" in word_counts(nights.run(text={"phrases": True}))
    assert "from scratch, since the tokenizer changed" in caplog.text
    nights.add("base.txt", phrase_lines(2000) + ["new york", "los angeles"] * 20)
    (nights.text / "1.txt").unlink()  # so that no stored file is left
    assert word_counts(nights.run()).keys() >= {"new_york", "los", "angeles"}
    assert word_counts(nights.run(full=True)).keys() >= {"new_york", "los_angeles"}


def test_a_touch_does_not_keep_a_file_in_the_window(nights):
    old = nights.add("old.txt", ["ancient " * 9])
    nights_ago(old, 3)
    assert "ancient" in word_counts(nights.prepare(window_days=4))
    old.touch()
    assert "ancient" not in word_counts(nights.prepare(window_days=2))


def test_a_file_that_was_missing_for_under_a_month_keeps_its_age(nights, monkeypatch):
    old = nights.add("old.txt", ["ancient " * 9])
    nights_ago(old, 3)
    assert "ancient" in word_counts(nights.prepare(window_days=4))
    for days, is_new in (29, False), (31, True):
        old.unlink()
        nights.prepare(window_days=2)
        with monkeypatch.context() as later:
            later.setattr(
                time, "time_ns", lambda days=days: int(time.time() + days * 86_400) * 10**9
            )
            nights.prepare()
        nights.add("old.txt", ["ancient " * 9])
        assert ("ancient" in word_counts(nights.prepare())) == is_new


def test_the_files_of_a_removed_input_do_not_keep_their_age(nights, spark, tmp_path):
    old = write_lines(tmp_path / "other" / "old.txt", ["ancient " * 9])
    nights_ago(old, 3)
    prepare(nights.store, old.parent, spark=spark)
    prepare(
        nights.store, (), Settings(input={"window_days": 2}), remove_inputs=old.parent, spark=spark
    )
    old.touch()
    assert "ancient" in word_counts(prepare(nights.store, old.parent, spark=spark))


def test_a_sync_does_not_bring_in_a_file_that_was_too_old_to_be_read(nights):
    for name in "same", "edited", "widened":
        nights_ago(nights.add(f"{name}.txt", [f"{name} " * 9]), 3)
    nights.prepare(window_days=2)
    (nights.text / "same.txt").touch()
    nights.add("edited.txt", ["edited " * 10])
    assert {"same", "edited", "widened"} & word_counts(nights.prepare()).keys() == {"edited"}
    assert {"same", "edited", "widened"} <= word_counts(nights.prepare(window_days=4)).keys()


def test_a_night_of_real_size_replays_old_text_and_is_judged_on_held_out_text(
    spark, tmp_path, monkeypatch
):
    monkeypatch.setattr(driver, "warm_start", spy := Mock(wraps=driver.warm_start))
    monkeypatch.setattr(driver, "train_until_done", job := Mock(wraps=driver.train_until_done))
    store, text = tmp_path / "store", tmp_path / "text"
    write_lines(text / "base.txt", phrase_lines(25_000))  # 600,000 tokens
    settings = Settings(
        training={"dimensions": 12, "epochs": 1, "sample": 0}, nightly={"settle_seconds": 0}
    )
    nightly(store, text, settings, spark=spark)
    write_lines(text / "new.txt", phrase_lines(5000, seed=1))
    nightly(store, spark=spark)

    plan = job.call_args.args[0].plan
    is_new = np.array([name.startswith("000002") for name in plan.units.files])[plan.units.file_of]
    new, replayed = plan.units.tokens[is_new].sum(), plan.units.tokens[~is_new].sum()
    assert spy.call_count == 1 and plan.hold_out
    assert new == 120_000 <= replayed < 120_000 + ROW_GROUP_TOKENS + 24
    checks = {c["name"]: c for c in json.loads((store / "last_run.json").read_text())["checks"]}
    pairs = int(
        re.search(r"on ([\d,]+) pairs of held-out", checks["loss"]["detail"])[1].replace(",", "")
    )
    assert checks["loss"]["passed"] and checks["loss"]["value"] < 0.3
    assert pairs == pytest.approx(25_000 / 200 * 23, rel=0.3)  # of the base's passages


def test_a_dry_run_on_a_cluster_takes_checksums_in_tasks_and_writes_nothing(
    spark, tmp_path, monkeypatch
):
    monkeypatch.setattr("sparknlp_embed.runtime.spark.is_local", lambda master: False)
    monkeypatch.setattr("sparknlp_embed.runtime.spark.checksums_here", None)
    spark.createDataFrame([("some words",)], "text string").createOrReplaceTempView("dry")
    for number in range(70):
        write_lines(tmp_path / "text" / f"{number}.txt", [f"file {number}"])
    inputs, settings = ["table:dry", tmp_path / "text"], Settings(nightly={"settle_seconds": 0})
    plan = nightly(tmp_path / "store", inputs, settings, dry_run=True, spark=spark)
    assert (plan["decision"], len(plan["added"])) == ("from_scratch", 71)
    assert not (tmp_path / "store").exists()
