"""Erasing a person from a store that has every kind of artifact."""

import json
import shutil
from itertools import count
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pytest

import sparknlp_embed as embed
from sparknlp_embed import Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.store import registry
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from tests.corpora import labelled_rows, phrase_lines, write_rows
from tests.faults import KilledError, killed_at
from tests.traces import traces

pytestmark = pytest.mark.cluster

NAME = "zlatkovic"
QUICK = {"ngrams": 1, "characters": False}
PERSON = [
    {
        "id": f"Zlatkovic-{n}",
        "text": f"{line} Vesna Zlatkovic's ZLATKOVIC vesna zlatkovic",
        "label": "NA",
    }
    for n, line in enumerate(phrase_lines(6, seed=9))
]
IDS = [row["id"] for row in PERSON]


def tickets(count, seed):
    return [{"id": f"{seed}-{n}", "text": line} for n, line in enumerate(phrase_lines(count, seed))]


def build(folder, store, spark, **sections):
    """Version 1 and the classifier `other` have not seen the person. All else has."""
    settings = {
        "input": {"id_column": "id"},
        "training": {"method": "svd", "dimensions": 8},
        "tfidf": {"ngrams": 2},
        "sequences": {"length": 20},
        "neighbours": {"top": 3},
        "nightly": {"settle_seconds": 0},
    }
    write_rows(folder / "text" / "1.jsonl", tickets(400, 1))
    embed.run(store, folder / "text", Settings(**settings | sections), spark=spark)
    write_rows(folder / "text" / "2.jsonl", [*tickets(50, 2), *PERSON])
    embed.run(store, settings=Settings(gate={"enabled": False}), spark=spark)
    embed.pin(store)
    rows = [row | {"id": f"row-{n}"} for n, row in enumerate(labelled_rows(60))]
    copies = [
        row | {"id": f"copy-{n}", "label": ["NA", "007"][n % 2]} for n, row in enumerate(PERSON)
    ]
    for name, own in ("default", rows + copies), ("other", rows):
        file = write_rows(folder / f"{name}.jsonl", own)
        embed.train_classifier(store, file, Settings(classifier=QUICK), name=name, spark=spark)
    (Location.parse(store) / "checkpoints" / "000002-0" / "words.txt").write_text(NAME)


def ids_of(store):
    root = Store(Location.parse(store))
    tables = (
        pa.concat_tables(f.read_table() for f in registry.registry_files(root, k))
        for k in registry.KINDS
    )
    return [sorted(zip(*table.to_pydict().values(), strict=True)) for table in tables]


