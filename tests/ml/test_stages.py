"""The Spark ML stages, in the tests' own Spark."""

import tempfile
from copy import deepcopy
from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel, feature
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator
from pyspark.ml.linalg import Vectors as Dense
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import functions

import sparknlp_embed as embed
from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.ml import TextClassifier, TextClassifierModel, Word2Vec, Word2VecModel
from tests.corpora import clustered_lines, labelled_rows, snapshot

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def labelled(spark):
    rows = [(row["text"], row["label"]) for row in labelled_rows(120, labels=[0.0, 2.0])]
    return spark.createDataFrame(rows, "text string, label double").cache()


@pytest.fixture(scope="module")
def following(spark, trained_store):
    return Word2VecModel.load(trained_store).setInputCol("text").setOutputCol("vector")


def test_the_stages_have_all_of_mllibs_methods_and_parameters(spark):
    for ours, theirs in (Word2Vec, feature.Word2Vec), (Word2VecModel, feature.Word2VecModel):
        assert {name for name in dir(theirs) if name[0] != "_"} - set(dir(ours)) == set()
    estimator = Word2Vec(method="cbow").setWorkers(2)
    assert (estimator.getMethod(), estimator.getWorkers(), estimator.getNegatives()) == (
        "cbow",
        2,
        None,
    )
    with pytest.raises(TypeError, match="no parameter 'size'"):
        Word2Vec(size=3)


def test_transform_keeps_every_row_and_column_and_gives_what_embed_does(
    spark, following, trained_store
):
    line = clustered_lines()[0]
    texts = [line, line, None, "", f"{line.upper()}!"]
    others = (date(2027, 1, 1), {"a": [Decimal("1.5")]}, Dense.sparse(3, [1], [2]))
    rows = [(text, text and text.split(), *others) for text in texts[:3]]
    rows += [(text, [None, *text.split()], *others) for text in texts[3:]]
    frame = spark.createDataFrame(rows, ["text", "tokens", "a.b", "map", "other"])
    vectors = embed.Vectors.load(trained_store)
    for place, name in enumerate(["text", "tokens"]):
        output = following.transform(frame, {following.inputCol: name})
        assert output.drop("vector").collect() == frame.collect()
        expected = vectors.embed([row[place] for row in rows])
        assert np.allclose([row.vector for row in output.collect()], expected, atol=1e-6)
        assert expected[0].any() and not expected[2].any()
    assert following.transform(frame.limit(0)).collect() == []
    with pytest.raises(InputError, match='"vector" already exists'):
        following.transform(output)
    with pytest.raises(InputError, match="holds map"):
        following.transform(frame, {following.inputCol: "map"})


