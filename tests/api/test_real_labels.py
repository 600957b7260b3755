"""Rare classes, several labels for a text, and thresholds."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import f1_score

from sparknlp_embed import (
    Classifier,
    Settings,
    compare_classifiers,
    evaluate_classifier,
    predict_labels,
    train_classifier,
)
from sparknlp_embed.errors import HeldBackError, InputError
from tests.corpora import labelled_rows, write_lines, write_rows


def tagged_rows(count, seed=0):
    """Each of the labels a, b and c that a text has brings two words. It may have none."""
    generator = np.random.default_rng(seed)
    rows = []
    for has in generator.random((count, 3)) < [0.5, 0.4, 0.15]:
        labels = [label for label, is_had in zip("abc", has, strict=True) if is_had]
        words = [f"{label * 3}{n}" for label in labels for n in generator.integers(3, size=2)]
        words += [f"common{n}" for n in generator.integers(30, size=3)]
        rows.append({"text": " ".join(words), "label": labels})
    return rows


def rare_rows(count, seed):
    """The word `hint` makes the rare class likely, but never the likelier one."""
    generator = np.random.default_rng(seed)
    is_rare = generator.random(count) < 0.04
    has_hint = generator.random(count) < np.where(is_rare, 0.9, 0.06)
    return [
        {"text": f"w{n} v{m}" + " hint" * int(hint), "label": "rare" if rare else "usual"}
        for rare, hint, n, m in zip(
            is_rare, has_hint, *generator.integers(30, size=(2, count)), strict=True
        )
    ]


@pytest.fixture
def train(spark, tmp_path):
    def train(rows, store="store", reading=None, **classifier):
        file = write_rows(tmp_path / "rows.jsonl", rows) if isinstance(rows, list) else rows
        settings = Settings(classifier=classifier, input=reading or {})
        train_classifier(tmp_path / store, file, settings, spark=spark)
        return Classifier.load(tmp_path / store)

    return train


def test_a_rare_class_is_found_by_default_and_its_scores_stay_true(train):
    new, rows = rare_rows(4000, seed=1), rare_rows(4000, seed=0)
    texts, is_rare = [row["text"] for row in new], [row["label"] == "rare" for row in new]
    classifier = train(rows, ngrams=1, characters=False)
    assert f1_score(is_rare, np.equal(classifier.predict(texts), "rare")) > 0.45
    assert classifier.scores(texts)[:, 0].mean() == pytest.approx(np.mean(is_rare), abs=0.015)
    with pytest.raises(HeldBackError, match=r"\n  f1: "):
        train(rows, class_weights="none")


@pytest.mark.parametrize("model", ["linear", "logistic", "naive_bayes", "pooled"])
def test_several_labels_are_learned_judged_and_written(spark, train, tmp_path, model):
    neural = {"epochs": 8, "learning_rate": 0.03} if model == "pooled" else {}
    classifier, new = train(tagged_rows(600), model=model, **neural), tagged_rows(200, seed=1)
    predicted = classifier.predict([row["text"] for row in new])
    accuracy = np.mean(
        [sorted(own) == row["label"] for own, row in zip(predicted, new, strict=True)]
    )
    assert classifier.multilabel and accuracy > 0.9 and [] in predicted
    if model != "linear":
        return
    file = write_rows(tmp_path / "new.jsonl", [*new, {"text": "aaa1", "label": None}])
    found = evaluate_classifier(tmp_path / "store", file, report=tmp_path / "a.html", spark=spark)
    assert (found["accuracy"], found["unlabelled"]) == (accuracy, 1) and found["micro"]["f1"] > 0.9
    predict_labels(tmp_path / "store", tmp_path / "out", file, spark=spark)
    table = pq.read_table(tmp_path / "out")[:-1]
    assert table["labels"].to_pylist() == predicted
    assert table["label"].to_pylist() == [own[0] if own else None for own in predicted]


def test_a_threshold_withholds_labels_in_spark_as_in_python(spark, train, tmp_path):
    classifier = train([row for row in tagged_rows(600) if len(row["label"]) == 1])
    texts = ["aaa0 aaa1", "aaa0 bbb0", "unheard of"]
    file = write_lines(tmp_path / "a.txt", texts)
    predict_labels(tmp_path / "store", tmp_path / "out", file, top=2, threshold=0.8, spark=spark)
    table = pq.read_table(tmp_path / "out")
    assert (
        table["label"].to_pylist() == classifier.predict(texts, threshold=0.8) == ["a", None, None]
    )
    assert table["labels"].to_pylist() == classifier.predict(texts, 2, 0.8) == [["a"], [], []]
    assert sorted(classifier.predict(texts[1], top=2)) == ["a", "b"]
    for wrong in {"top": 0}, {"threshold": 80}, {"threshold": float("nan")}:
        with pytest.raises(InputError, match="must be"):
            classifier.predict(texts, **wrong)


@pytest.mark.parametrize("separator", ["|", "; ", ",", " "])
def test_a_cell_that_looks_like_several_labels_needs_a_setting(train, separator):
    rows = [row | {"label": separator.join(row["label"])} for row in tagged_rows(200)]
    with pytest.raises(InputError, match=r"may be several labels.\n.*input.label_separator="):
        train(rows)
    reading = {"label_separator": separator.strip() or " "}
    assert train(rows, reading=reading).labels == ["a", "b", "c"]
    assert separator.join("ab") in train(rows, "whole", {"label_separator": "none"}).labels


@pytest.mark.parametrize("form", ["[{}]", "{{{}}}", "({},)"])
def test_an_array_that_was_cast_to_text_is_split_without_its_brackets(train, form):
    rows = [row | {"label": form.format(", ".join(row["label"]))} for row in tagged_rows(200)]
    assert train(rows, reading={"label_separator": ","}).labels == ["a", "b", "c"]


def test_one_label_that_a_text_has_or_lacks(train, tmp_path, spark):
    rows = [row | {"label": [k for k in row["label"] if k == "c"]} for row in tagged_rows(300)]
    with pytest.raises(InputError, match="If an empty list means"):
        train(rows)
    assert train(rows, multilabel=True).predict(["ccc0 ccc1", "aaa1 aaa2"]) == [["c"], []]
    file = write_rows(tmp_path / "a.jsonl", [{"text": "aaa1 aaa2", "label": []}])
    assert evaluate_classifier(tmp_path / "store", file, spark=spark)["accuracy"] == 1


def test_a_flag_for_every_label_is_refused(train):
    rows = tagged_rows(300)
    with pytest.raises(InputError, match="has a flag for every label"):
        train([row | {"label": [int(k in row["label"]) for k in "abc"]} for row in rows])


def test_the_data_alone_does_not_change_one_label_into_a_list(train):
    rows = [row for row in tagged_rows(400) if len(row["label"]) == 1]
    train(rows)
    rows.append({"text": "aaa0 bbb0", "label": ["a", "b"]})
    with pytest.raises(HeldBackError, match="would get a list of labels"):
        train(rows)
    assert train(rows, multilabel=True).multilabel


def test_labels_that_merely_hold_a_separator_are_classes(train):
    names = {"a": "Arts, crafts", "b": "very good", "c": "good"}
    rows = [r | {"label": names[r["label"][0]]} for r in tagged_rows(300) if len(r["label"]) == 1]
    assert train(rows).labels == sorted(names.values())


def test_fasttexts_file_gives_the_same_classifier(train, tmp_path):
    rows = [row for row in tagged_rows(200) if row["label"]]
    lines = ["".join(f"__label__{k} " for k in row["label"]) + row["text"] for row in rows]
    ours, theirs = train(rows), train(write_lines(tmp_path / "cooking.train", lines), "other")
    assert np.array_equal(ours.scores(["aaa1", ""]), theirs.scores(["aaa1", ""]))
    assert ours.predict("") != []  # every training row had a label


def test_what_cannot_take_several_labels_says_so(spark, train, tmp_path, caplog):
    with pytest.raises(InputError, match="a tree gives a text one label"):
        train(tagged_rows(60), model="tree")
    with pytest.raises(InputError, match="rows have several labels, but"):
        train(tagged_rows(60), multilabel=False)
    rows = [row for row in tagged_rows(600) if len(row["label"]) == 1]
    assert not train([*rows, {"text": "x", "label": ["a", "z"]}], multilabel=False).multilabel
    assert "1 row(s) have several labels" in caplog.text
    file = write_rows(tmp_path / "a.jsonl", tagged_rows(100))
    found = compare_classifiers(tmp_path / "new", file, models=["svm"], spark=spark)
    assert found[0]["micro_f1"] > 0.9


def test_a_file_with_shuffled_lists_of_labels_is_held_back(train, tmp_path):
    write_rows(tmp_path / "rows" / "good.jsonl", tagged_rows(800))
    train(tmp_path / "rows")
    pairs = zip(tagged_rows(400, seed=1), tagged_rows(400, seed=2), strict=True)
    write_rows(tmp_path / "rows" / "bad.jsonl", [a | {"label": b["label"]} for a, b in pairs])
    with pytest.raises(HeldBackError, match=r"new labels of \S+bad.jsonl"):
        train(tmp_path / "rows")


def test_a_row_for_each_label_of_a_text_is_refused_until_rows_are_said_to_disagree(train, tmp_path):
    rows = [row | {"label": label} for row in tagged_rows(200) for label in row["label"]]
    for multilabel in None, True:
        with pytest.raises(InputError, match="give it one row with a list"):
            train(rows, multilabel=multilabel)
    train(rows, multilabel=False)
    assert Classifier.load(tmp_path / "store").labels == ["a", "b", "c"]


def test_common_texts_may_come_with_several_labels(train, tmp_path):
    common = [{"text": f"ok{n}", "label": label} for n in range(40) for label in "aab"]
    train(common + labelled_rows(200, labels="ab"))
    assert Classifier.load(tmp_path / "store").multilabel is False
