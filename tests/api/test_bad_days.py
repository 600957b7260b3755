"""Nights on which a feed brings something bad, or nothing."""

import base64
import gzip
import os
import random
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from sparknlp_embed import Settings, Vectors, accept, info, nightly, status, train, versions
from sparknlp_embed.errors import HeldBackError, InputError
from tests.corpora import phrase_lines, query, shuffled_lines, word_counts, write_rows

SPAM = "t1w1 buy pills t7w7 casino t7w8"


def base64_lines(count):
    generator = random.Random(0)
    return [base64.b64encode(generator.randbytes(57)).decode() for _ in range(count)]


def metrics(nights):
    families = text_string_to_metric_families((nights.store / "metrics.prom").read_text())
    samples = (sample for family in families for sample in family.samples)
    return {
        (s.name.removeprefix("sparknlp_embed_"), s.labels.get("kind")): s.value for s in samples
    }


def test_each_bad_file_is_set_aside_with_its_reason_and_the_good_one_is_published(nights):
    bad = {
        nights.add("denied.txt", ["<b>Access denied</b>"] * 7000): "100% repeated",
        nights.add("base64.txt", base64_lines(300)): "0% of its tokens",
        nights.add("shuffled.txt", shuffled_lines(300)): "fits version 1 by",
        nights.add(
            "words.txt", [f"t{n % 10}w{n // 10}" for n in range(300)] * 9
        ): "cannot be checked",
        nights.add("keywords.txt", phrase_lines(50, topics=1, words=8)): "few different words",
        nights.text / "latin.txt": "1 of 2 rows",
        nights.text / "Thumbs.db": "cannot tell the format",
        nights.text / "cut.txt.gz": "cannot read",
    }
    (nights.text / "latin.txt").write_bytes(b"one\ncaf\xe9\n")
    (nights.text / "Thumbs.db").write_bytes(b"\xd0\xcf\0\0")
    # Its start is sound, so only the task that reads it finds the fault.
    packed = gzip.compress("\n".join(phrase_lines(20_000)).encode())
    (nights.text / "cut.txt.gz").write_bytes(packed[:-100])
    nights.add("good.txt")
    assert str(nights.text / "latin.txt") in nights.run(dry_run=True)["set_aside"]

    summary = nights.run()
    assert (summary["version"], summary["documents"], summary["distinct_words"]) == (2, 2200, 300)
    reasons = {entry["file"]: entry["reason"] for entry in status(nights.store)["quarantine"]}
    assert reasons == summary["set_aside"] and len(reasons) == len(bad)
    assert [file.name for file, reason in bad.items() if reason not in reasons[str(file)]] == []
    assert metrics(nights)["run_files", "set_aside"] == len(bad)
    assert summary["repeated"][0] | {"file": ""} == {
        "text": "access denied",
        "copies": 7000,
        "file": "",
    }
    page = (nights.store / "versions/000002/report.html").read_text()
    assert "base64.txt has 0% of its tokens" in page and "<td>access denied</td>" in page
    assert nights.run()["outcome"] == "unchanged"


def test_an_unreadable_file_alone_gives_status_2_and_stops_a_person_and_a_first_run(
    nights, spark, tmp_path
):
    (file := nights.text / "latin.txt").write_bytes(b"one\ncaf\xe9\n")
    for run in (
        nights.run,
        nights.run,
        nights.prepare,
        lambda: nightly(tmp_path / "new", nights.text, spark=spark),
    ):
        with pytest.raises(InputError, match=r"latin\.txt: 1 of 2 rows"):
            run()
    with pytest.raises(InputError, match="has to be mended"):
        accept(nights.store, file)
    assert nights.run(input={"max_rejected_share": 0.5})["documents"] == 2001
    assert status(nights.store)["quarantine"] == []


def test_a_setting_that_makes_stored_files_unreadable_stops_the_night(nights):
    nights.add("good.txt")
    with pytest.raises(InputError, match=r"base\.txt"):
        nights.run(input={"format": "jsonl"})
    assert nights.run()["documents"] == 2200


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda lines: [], "has 0 tokens after 48,000"),
        (lambda lines: lines[:900], "has 21,600 tokens after 48,000"),
        (lambda lines: lines + base64_lines(200), "what was added to"),
        (lambda lines: base64_lines(200) + lines, "the start of"),
    ],
)
def test_a_changed_file_keeps_its_last_good_text_until_a_person_accepts_it(nights, change, reason):
    base, lines = nights.text / "base.txt", change(phrase_lines(2000))
    base.write_text("".join(f"{line}\n" for line in lines))
    with pytest.raises(HeldBackError, match=reason):
        nights.run()
    nights.add("good.txt", phrase_lines(1100, seed=1))
    assert nights.run()["documents"] == 3100
    accept(nights.store, base)
    summary = nights.run(gate={"min_corpus_share": 0.3})
    assert (summary["documents"], summary["quarantined"]) == (1100 + len(lines), [])


