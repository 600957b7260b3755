"""The gate, quarantine and history."""

import json
import shutil
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from sparknlp_embed import (
    Settings,
    Vectors,
    accept,
    diff,
    export,
    history,
    import_vectors,
    info,
    nightly,
    pin,
    publish,
    rollback,
    status,
    train,
    train_classifier,
    versions,
)
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.release import vectors as release
from sparknlp_embed.store import checksums
from sparknlp_embed.store.location import Location
from tests.corpora import (
    labelled_rows,
    phrase_lines,
    query,
    snapshot,
    word_counts,
    write_lines,
    write_rows,
)


def states(nights):
    return {row["version"]: row["state"] for row in versions(nights.store)}


def test_garbage_is_set_aside_and_stays_out_until_it_is_accepted(nights):
    counts, garbage = word_counts(info(nights.store)), str(nights.add_garbage())
    for _ in range(2):
        with pytest.raises(HeldBackError, match=r"version 1 stays.*\n  .*garbage.txt fits"):
            nights.run()
        assert (nights.summary["exit_status"], nights.summary["quarantined"]) == (3, [garbage])
        assert states(nights) == {1: "current"}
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
        assert states(nights) == {1: "current", 2: "held_back"}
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


def test_a_rollback_brings_back_the_way_that_inputs_were_read(spark, tmp_path):
    rows = [{"text": line, "title": line[:14]} for line in phrase_lines(300)]
    store, file = tmp_path / "store", write_rows(tmp_path / "a.jsonl", rows)
    given = Settings(training={"method": "svd", "dimensions": 12}, nightly={"settle_seconds": 0})
    tokens = nightly(store, file, given, spark=spark)["tokens"]
    both = Settings(input={"text_column": ["text", "title"]})
    assert nightly(store, settings=both, spark=spark)["tokens"] > tokens
    assert rollback(store)["quarantined"] == []
    summary = nightly(store, spark=spark)
    assert (summary["outcome"], summary["tokens"]) == ("unchanged", tokens)


def test_a_collapse_is_held_back_without_blaming_the_new_files(nights):
    nights.add("small.txt", phrase_lines(900, seed=1))
    (nights.text / "base.txt").unlink()
    for _ in range(2):
        with pytest.raises(HeldBackError, match="corpus_size: 900 documents after 2,000"):
            nights.run()
    assert (states(nights), nights.summary["quarantined"]) == ({1: "current", 2: "held_back"}, [])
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


def test_a_rollback_sticks_and_ids_outlast_it(nights):
    bad = nights.add("1.txt", [*phrase_lines(100, seed=1), "t1w1 first " * 5])
    first_id = dict(
        query(nights.run(training={"dimensions": 16}), "select token, id from vectors")
    )["first"]
    assert rollback(nights.store) == {"version": 1, "replaced": 2, "quarantined": [str(bad)]}
    assert Vectors.load(nights.store).matrix.shape == (300, 24)
    summary = nights.run()
    assert (summary["outcome"], summary["version"], summary["documents"]) == ("unchanged", 1, 2000)
    with pytest.raises(InputError, match="no version from before"):
        rollback(nights.store)
    with pytest.raises(InputError, match="listed as rolled back"):
        rollback(nights.store, 2)

    nights.add("2.txt", ["t1w1 second second first " * 5])
    ids = dict(query(nights.run(), "select token, id from vectors"))
    assert (ids["first"], ids["second"]) == (first_id, first_id + 1)
    assert states(nights) == {1: "published", 2: "rolled_back", 3: "current"}


def test_a_candidate_changes_nothing_until_it_is_published(nights, spark):
    settings = Settings(training={"dimensions": 8})
    for _ in range(2):
        assert train(nights.store, settings=settings, name="small", spark=spark)["version"] == 2
    assert Vectors.load(f"{nights.store}@small").matrix.shape == (300, 8)
    assert (nights.run()["outcome"], states(nights)) == (
        "unchanged",
        {1: "current", 2: "candidate"},
    )
    assert diff(nights.store, "small")["cosine"] is None
    publish(f"{nights.store}@small")
    assert (nights.run()["outcome"], info(nights.store)["version"]) == ("unchanged", 2)
    for name, section, message in (
        ("7", {}, "digits alone"),
        ("x", {"min_count": 1}, "all versions share"),
    ):
        with pytest.raises(InputError, match=message):
            train(nights.store, settings=Settings(vocabulary=section), name=name, spark=spark)


def test_retention_spares_the_pinned_the_just_replaced_and_other_peoples_files(nights):
    pin(nights.store)
    nights.run(full=True, retention={"versions": 1, "runs": 1})
    folder = nights.store / "versions"
    mine = [write_lines(folder / "000002" / name, ["mine"]) for name in ("a.txt", "state/b.npy")]
    shutil.copytree(folder / "000002", folder / "000900")
    for _ in range(2):
        nights.run(full=True)
    assert states(nights) == {1: "published", 901: "published", 902: "current"}
    assert [path for path in sorted((folder / "000002").rglob("*")) if path.is_file()] == mine
    assert (folder / "000900" / "vectors.npy").exists()
    assert len([*(nights.store / "runs").iterdir()]) == 1

    assert [drift["version"] for drift in nights.summary["drift_from_pinned"]] == [1]
    families = text_string_to_metric_families((nights.store / "metrics.prom").read_text())
    metrics = {(s.name, s.labels.get("since")): s.value for f in families for s in f.samples}
    assert metrics["sparknlp_embed_version", None] == 902
    assert metrics["sparknlp_embed_drift_cosine", "pinned_1"] == pytest.approx(1)