@pytest.fixture(scope="module")
def saved(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forget")
    build(folder / "live", folder / "live" / "store", spark)
    return shutil.copytree(folder / "live", folder / "saved")


@pytest.fixture
def store(saved):
    return restored(saved)


def restored(saved):
    shutil.rmtree(live := saved.with_name("live"))
    return shutil.copytree(saved, live) / "store"


def assert_is_erased(store, before):
    assert traces(store, NAME) == [] and embed.verify(store)["damaged"] == []
    assert embed.status(store)["unfinished_erasure"] is None
    assert [
        event["command"] for event in embed.history(store) if "document(s)" in event["detail"]
    ] == ["forget"]
    for old, new in zip(before, ids_of(store), strict=True):
        others = [pair for pair in old if "zlat" not in pair[1] and "vesna" not in pair[1]]
        kept = [pair for pair in new if not pair[1].startswith("\0")]
        assert set(kept) <= set(others) and len(kept) == len(set(kept)) > 0.97 * len(others)
        assert new[-1][0] == old[-1][0]


def test_nothing_is_left_and_the_documents_stay_out(spark, store):
    before, vectors = ids_of(store), embed.Vectors.load(store)
    kinds = {
        "documents",
        "dictionary",
        "corpora",
        "features",
        "registry",
        "versions",
        "classifiers",
        "checkpoints",
    }
    assert {path.split("/")[0] for path in traces(store, NAME)} == kinds
    files = {path: (store / path).read_bytes() for path in Location.parse(store).walk()}
    plan = embed.forget(store, [*IDS, "typo"], dry_run=True, spark=spark)
    assert files == {path: (store / path).read_bytes() for path in Location.parse(store).walk()}
    assert sorted(plan.pop("document_ids")) == [*IDS, *(f"copy-{n}" for n in range(6))]
    assert embed.forget(store, IDS, spark=spark) == plan | {"ids_not_found": []}
    assert (plan["documents"], plan["ids_not_found"]) == (12, ["typo"])
    assert plan["versions_deleted"] == {"vectors": [2], "classifier:default": [1]}
    assert_is_erased(store, before)
    assert [row["version"] for row in embed.versions(store)] == [1, 3]
    assert embed.info(store)["classifiers"] == {"default": 3, "other": 2}
    replaced = embed.Vectors.load(store)
    assert (
        np.mean([replaced.similar_to_vector(vectors[word], 1)[0][1] for word in replaced.words])
        > 0.95
    )
    assert embed.nightly(store, spark=spark)["outcome"] == "unchanged"
    assert embed.forget(store, IDS[0], spark=spark)["versions_deleted"] == {}

    again = [row | {"id": "new", "text": row["text"].upper()} for row in PERSON[:3]]
    again += [row | {"id": "new"} for row in PERSON[3:]] + [
        PERSON[0] | {"text": "edited, by Zlatkovic"}
    ]
    write_rows(
        store.parent / "text" / "3.jsonl", [*again, *[{"id": "x", "text": "fresh t1w1"}] * 5]
    )
    ungated = Settings(gate={"enabled": False})
    assert embed.nightly(store, settings=ungated, full=True, spark=spark)["erased"] == 13
    assert dict(map(reversed, ids_of(store)[0]))["fresh"] == before[0][-1][0] + 1
    stemmed = Settings(text={"stemming": True}, gate={"enabled": False})
    write_rows(store.parent / "text" / "3.jsonl", again[3:])
    assert embed.prepare(store, settings=stemmed, spark=spark)["erased"] == 10
    embed.train_classifier(store, settings=Settings(classifier={"cost": 2}), spark=spark)
    assert traces(store, NAME[:-2]) == []


def test_a_word_is_erased_on_an_object_store_with_phrases(spark, s3_bucket, tmp_path):
    store = f"{s3_bucket}/{uuid4().hex}"
    build(tmp_path, store, spark, text={"phrases": True})
    embed.nightly(store, full=True, settings=Settings(gate={"enabled": False}), spark=spark)
    assert NAME in str(embed.Vectors.load(store).tokenizer.phrase_list.to_pylist())
    assert embed.forget(store, words="Vesna Zlatkovic", spark=spark)["documents"] == 12
    assert traces(store, NAME) == [] and embed.verify(store)["damaged"] == []
    embed.nightly(store, full=True, settings=Settings(gate={"enabled": False}), spark=spark)
    assert traces(store, NAME) == []


def test_a_forget_that_is_killed_is_finished_by_the_next_run(spark, saved):
    """Each kill comes a few writes into the run that finishes the last, so all steps are hit."""
    store = restored(saved)
    before = ids_of(store)
    with pytest.raises(KilledError), killed_at(3):
        embed.forget(store, words=NAME, spark=spark)
    for attempt in count():
        assert (
            embed.status(store)["unfinished_erasure"] and embed.status(store)["worst_exit_status"]
        )
        assert len(embed.Vectors.load(store)) and embed.Classifier.load(store).labels
        try:
            with killed_at(8 + 7 * attempt):
                embed.prepare(store, spark=spark)
        except KilledError:
            if embed.status(store)["unfinished_erasure"]:
                continue
        break
    assert attempt > 4
    assert_is_erased(store, before)


def test_a_registry_loses_no_id_wherever_its_erasure_is_killed(saved):
    def erase(store):
        root = Store(Location.parse(store))
        registry.erase(
            root,
            registry.WORDS,
            lambda own: np.char.startswith(own.tolist(), ("z")),
            [],
            root.staging,
        )

    erase(store := restored(saved))
    expected = ids_of(store)
    for write in count():
        store = restored(saved)
        try:
            with killed_at(write):
                erase(store)
        except KilledError:
            erase(store)
            assert ids_of(store) == expected
        else:
            break
    assert write > 3 and NAME not in str(expected[0])


def test_text_that_has_left_the_input_is_erased_by_word_or_by_force(spark, saved):
    for request in {"words": NAME}, {"ids": IDS, "force": True}:
        store = restored(saved)
        write_rows(store.parent / "text" / "2.jsonl", tickets(50, 2))
        shutil.copy(store.parent / "other.jsonl", store.parent / "default.jsonl")
        embed.prepare(store, spark=spark)
        if "force" in request:
            with pytest.raises(InputError, match="add --force"):
                embed.forget(store, IDS, spark=spark)
            assert (
                embed.status(store)["unfinished_erasure"] is None
                and len(embed.versions(store)) == 2
            )
        embed.forget(store, spark=spark, **request)
        assert traces(store, NAME) == traces(store, "vesna") == []


def test_a_model_that_cannot_be_replaced_stays_until_that_is_forced(spark, store):
    (store.parent / "default.jsonl").unlink()
    with pytest.raises(InputError, match="classifier:default cannot be trained again"):
        embed.forget(store, IDS, force=True, spark=spark)
    assert embed.Classifier.load(store).labels and embed.status(store)["unfinished_erasure"]
    embed.forget(store, force=True, spark=spark)
    assert traces(store, NAME) == []
    assert list(json.loads((store / "classifiers.json").read_text())["current"]) == ["other"]


def test_a_new_mask_erases_what_it_matches(spark, tmp_path):
    rows = [row | {"text": f"{row['text']} {NAME}@example.org"} for row in labelled_rows(90)]
    file, store = write_rows(tmp_path / "a.jsonl", rows), tmp_path / "store"
    embed.run(store, file, Settings(training={"method": "svd", "dimensions": 4}), spark=spark)
    embed.pin(store)
    embed.train_classifier(store, file, Settings(classifier=QUICK), spark=spark)
    embed.prepare(store, settings=Settings(text={"mask": "emails"}), spark=spark)
    assert traces(store, NAME) == [] and embed.verify(store)["damaged"] == []
    assert (
        "<email>" in embed.Vectors.load(store).words
        and "<email>" in embed.Tfidf.load(store).terms["token"].to_pylist()
    )
    assert [row["version"] for row in embed.classifier_versions(store)] == [2]
    embed.train_classifier(store, settings=Settings(text={"mask_patterns": "common1"}))
    assert [row["version"] for row in embed.classifier_versions(store)] == [3]
    assert [row["version"] for row in embed.versions(store)] == [2]