def test_many_small_files_are_judged_together(nights):
    for number in range(100):
        nights.add(f"page-{number}.txt", [f"Access denied. Your reference is {number}"])
    with pytest.raises(HeldBackError, match=r"100 file\(s\) are set aside"):
        nights.run()
    for number in range(100):
        nights.add(f"page-{number}.txt", [f"Access is denied. Your reference is {number}"])
    nights.add("small.txt", phrase_lines(3, seed=1))
    assert nights.run()["documents"] == 2003
    nights.add_garbage()
    assert nights.run(full=True)["version"] == 3


def test_a_night_without_new_tokens_makes_no_version_and_names_what_it_saw(nights):
    os.utime(nights.text / "base.txt", (time.time() - 86_400,) * 2)
    nights.add("1.txt", phrase_lines(10, seed=1))
    os.utime(nights.text / "1.txt", (time.time() - 7200,) * 2)
    nights.prepare(window_days=3)
    nights.run()
    (nights.text / "empty.txt").touch()
    (copy := nights.text / "copy.txt").write_bytes((nights.text / "1.txt").read_bytes())
    os.utime(old := nights.add("old.txt"), (time.time() - 5 * 86_400,) * 2)
    summary = nights.run()
    assert (summary["outcome"], len(versions(nights.store))) == ("unchanged", 2)
    assert summary["copies"] == {str(copy): str(nights.text / "1.txt")}
    assert summary["outside_window"] == [str(old)]
    (nights.text / "base.txt").write_text((nights.text / "base.txt").read_text())
    assert 0 < metrics(nights)["newest_text_age_seconds", None] < 7300


@pytest.mark.parametrize("method", ["skipgram", "svd"])
def test_a_repeated_line_is_counted_but_does_not_steer_the_vectors(start_nights, method):
    nights = start_nights(method=method, epochs=12, sample=0)
    nights.add("day.txt", phrase_lines(400, seed=1) + [f"{SPAM} {n}" for n in range(1000)])
    summary = nights.run()
    assert word_counts(summary)["casino"] == 1000 == summary["repeated"][0]["copies"]
    assert {word[:2] for word, _ in Vectors.load(nights.store).most_similar("t1w1")} == {"t1"}
    assert not Vectors.load(nights.store)["casino"].any()
    nights.run(full=True, training={"bound_repeats": False})
    assert Vectors.load(nights.store).similarity("t1w1", "casino") > 0.4
    if method == "svd":
        pair = "select max(weight) from cooccurrence"
        assert query(info(nights.store), pair) == query(summary, pair) >= [(1000,)]


def test_token_lists_keep_their_repeats(spark, tmp_path):
    lists = [line.split() for line in phrase_lines(300)] + [["t1w1", "t7w7", "t7w8"]] * 2000
    similarities = {}
    for kind, cell in ("lists", list), ("text", " ".join):
        file = write_rows(tmp_path / f"{kind}.jsonl", [{"text": cell(words)} for words in lists])
        train(
            tmp_path / kind,
            file,
            Settings(training={"method": "svd", "dimensions": 12}),
            spark=spark,
        )
        similarities[kind] = Vectors.load(tmp_path / kind).similarity("t1w1", "t7w7")
    assert similarities["lists"] > 0.8 > 0.5 > similarities["text"]


def test_each_emptied_file_waits_for_its_own_acceptance(nights):
    files = [nights.add(f"{number}.txt") for number in range(2)]
    (nights.text / "empty.txt").touch()
    nights.run()
    for documents, file in zip((2400, 2200), files, strict=True):
        file.write_text("")
        with pytest.raises(HeldBackError, match=f"1 file.*\n  {file} has 0 tokens"):
            nights.run()
        with pytest.raises(InputError, match="its last good text would be lost"):
            nights.run(text={"lowercase": False})
        assert info(nights.store)["documents"] == documents
        accept(nights.store, file)
        assert nights.run()["documents"] == documents - 200


def test_a_rotated_file_has_lost_nothing(nights):
    today = nights.add("today.txt")
    nights.run()
    today.rename(nights.text / "yesterday.txt")
    nights.add("today.txt", phrase_lines(5, seed=1))
    assert nights.run()["documents"] == 2205
