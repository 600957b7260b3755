"""Stored files that are cut short, zeroed or lost."""

import json

import numpy as np
import pytest

from sparknlp_embed import Tfidf, Vectors, features, info, rollback, verify, versions
from sparknlp_embed.errors import DamagedError
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.writing import writing
from tests.corpora import snapshot, word_counts

KINDS = "tfidf", "cooccurrence"


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100])


def zeroed(file):
    """But for its start, so that a `.npy` file still opens."""
    content = file.read_bytes()
    file.write_bytes(content[:128] + bytes(len(content) - 128))


def lost(file):
    file.unlink()


def spoil(nights, pattern, damage):
    (file,) = nights.store.glob(pattern)
    damage(file)
    (found,) = verify(nights.store)["damaged"]
    assert found.startswith(str(file))
    return str(file)


@pytest.mark.parametrize("damage", [cut_short, zeroed, lost])
@pytest.mark.parametrize("path", ["vectors.npy", "vectors/*", "vocabulary/*"])
def test_a_file_of_the_current_version_is_named_and_restored(nights, caplog, path, damage):
    before = snapshot(nights.store)
    file = spoil(nights, f"versions/*/{path}", damage)
    if path != "vectors/*":
        with pytest.raises(DamagedError, match=f"{file} is damaged.*\n.*nightly --output"):
            Vectors.load(nights.store)
    assert nights.run()["outcome"] == "unchanged" and file in caplog.text
    assert snapshot(nights.store) == before


@pytest.mark.parametrize("paths", [("vectors.npy", "vectors/*"), ("manifest.json",)])
def test_a_version_that_cannot_be_restored_is_trained_anew(nights, paths):
    before = np.array(Vectors.load(nights.store).matrix)
    for path in paths:
        cut_short(*nights.store.glob(f"versions/*/{path}"))
    assert nights.run(dry_run=True)["reason"] == "version 1 is damaged"
    assert nights.run()["version"] == 2
    assert np.array_equal(Vectors.load(nights.store).matrix, before)
    with pytest.raises(DamagedError, match="000001"):
        rollback(nights.store)


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        ("documents/*", zeroed),
        ("counts/*", cut_short),
        ("dictionary/*", lost),
        ("corpora/*/vocabulary/*", zeroed),
        ("corpora/*/tokenizer.json", cut_short),
        ("corpora/*/manifest.json", cut_short),
        ("corpus.json", lost),
        ("current.json", cut_short),
    ],
)
def test_a_damaged_corpus_or_pointer_is_rebuilt_without_a_new_version(nights, path, damage):
    counts = word_counts(info(nights.store))
    spoil(nights, path, damage)
    summary = nights.run()
    assert (summary["outcome"], word_counts(summary)) == ("unchanged", counts)
    assert verify(nights.store)["damaged"] == [] and len([*nights.store.glob("documents/*")]) == 1


def test_a_damaged_table_is_refused_by_readers_and_rebuilt(nights, spark):
    features(nights.store, spark=spark)
    tfidf = Tfidf.load(nights.store)
    file = spoil(nights, "features/tfidf/*/tfidf/*", zeroed)
    with pytest.raises(DamagedError, match=f"{file} is damaged.*\n.*features --output"):
        Tfidf.load(nights.store)
    features(nights.store, spark=spark)
    assert Tfidf.load(nights.store).matrix().shape == (2000, tfidf.columns)


def test_nothing_is_deleted_for_lack_of_a_pointer(nights, spark):
    features(nights.store, spark=spark)
    store = Store(Location.parse(nights.store))
    for pointer in store.corpus_pointer, store.version_pointer, *map(store.feature_pointer, KINDS):
        assert pointer.exists()
        pointer.delete()
    before = {*nights.store.rglob("*")}
    with writing(store):
        assert before <= {*nights.store.rglob("*")}


@pytest.mark.parametrize("path", ["registry/words/*", "history.json"])
def test_a_run_stops_at_what_cannot_be_rebuilt_and_deletes_nothing(nights, path):
    file = spoil(nights, path, lost)
    before = snapshot(nights.store)
    nights.add("new.txt", ["t1w1 new " * 5])
    with pytest.raises(DamagedError, match=f"{file} is .*\n.*from a backup"):
        nights.run()
    assert snapshot(nights.store) == before


def test_a_new_kind_of_file_is_verified_and_collected_without_further_code(nights, monkeypatch):
    from sparknlp_embed.release import vectors as release

    write_report = release.write_report

    def write_more(file, *arguments):
        write_report(file, *arguments)
        (file.parent / "novel" / "kind.bin").write_text("novel")

    monkeypatch.setattr(release, "write_report", write_more)
    nights.run(full=True, retention={"versions": 1})
    manifest = json.loads((nights.store / "versions/000002/manifest.json").read_text())
    assert manifest["contents"]["versions/000002/novel/kind.bin"]["size"] == 5
    monkeypatch.undo()
    nights.run(full=True)
    spoil(nights, "versions/000002/novel/*", lambda file: file.write_text("other"))
    nights.run(full=True)
    assert [row["version"] for row in versions(nights.store)] == [3, 4]
    assert not (nights.store / "versions" / "000002").exists()
