"""The versions of a store: rollbacks, candidates, retention, and what the history shows."""

import json
import shutil
import threading
from datetime import UTC, datetime

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from sparknlp_embed import (
    Settings,
    Vectors,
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
)
from sparknlp_embed.errors import HeldBackError, InputError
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
    assert nights.states == {1: "published", 2: "rolled_back", 3: "current"}


def test_a_candidate_changes_nothing_until_it_is_published(nights, spark):
    settings = Settings(training={"dimensions": 8})
    for _ in range(2):
        assert train(nights.store, settings=settings, name="small", spark=spark)["version"] == 2
    assert Vectors.load(f"{nights.store}@small").matrix.shape == (300, 8)
    assert (nights.run()["outcome"], nights.states) == (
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
    assert nights.states == {1: "published", 901: "published", 902: "current"}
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
    # A commit moves its files in threads, and a kill would stop them all at one instant.
    instant = threading.Lock()

    def move_and_copy(source, target):
        is_record = not {"runs", "_staging"} & set(target.uri.split("/"))
        with instant:
            move_to(source, target)
            if is_record and target.name.endswith(".json"):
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
