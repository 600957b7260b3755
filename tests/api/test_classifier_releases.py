"""The gate, quarantine and history of classifiers."""

import random

import pytest

from sparknlp_embed import (
    Classifier,
    Settings,
    accept,
    classifier_versions,
    pin_classifier,
    publish_classifier,
    rollback,
    rollback_classifier,
    status,
    train_classifier,
    verify,
)
from sparknlp_embed.errors import DamagedError, HeldBackError, InputError
from tests.corpora import labelled_rows, phrase_lines, write_rows

QUICK = {"ngrams": 1, "characters": False, "learning_curve": False}


def shuffled(rows):
    labels = random.Random(0).sample([row["label"] for row in rows], len(rows))
    return [row | {"label": label} for row, label in zip(rows, labels, strict=True)]


class Labels:
    """A folder of labelled files, and its store."""

    def __init__(self, folder, spark):
        self.rows, self.store, self._spark = folder / "rows", folder / "store", spark

    def add(self, name, rows):
        return str(write_rows(self.rows / name, rows))

    def train(self, classifier=None, **sections):
        settings = Settings(classifier=QUICK | (classifier or {}), **sections)
        return train_classifier(self.store, self.rows, settings, spark=self._spark)

    def states(self):
        return {row["version"]: row["state"] for row in classifier_versions(self.store)}

    def quarantined(self):
        return [entry["file"] for entry in status(self.store)["quarantine"]]


@pytest.fixture
def labels(spark, tmp_path):
    return Labels(tmp_path, spark)


def test_a_file_of_shuffled_labels_is_quarantined_alone(labels):
    labels.add("good.jsonl", labelled_rows(650))
    labels.train()
    bad = labels.add("bad.jsonl", shuffled(labelled_rows(350, seed=1)))
    labels.add("one_class.jsonl", labelled_rows(600, seed=2)[:200])
    with pytest.raises(HeldBackError, match=f"version 1 stays(.|\n)*new labels of {bad}"):
        labels.train()
    assert (labels.states(), labels.quarantined()) == ({1: "current", 2: "held_back"}, [bad])
    assert status(labels.store)["worst_exit_status"] == 3
    summary = labels.train()
    assert (summary["version"], sum(summary["rows"].values())) == (3, 648 + 200)
    publish_classifier(labels.store, 2)
    assert labels.quarantined() == []


def test_shuffled_labels_that_are_appended_to_a_file_are_found(labels):
    labels.add("rows.jsonl", labelled_rows(650))
    labels.train()
    labels.add("rows.jsonl", labelled_rows(650) + shuffled(labelled_rows(350, seed=1)))
    for _ in range(2):
        with pytest.raises(HeldBackError, match=r"version 2.*\n  new_labels"):
            labels.train()
    assert Classifier.load(labels.store).predict("class1word0") == "NA"


def test_a_classifier_that_is_no_better_than_the_commonest_label_is_held_back(labels):
    labels.add("rows.jsonl", shuffled(labelled_rows(600)))
    for _ in range(2):  # the retry trains nothing
        with pytest.raises(HeldBackError, match=r"version 1\.\n  baseline"):
            labels.train()
    with pytest.raises(InputError, match="held back every version"):
        Classifier.load(labels.store)
    assert labels.train(gate={"enabled": False})["version"] == 2
    with pytest.raises(HeldBackError, match="baseline"):  # the gate is on again
        labels.train({"cost": 2})


def test_worse_settings_are_held_back_by_the_same_validation_rows(labels):
    labels.add("rows.jsonl", labelled_rows(600))
    labels.train()
    with pytest.raises(HeldBackError, match=r"f1: 0\.\d+ after 1\.000, on the same 1\d\d "):
        labels.train({"max_terms": 6})
    assert (labels.train()["version"], labels.quarantined()) == (1, [])


@pytest.mark.parametrize(
    "go_back", [rollback_classifier, lambda store: publish_classifier(store, 1)]
)
def test_going_back_lasts(labels, go_back):
    labels.add("1.jsonl", labelled_rows(30))
    labels.train()
    later = labels.add("2.jsonl", labelled_rows(30, seed=1))
    labels.train()
    assert go_back(labels.store)["version"] == labels.train()["version"] == 1
    assert (labels.states(), labels.quarantined()) == ({1: "current", 2: "rolled_back"}, [later])


def test_a_pinned_version_stays_and_a_damaged_one_is_trained_anew(labels):
    labels.add("1.jsonl", labelled_rows(30))
    labels.train(retention={"versions": 1})
    assert pin_classifier(labels.store) == {"version": 1, "pinned": True}
    for number in 2, 3, 4:
        file = next((labels.store / "classifiers" / f"00000{number - 1}" / "arrays").iterdir())
        file.write_bytes(b"")
        with pytest.raises(DamagedError, match=f"{file} is damaged"):
            Classifier.load(labels.store)
        assert labels.train()["version"] == number
    assert list(labels.states()) == [1, 3, 4] and len(verify(labels.store)["damaged"]) == 2


def test_a_file_that_the_vectors_have_in_quarantine_is_left_out(nights, spark, tmp_path):
    rows = [{"text": line, "label": line[:2]} for line in phrase_lines(50, seed=1)]
    distrusted = write_rows(nights.text / "rows.jsonl", rows)
    nights.run()
    rollback(nights.store)
    good = write_rows(tmp_path / "good.jsonl", labelled_rows(30))
    assert train_classifier(nights.store, [good, distrusted], spark=spark)["classes"] == 3
    assert nights.summary["quarantined"] == [str(distrusted)]


def test_shuffled_labels_in_many_small_files_are_judged_together(labels):
    labels.add("good.jsonl", labelled_rows(650))
    labels.train()
    rows = shuffled(labelled_rows(360, seed=1))
    bad = [labels.add(f"part-{n}.jsonl", rows[n::9]) for n in range(9)]
    with pytest.raises(HeldBackError, match=r"and 8 other file\(s\) fit by"):
        labels.train()
    assert labels.quarantined() == bad


def test_going_back_lasts_for_a_single_file_that_grows(labels):
    for rows in 30, 60:
        file = labels.add("rows.jsonl", labelled_rows(rows))
        labels.train()
    rollback_classifier(labels.store)
    assert labels.train()["version"] == 1
    accept(labels.store, file)
    labels.add("more.jsonl", labelled_rows(3, seed=1))
    assert sum(labels.train()["rows"].values()) == 63
