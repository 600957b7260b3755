"""The classify commands, on real Spark."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

from sparknlp_embed import (
    Classifier,
    Settings,
    Vectors,
    classifier_versions,
    compare_classifiers,
    evaluate_classifier,
    export,
    info,
    plot,
    predict_labels,
    prepare,
    publish_classifier,
    report,
    train_classifier,
)
from sparknlp_embed.classifiers.labelled import recall
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.layout import Store
from tests.corpora import TOPICS, labelled_rows, write_lines, write_rows

NEW = labelled_rows(60, seed=1)


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    """`store` has the default classifier, and `net`."""
    folder = tmp_path_factory.mktemp("classify")
    rows = write_rows(folder / "rows.jsonl", labelled_rows(300))
    train_classifier(folder / "store", rows, spark=spark)
    neural = {"model": "pooled", "epochs": 6, "learning_rate": 0.02}
    settings = Settings(classifier=neural, training={"tensorboard": str(folder / "board")})
    train_classifier(folder / "store", rows, settings, name="net", spark=spark)
    return folder


@pytest.fixture
def train(spark, tmp_path):
    def train(rows, file="rows.jsonl", **settings):
        inputs = write_rows(tmp_path / file, rows) if rows else ()
        return train_classifier(tmp_path / "store", inputs, Settings(**settings), spark=spark)

    return train


@pytest.mark.parametrize("name", ["default", "net"])
def test_spark_and_python_give_every_row_the_same_answer(spark, folder, tmp_path, name):
    texts, source = [*(row["text"] for row in NEW), "", "unheard of"], f"{folder}/store@{name}"
    predict_labels(source, tmp_path / "out", write_lines(tmp_path / "a.txt", texts), spark=spark)
    table, classifier = pq.read_table(tmp_path / "out"), Classifier.load(source)
    assert table.column_names == ["document_id", "label", "scores"]
    assert table["document_id"].to_pylist() == [f"{tmp_path}/a.txt:{n}" for n in range(1, 63)]
    assert table["label"].to_pylist() == [classifier.predict(text) for text in texts]
    assert classifier.predict(texts)[:60] == [row["label"] for row in NEW]
    scores = [[dict(own)[k] for k in classifier.labels] for own in table["scores"].to_pylist()]
    assert classifier.scores(texts) == pytest.approx(np.array(scores), abs=1e-6)
    assert np.sum(scores, axis=1) == pytest.approx(1) and max(scores[-1]) < 0.8 < max(scores[0])
    [(read,)] = duckdb.sql(f"select sum(scores['007']) from '{tmp_path}/out/*.parquet'").fetchall()
    assert read == pytest.approx(np.sum(scores, axis=0)[0])


def test_python_predicts_without_spark_or_tensorflow(folder):
    code = (
        f"import sys, sparknlp_embed as s; print(s.Classifier.load('{folder}/store')"
        ".predict('class0word1'), {'pyspark', 'tensorflow'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "007 set()\n"


def test_a_learned_embedding_is_a_source_of_vectors(folder, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    source = f"{folder}/store@classifier:net"
    assert Vectors.load(source).most_similar("class1word0", 1)[0][0].startswith("class1")
    assert export(source, tmp_path / "a.txt")["words"] == 58
    plot(source, tmp_path / "a.svg", "cloud")
    assert "class1word0" in (tmp_path / "a.svg").read_text()
    assert "class1word0" in Path(report(source, tmp_path / "a.html")["report"]).read_text()
    with pytest.raises(InputError, match="has no embedding"):
        Vectors.load(f"{folder}/store@classifier:default")
    assert (
        "validation_accuracy" in EventAccumulator(str(folder / "board")).Reload().Tags()["tensors"]
    )


def test_evaluation_counts_unseen_labels_as_wrong_and_leaves_out_missing_ones(
    spark, folder, tmp_path
):
    odd = [NEW[0] | {"label": "new"}, NEW[0] | {"label": None}, NEW[20] | {"label": "na"}]
    found = evaluate_classifier(
        folder / "store", write_rows(tmp_path / "a.jsonl", NEW + odd), spark=spark
    )
    assert (found["accuracy"], found["unlabelled"], found["unseen_labels"]) == (
        61 / 62,
        1,
        {"new": 1},
    )
    assert found["classes"]["007"] == {
        "precision": 20 / 21,
        "recall": 1,
        "f1": 40 / 41,
        "support": 20,
    }
    with pytest.raises(InputError, match=r'has the labels "new", but the classifier knows "007"'):
        evaluate_classifier(
            folder / "store", write_rows(tmp_path / "a.jsonl", odd[:2]), spark=spark
        )


def test_missing_labels_are_left_out_and_a_class_of_one_is_learned(train, tmp_path, caplog):
    summary = train(
        [*labelled_rows(30), {"text": "a", "label": ""}, {"text": "only one", "label": "rare"}]
    )
    assert summary["rows"] == {"training": 25, "validation": 6, "unlabelled": 1}
    assert "1 row(s) have no label" in caplog.text and 'not validated: "rare"' in caplog.text
    assert Classifier.load(tmp_path / "store").predict("only one") == "rare"


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "a", None], 'all 2 labelled rows have the label "a"'),
        ([None, ""], 'no row has a label in the column "label"'),
        (["a", "b"], "no class has two different texts"),
        (["Spam", "ham", "spam", "spam"], '"spam", "Spam" may or may not be one class'),
        (["1", "1.0", "0"], '"1", "1.0" may or may not'),
        (list(range(2001)), "2,001 different labels"),
    ],
)
def test_labels_that_cannot_be_learned_leave_no_store(train, tmp_path, labels, message):
    with pytest.raises(InputError, match=message):
        train([{"text": f"word{n}", "label": label} for n, label in enumerate(labels)])
    assert not (tmp_path / "store").exists()


def test_versions_are_remembered_bounded_and_apart_from_the_corpus(spark, train, tmp_path):
    store, corpus = tmp_path / "store", write_lines(tmp_path / "corpus.txt", ["Some words"] * 5)
    before = prepare(store, corpus, Settings(retention={"versions": 2}), spark=spark)
    first = train(labelled_rows(30), classifier={"similar_labels": "merge", "ngrams": 1})
    assert train(None) == first
    scores = Classifier.load(store).scores("class0word1")
    second = train(labelled_rows(4, labels=["na", "other"]), "more.jsonl")
    assert (second["version"], len(second["inputs"])) == (2, 2) and "of words" in second["features"]
    assert Classifier.load(store).labels == sorted([*TOPICS, "other"])
    publish_classifier(store, 1)
    assert np.array_equal(Classifier.load(store).scores("class0word1"), scores)
    publish_classifier(store, 2)
    (note := store / "classifiers" / "000002" / "notes.txt").write_text("mine")
    for cost in 2, 3:
        train(None, classifier={"cost": cost})
    assert [(v["version"], v["current"]) for v in classifier_versions(store)] == [
        (3, False),
        (4, True),
    ]
    assert not Path(first["report"]).parent.exists() and [*note.parent.iterdir()] == [note]
    assert prepare(store, spark=spark) == info(store) == before | {"classifiers": {"default": 4}}
    pointer = json.loads((store / "classifiers.json").read_text())["current"]["default"]
    assert pointer == {"version": 4, "folder": "classifiers/000004"}


def test_compare_uses_one_split_and_keeps_nothing(spark, folder):
    store, settings = folder / "store", Settings(classifier={"depth": 1})
    rows = compare_classifiers(store, settings=settings, models=["tree", "linear"], spark=spark)
    assert [row["model"] for row in rows] == ["linear", "tree"] and rows[1]["accuracy"] < 0.7
    assert [v["accuracy"] for v in classifier_versions(store)][::2] == [rows[0]["accuracy"]]
    assert info(store)["classifiers"] == {"default": 1, "net": 2}


def test_a_dataframe_has_to_be_passed_again(spark, tmp_path):
    rows = [(row["text"], row["label"]) for row in labelled_rows(30, labels=[False, True])]
    frame = spark.createDataFrame(rows, "text string, label boolean")
    train_classifier(tmp_path, frame, spark=spark)
    assert Classifier.load(tmp_path).predict("class1word2") == "true"
    with pytest.raises(InputError, match="needs dataframe:unnamed again"):
        train_classifier(tmp_path, spark=spark)


def test_a_classifiers_own_retention_is_remembered(train, tmp_path):
    train(labelled_rows(9), retention={"versions": 1}, classifier={"learning_curve": False})
    assert recall("default", Store.open(tmp_path / "store")[0]).settings["retention"] == {
        "versions": 1
    }
