"""The gate and quarantine."""

from functools import partial

import numpy as np
import pytest

from sparknlp_embed import (
    Settings,
    accept,
    diff,
    info,
    publish,
    train,
    versions,
)
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.release import vectors as release
from sparknlp_embed.store import checksums
from tests.corpora import (
    phrase_lines,
    word_counts,
    write_lines,
)


def test_garbage_is_set_aside_and_stays_out_until_it_is_accepted(nights):
    counts, garbage = word_counts(info(nights.store)), str(nights.add_garbage())
    for _ in range(2):
        with pytest.raises(HeldBackError, match=r"version 1 stays.*\n  .*garbage.txt fits"):
            nights.run()
        assert (nights.summary["exit_status"], nights.summary["quarantined"]) == (3, [garbage])
        assert nights.states == {1: "current"}
        summary = info(nights.store)
        assert (word_counts(summary), summary["outdated_tables"]) == (counts, [])

    nights.add("good.txt")
    summary = nights.run()
    assert (summary["version"], summary["documents"]) == (2, 2200)
    assert summary["quarantined"] == [garbage]
    assert nights.run(text={"strip_accents": True})["quarantined"] == [garbage]
    assert nights.run()["outcome"] == "unchanged"

    assert accept(nights.store, garbage) == {"accepted": [garbage]}
    assert nights.run()["documents"] == 4200


def test_a_version_that_fails_is_held_back_with_its_files_until_it_is_published(nights):
    counts, new = word_counts(info(nights.store)), str(nights.add("new.txt"))
    for _ in range(2):  # the retry trains nothing
        with pytest.raises(HeldBackError, match=r"version 2, and version 1 stays.*\n  drift"):
            nights.run(gate={"min_cosine_from_scratch": 1})
        assert (nights.summary["exit_status"], nights.summary["quarantined"]) == (3, [new])
        assert nights.states == {1: "current", 2: "held_back"}
        summary = info(nights.store)
        assert (word_counts(summary), summary["outdated_tables"]) == (counts, [])
    assert info(f"{nights.store}@2")["documents"] == 2200
    # With other words the gate could not check the file, so it gets no other trial.
    assert nights.run(text={"strip_accents": True})["quarantined"] == [new]
    assert publish(nights.store, 2) == {"version": 2, "replaced": 3}
    assert nights.run(dry_run=True)["added"] == [new]


def test_a_file_that_turned_to_garbage_is_out_until_it_changes(nights):
    nights.add("1.txt")
    nights.run()
    nights.add_garbage("1.txt")
    for _ in range(2):
        with pytest.raises(HeldBackError, match="version 2 stays"):
            nights.run()
    assert info(nights.store)["documents"] == 2200
    assert len(nights.add("1.txt").read_text()) and nights.run(dry_run=True)["quarantined"] == []


def test_garbage_in_place_of_the_only_file_leaves_the_version_served(nights):
    nights.add_garbage("base.txt")
    for _ in range(2):
        with pytest.raises(HeldBackError, match=r"base\.txt fits"):
            nights.run()
    assert (info(nights.store)["version"], info(nights.store)["outdated_tables"]) == (1, [])


def test_a_collapse_is_held_back_without_blaming_the_new_files(nights):
    nights.add("small.txt", phrase_lines(900, seed=1))
    (nights.text / "base.txt").unlink()
    for _ in range(2):
        with pytest.raises(HeldBackError, match="corpus_size: 900 documents after 2,000"):
            nights.run()
    assert (nights.states, nights.summary["quarantined"]) == ({1: "current", 2: "held_back"}, [])
    assert nights.run(gate={"min_corpus_share": 0.4})["version"] == 3


def spoil_vectors(monkeypatch, spoil):
    """Let training go wrong in a way that it does not notice itself."""
    train_model = release.train_model

    def spoiled(*arguments):
        trained = train_model(*arguments)
        file = (trained.folder / "vectors.npy").uri
        np.save(file, spoil(np.load(file), trained.status))
        return trained

    monkeypatch.setattr(release, "train_model", spoiled)


def test_train_is_gated_on_loss_drift_and_the_users_scores(nights, spark, tmp_path, monkeypatch):
    pairs = [f"t{a}w1\tt{b}w2\t{int(a == b)}" for a in range(10) for b in (a, (a + 1) % 10)]
    files = [write_lines(tmp_path / "pairs.tsv", pairs)]
    spoil_vectors(monkeypatch, lambda vectors, _: np.random.default_rng(0).permutation(vectors))
    settings = Settings(training={"seed": 1}, gate={"evaluation_files": files})
    with pytest.raises(HeldBackError):
        train(nights.store, settings=settings, spark=spark)
    assert versions(nights.store)[-1]["failed"] == ["loss", "drift", "score:pairs.tsv"]
    scores = diff(nights.store, 2, evaluation_files=files)["scores"]["pairs.tsv"]
    assert scores["old"] > 0.8 > 0.5 > scores["new"]
    assert train(nights.store, spark=spark)["version"] == 1  # the seed was not remembered


def test_non_finite_vectors_are_never_published(nights, monkeypatch):
    def with_nan(vectors, status):
        status.non_finite_words = 1
        return vectors * np.nan

    spoil_vectors(monkeypatch, with_nan)
    with pytest.raises(HeldBackError, match="finite"):
        nights.run(full=True, gate={"enabled": False})
    with pytest.raises(InputError, match="NaN"):
        publish(nights.store, 2)


@pytest.mark.parametrize("words_a_line", [6, 24])
def test_garbage_is_found_in_short_lines_and_behind_good_text(nights, words_a_line):
    words = nights.add_garbage().read_text().split()
    lines = [" ".join(words[n : n + words_a_line]) for n in range(0, len(words), words_a_line)]
    nights.add("garbage.txt", phrase_lines(2000, seed=1) + lines)
    with pytest.raises(HeldBackError, match="fits version 1"):
        nights.run()


def test_other_settings_retry_a_night_and_a_forced_one_leaves_the_gate_on(nights, spark):
    nights.add("good.txt")
    with pytest.raises(HeldBackError, match="in quarantine"):
        nights.run(gate={"min_cosine_from_scratch": 1})
    assert nights.run(gate={"enabled": False})["documents"] == 2200
    garbage = nights.add_garbage()
    for run in lambda: train(nights.store, spark=spark), nights.run:
        with pytest.raises(HeldBackError, match="fits version 3"):
            run()
    assert nights.summary["quarantined"] == [str(garbage)]
    assert nights.run(gate={"min_new_text_fit": -1})["documents"] == 4200


def touch_all(nights):
    for file in nights.text.iterdir():
        file.write_bytes(file.read_bytes())


def test_touching_copying_and_renaming_files_releases_nothing(nights, monkeypatch):
    garbage = nights.add_garbage()
    touch_all(nights)
    with pytest.raises(HeldBackError, match="set aside"):
        nights.run()
    assert nights.summary["quarantined"] == [str(garbage)]

    touch_all(nights)
    garbage = garbage.rename(garbage.with_name("renamed.txt"))
    reads = []
    monkeypatch.setattr(checksums, "checksum_of", partial(count_read, checksums.checksum_of, reads))
    for _ in range(2):
        with pytest.raises(HeldBackError, match="set aside"):
            nights.run()
    assert sorted(name for name in reads if name.endswith(".txt")) == ["base.txt", "renamed.txt"]
    assert (nights.states, info(nights.store)["documents"]) == ({1: "current"}, 2000)
    assert nights.summary["quarantined"] == [str(garbage)]


def count_read(checksum_of, reads, file):
    reads.append(file.name)
    return checksum_of(file)
