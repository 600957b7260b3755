"""A store that release 4da8cff made opens whole, answers as it did, and goes on."""

import json
import shutil
import tarfile
from itertools import count
from pathlib import Path

import pytest
from filelock import FileLock

import sparknlp_embed as embed
from sparknlp_embed.errors import HeldBackError
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.writing import writing
from tests.corpora import labelled_rows, phrase_lines, query, snapshot, write_lines, write_rows
from tests.faults import KilledError, killed_at
from tests.released.make_store import HOME, S3_STORE, answers

QUARANTINED = [str(HOME / "shuffled" / "4.txt"), str(HOME / "undone" / "3.txt")]


def unpack():
    shutil.rmtree(HOME, ignore_errors=True)
    with tarfile.open(Path(__file__).with_name("version_1.tar.xz")) as archive:
        archive.extractall(HOME, filter="data")


@pytest.fixture
def home():
    with FileLock(f"{HOME}.lock"):
        unpack()
        yield HOME
        shutil.rmtree(HOME)


@pytest.fixture(params=["folder", "s3"])
def released(request, home):
    """The store, and what the release answered about it."""
    expected = json.loads((home / "answers.json").read_text())[request.param]
    if request.param == "folder":
        return str(home / "folder"), expected
    request.getfixturevalue("s3_bucket")
    return upload(S3_STORE), expected


def upload(uri):
    for path in Location(str(HOME / "s3")).walk():
        with (Location(uri) / path).create() as file:
            file.write((HOME / "s3" / path).read_bytes())
    return uri


def assert_has(found, expected):
    """Every key of `expected` has its value. Later releases may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_has(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_has(*pair)
    else:
        assert found == (pytest.approx(expected, abs=1e-5) if type(expected) is float else expected)


def files_of(store):
    entries = Location(store).backend.files_below(Location(store).path)
    return {entry.path: (entry.size, entry.mtime_ns) for entry in entries}


def ids(store):
    table = embed.Vectors.load(store).statistics.vocabulary
    return dict(zip(table["token"].to_pylist(), table["id"].to_pylist(), strict=True))


def test_it_answers_as_before_without_a_write_and_after_its_migration(released):
    store, expected = released
    before = files_of(store)
    assert_has(answers(store), expected)
    state, plan = embed.status(store), embed.nightly(store, dry_run=True)
    assert (state["worst_exit_status"], state["models"]["vectors"]["held_back"]) == (3, 6)
    assert sorted(entry["file"] for entry in state["quarantine"]) == QUARANTINED
    assert (plan["decision"], plan["added"], plan["changed"]) == ("held_back", [], [])
    assert embed.verify(store)["damaged"] == [] and files_of(store) == before

    embed.pin(store, 1)
    assert json.loads((Location(store) / "store.json").read_bytes())["format_version"] == 2
    assert_has(answers(store), expected)
    assert embed.verify(store)["damaged"] == []


def test_its_next_night_is_a_warm_start_with_the_same_ids(home, spark):
    store = str(home / "folder")
    before = ids(store)
    with pytest.raises(HeldBackError, match="version 6"):
        embed.nightly(store, spark=spark)
    for file in (
        file for name in ("base", "undone", "shuffled") for file in (home / name).iterdir()
    ):
        file.touch()
    assert embed.features(store, spark=spark)["outdated_tables"] == []
    assert (
        embed.train(
            store,
            settings=embed.Settings(training={"dimensions": 4, "epochs": 2}),
            name="small",
            spark=spark,
        )["version"]
        == 4
    )
    assert [
        embed.train_classifier(store, name=name, spark=spark)["version"]
        for name in ("default", "net")
    ] == [2, 3]

    write_lines(home / "second" / "5.txt", [*phrase_lines(100, seed=5), "t1w1 fresh " * 5])
    summary = embed.nightly(store, spark=spark)
    assert (summary["version"], summary["quarantined"]) == (7, QUARANTINED)
    assert summary["files"] | {"quarantined": 0} == dict.fromkeys(summary["files"], 0) | {
        "added": 1
    }
    assert embed.versions(store)[-1]["warm_start"] == 2
    assert summary["drift"]["cosine"] > 0.95 and embed.Vectors.load(store).subwords is None
    assert ids(store) == before | {"fresh": 304}  # 302 and 303 went to `undone` and `imported`
    assert query(summary, "select count(*) from documents") == [(1001,)]

    write_rows(home / "labelled" / "more.jsonl", labelled_rows(30, seed=1))
    assert embed.train_classifier(store, spark=spark)["version"] == 4
    assert embed.rollback_classifier(store)["version"] == 2


def test_its_next_night_on_s3_is_a_warm_start(home, s3_bucket, spark):
    store = upload(f"{s3_bucket}/released-night")
    before = ids(store)
    write_lines(home / "second" / "5.txt", phrase_lines(100, seed=5))
    assert embed.nightly(store, spark=spark)["quarantined"] == QUARANTINED
    assert (embed.versions(store)[-1]["warm_start"], ids(store)) == (2, before)
    assert embed.verify(store)["damaged"] == []


@pytest.mark.cluster
def test_a_migration_that_is_killed_at_any_write_loses_nothing(home):
    store = home / "folder"

    def migrate():
        with writing(Store(Location(str(store)))):
            pass

    def state():
        return embed.versions(store), embed.classifier_versions(store), embed.info(store)

    expected = state()
    migrate()
    migrated = {path: text for path, text in snapshot(store).items() if path.suffix != ".json"}
    history = json.loads((store / "history.json").read_text())
    for write in count():
        unpack()
        try:
            with killed_at(write):
                migrate()
        except KilledError:
            assert state() == expected
        else:
            break
        migrate()
        assert {p: text for p, text in snapshot(store).items() if p.suffix != ".json"} == migrated
        assert json.loads((store / "history.json").read_text()) == history
        assert embed.verify(store)["damaged"] == []
    assert write > 20


def test_files_that_were_touched_before_the_upgrade_stay_where_they_were(home, spark):
    for file in home.glob("*/?.txt"):
        file.touch()
    with pytest.raises(HeldBackError, match="version 6"):
        embed.nightly(home / "folder", spark=spark)
    assert (
        embed.status(home / "folder")["quarantined"],
        embed.info(home / "folder")["documents"],
    ) == (QUARANTINED, 900)
    assert embed.rollback(home / "folder")["quarantined"] == [str(home / "second" / "2.txt")]