def test_a_night_that_dies_at_any_step_serves_a_whole_version_and_recovers(
    nights, tmp_path, monkeypatch
):
    """The store is copied after each file that a night moves into it, as a kill would leave it."""
    nights.add("base.txt", phrase_lines(2100))
    copies, move_to = {}, Location.move_to

    def move_and_copy(source, target):
        move_to(source, target)
        if target.name.endswith(".json") and not {"runs", "_staging"} & set(target.uri.split("/")):
            name = f"{len(copies)}-{target.name}"
            copies[name] = shutil.copytree(nights.store, tmp_path / name)

    with monkeypatch.context() as patch:
        patch.setattr(Location, "move_to", move_and_copy)
        counts = word_counts(nights.run())
    served = []
    for copy in copies.values():
        current = json.loads((copy / "current.json").read_text())
        assert len(np.load(copy / current["files"]["matrix"])) == len(Vectors.load(copy)) == 300
        served.append(current["version"])
    assert served == sorted(served) and set(served) == {1, 2}
    for name in [name for name in copies if name.endswith(("manifest.json", "history.json"))]:
        nights.store = copies[name]
        summary = nights.run()
        assert (
            word_counts(summary),
            info(f"{nights.store}@{summary['version']}")["documents"],
        ) == (counts, 2100)
        assert len([*(nights.store / "versions").iterdir()]) == 2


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


def test_a_rollback_to_an_import_keeps_the_corpus_and_the_next_version_is_gated(
    nights, spark, tmp_path
):
    export(nights.store, tmp_path / "own.txt")
    import_vectors(nights.store, tmp_path / "own.txt")
    train(nights.store, spark=spark)
    assert rollback(nights.store) == {"version": 2, "replaced": 3, "quarantined": []}
    garbage = nights.add_garbage()
    with pytest.raises(HeldBackError, match=r"version 2 stays.*\n  .* fits version 1"):
        nights.run()
    assert nights.summary["quarantined"] == [str(garbage)]
    nights.add("new.txt", phrase_lines(60, seed=1))
    summary = nights.run()
    assert (summary["version"], summary["documents"], summary["vocabulary_size"]) == (4, 2060, 300)
    passed = {check["name"] for check in nights.summary["checks"] if check["passed"]}
    assert passed == {
        "finite",
        "repetition",
        "known_words",
        "new_text",
        "variety",
        "corpus_size",
        "loss",
    }


def test_a_candidate_changes_nothing_that_another_run_reads(nights, spark, tmp_path):
    def shared():
        files = snapshot(nights.store).items()
        return {p: text for p, text in files if not {"versions", "history.json"} & set(p.parts)}

    before, other = shared(), write_lines(tmp_path / "other.txt", ["other words"])
    for arguments in (
        {"settings": Settings(input={"window_days": 1e-9})},
        {"settings": Settings(input={"text_column": "title"})},
        {"inputs": other},
        {"inputs": other, "remove_inputs": nights.text},
    ):
        with pytest.raises(InputError, match="cannot go with --name"):
            train(nights.store, name="x", spark=spark, **arguments)
    nights.add("new.txt")
    narrow = Settings(cooccurrence={"window": 2}, retention={"runs": 1})
    assert train(nights.store, settings=narrow, name="x", spark=spark)["documents"] == 2000
    assert shared() == before and len(history(nights.store)) == 6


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
    assert (states(nights), info(nights.store)["documents"]) == ({1: "current"}, 2000)
    assert nights.summary["quarantined"] == [str(garbage)]


def count_read(checksum_of, reads, file):
    reads.append(file.name)
    return checksum_of(file)


def test_status_and_history_show_each_model_and_not_only_the_last_command(nights, spark, tmp_path):
    file = nights.add("new.txt")
    with pytest.raises(HeldBackError):
        nights.run(gate={"min_cosine_from_scratch": 1})
    between = datetime.now(UTC)
    train_classifier(nights.store, write_rows(tmp_path / "a.jsonl", labelled_rows(30)), spark=spark)
    found = status(nights.store)
    assert (found["command"], found["exit_status"], found["worst_exit_status"]) == (
        "classify train",
        0,
        3,
    )
    assert {name: (m["current"], m["held_back"]) for name, m in found["models"].items()} == {
        "vectors": (1, 2),
        "classifier:default": (1, None),
    }
    (entry,) = found["quarantine"]
    assert entry["file"] == str(file) and "version 2 failed drift" in entry["reason"]
    assert status(nights.store, between)["worst_exit_status"] == 0

    publish(nights.store, 2)
    assert publish(nights.store, 1)["quarantined"] == [str(file)]
    assert [(row["command"], row["outcome"], row["version"]) for row in history(nights.store)] == [
        ("rollback", "done", 1),
        ("publish", "done", 2),
        ("classify train", "published", 1),
        ("nightly", "held_back", 2),
        ("nightly", "published", 1),
    ]


def test_loaded_vectors_outlast_their_version(nights):
    vectors = Vectors.load(nights.store)
    expected = Vectors.load(nights.store).embed("t1w1 t2w2", weighting="idf")
    shutil.rmtree(nights.store)
    assert np.array_equal(vectors.embed("t1w1 t2w2", weighting="idf"), expected)