def test_a_stream_is_transformed(spark, following, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.txt").write_text(line := clustered_lines()[0])
    stream = following.transform(spark.readStream.text(str(tmp_path / "in")).toDF("text"))
    writer = stream.writeStream.option("checkpointLocation", str(tmp_path / "checkpoint"))
    writer.trigger(availableNow=True).start(str(tmp_path / "out"), "parquet").awaitTermination()
    [row] = spark.read.parquet(str(tmp_path / "out")).collect()
    assert np.allclose(row.vector, following.vectors.embed(line), atol=1e-6)


def test_fit_on_arrays_leaves_nothing_behind_unless_it_has_a_store(spark, tmp_path, monkeypatch):
    frame = spark.createDataFrame([([1, 2] * 100 + [1, 3] * 10,)] * 2, "items array<int>")
    estimator = Word2Vec(vectorSize=2, inputCol="items", method="svd")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model = estimator.fit(frame)
    with pytest.raises(InputError, match=r"training\.negatives cannot be 0"):
        estimator.fit(frame, {estimator.negatives: 0})
    with pytest.raises(InputError, match="min_count"):
        estimator.fit(
            frame, {estimator.minCount: 1000, estimator.stagingDir: str(tmp_path / "new")}
        )
    assert not [*tmp_path.glob("sparknlp-embed-*"), *tmp_path.glob("new")]
    assert sorted(row.word for row in model.getVectors().collect()) == ["1", "2", "3"]
    assert model.vectors.subwords is None
    estimator.setStore(tmp_path / "store").fit(frame)
    kept = embed.Vectors.load(tmp_path / "store")
    assert np.array_equal(kept.matrix, model.vectors.matrix)
    assert not (tmp_path / "store" / "versions" / "000001" / "next_items").exists()


def test_parameters_become_settings():
    estimator = Word2Vec(stepSize=0.05, vectorSize=400, maxIter=2, stopWords=("a",), seed=-1)
    settings = estimator.setSettings({"cooccurrence.window": 3})._training_settings(is_list=True)
    assert settings.chosen() == {
        "input": {"text_column": ["text"], "lists": "words"},
        "text": {"stop_words": ["a"]},
        "cooccurrence": {"window": 3},
        "gate": {"enabled": False},
        "training": {
            "dimensions": 400,
            "epochs": 2,
            "learning_rate": pytest.approx(0.4),
            "seed": 2**63 - 1,
        }
        | {"subwords": False, "bound_repeats": False},
    }


def test_a_saved_mllib_model_is_imported_and_loaded(spark, labelled, tmp_path):
    frame = labelled.select(functions.split("text", " ").alias("words"))
    theirs = feature.Word2Vec(vectorSize=4, minCount=1, inputCol="words", outputCol="vector").fit(
        frame
    )
    theirs.save(saved := str(tmp_path / "model"))
    theirs.getVectors().write.parquet(str(tmp_path / "table"))
    expected = {row.word: row.vector.toArray() for row in theirs.getVectors().collect()}
    for source in "model", "table":
        embed.import_vectors(tmp_path / "store", tmp_path / source)
        vectors = embed.Vectors.load(tmp_path / "store")
        assert np.allclose([vectors[word] for word in expected], [*expected.values()])
    both = (
        [row.vector for row in m.transform(frame).collect()]
        for m in (theirs, Word2VecModel.load(saved))
    )
    assert np.allclose(*both, atol=1e-6)
    with pytest.raises(InputError, match="not a TextClassifierModel"):
        TextClassifierModel.load(saved)
    with pytest.raises(InputError, match="does not exist"):
        Word2VecModel.load(tmp_path / "absent")


def test_a_classifier_is_tuned_saved_and_loaded(spark, labelled, tmp_path):
    classifier = TextClassifier(ngrams=1, characters=False)
    grid = ParamGridBuilder().addGrid(classifier.maxTerms, [1, 100]).build()
    validator = CrossValidator(
        estimator=Pipeline(stages=[classifier]),
        estimatorParamMaps=grid,
        evaluator=MulticlassClassificationEvaluator(),
        numFolds=2,
        parallelism=2,
    )
    tuned = validator.fit(labelled)
    assert tuned.avgMetrics[0] < 0.9 < tuned.avgMetrics[1]
    tuned.bestModel.save(saved := str(tmp_path / "saved"))
    model = PipelineModel.load(saved)
    rows = model.transform(labelled).collect()
    assert [row.prediction for row in rows] == [row.label for row in rows]
    scores = model.stages[0].classifier.scores([row.text for row in rows])
    assert model.stages[0].labels == ["0", "1", "2"]
    assert np.allclose([row.probability for row in rows], np.insert(scores, 1, 0, axis=1))
    for file in (tmp_path / "saved").glob("stages/*/data/*.parquet"):
        file.unlink()
    with pytest.raises(DamagedError, match="lacks some"):
        PipelineModel.load(saved)


@pytest.mark.parametrize(
    ("label", "kind"),
    [
        ("label > 1", "boolean"),
        ("array('a', 'b' || label)", "array<string>"),
        ("int(label / 2)", "double"),
    ],
)
def test_a_prediction_has_the_kind_of_the_labels(spark, labelled, tmp_path, label, kind):
    frame = labelled.selectExpr("text as body", f"{label} as y")
    model = TextClassifier(inputCol="body", labelCol="y", store=tmp_path, name="n", cost=1).fit(
        frame
    )
    before, output = snapshot(tmp_path), model.setProbabilityCol("").transform(frame)
    assert output.dtypes[2:] == [("rawPrediction", "vector"), ("prediction", kind)]
    wrong = "array_sort(prediction) != y" if "array" in kind else "prediction != y"
    assert output.where(wrong).count() == 0
    assert kind != "double" or BinaryClassificationEvaluator(labelCol="y").evaluate(output) == 1
    assert TextClassifierModel.load(f"{tmp_path}@n").classifier.labels == model.classifier.labels
    assert snapshot(tmp_path) == before


def test_a_store_is_fitted_again_on_other_rows(spark, labelled, tmp_path):
    settings = {"gate.enabled": False}
    estimator = Word2Vec(inputCol="text", method="svd", vectorSize=4, minCount=1)
    estimator.setParams(store=str(tmp_path / "store"), settings=settings).fit(labelled)
    model = estimator.fit(labelled.limit(100))
    assert embed.info(tmp_path / "store")["documents"] == 100
    model.transform(labelled)
    assert deepcopy(model).vectors.words == model.vectors.words
    model.save(str(tmp_path / "saved"))
    with pytest.raises(InputError, match="give Word2Vec a store"):
        embed.Vectors.load(tmp_path / "saved")


def test_predictions_keep_the_names_of_a_string_indexer(spark, labelled):
    stages = [
        feature.StringIndexer(inputCol="label", outputCol="index"),
        TextClassifier(labelCol="index", ngrams=1, characters=False),
        feature.IndexToString(inputCol="prediction", outputCol="name"),
    ]
    rows = Pipeline(stages=stages).fit(labelled).transform(labelled).collect()
    assert np.mean([row.name == str(row.label) for row in rows]) > 0.9
