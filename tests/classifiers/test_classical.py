"""The classical models, beside the libraries that fit them."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import linear_kernel

from sparknlp_embed import Classifier, Settings, Tokenizer, train_classifier
from sparknlp_embed.classifiers.classical import linear, mllib
from sparknlp_embed.classifiers.classical.table import stage_terms
from sparknlp_embed.classifiers.classical.trials import make_trial
from sparknlp_embed.classifiers.examples import split_examples, stage_labelled
from sparknlp_embed.classifiers.split import TRAINING
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.config.corpus import LabelledInput
from sparknlp_embed.corpus.intake import take_in
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.store.classifier_records import Recipe
from sparknlp_embed.store.location import Location
from tests.corpora import labelled_rows, write_lines, write_rows

ROWS = labelled_rows(150)


@pytest.fixture(scope="module")
def staged(spark, tmp_path_factory):
    """A table, and a trial on the TF-IDF of its training rows' words and pairs."""
    folder, context = tmp_path_factory.mktemp("staged"), spark.sparkContext
    files = list_files({str(write_rows(folder / "a.jsonl", ROWS)): LabelledInput()})
    batch = Batch(1, Location.parse(folder), Tokenizer(), handle=stage_labelled)
    examples = split_examples(take_in(context, files, {}, batch), Settings())
    table = stage_terms(context, examples, 3, True, 10**6, batch.staging)
    return table, make_trial(table, examples, Recipe(features="tfidf", ngrams=2, cost=1), TRAINING)


def test_terms_and_idf_are_scikit_learns_on_the_training_rows_alone(staged):
    table, trial = staged
    texts, levels = np.array([row["text"] for row in ROWS]), table.blocks[0].part.levels
    reference = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(
        texts[levels <= TRAINING]
    )
    assert sorted(trial.scaling.scales) == pytest.approx(sorted(reference.idf_))
    ours, theirs = trial.features(table.sample.raw), reference.transform(texts[levels > TRAINING])
    assert linear_kernel(ours) == pytest.approx(linear_kernel(theirs), abs=1e-6)


@pytest.mark.parametrize("model", ["logistic", "naive_bayes", "svm", "tree"])
def test_the_arrays_answer_as_mllibs_own_model_does(spark, staged, model, monkeypatch):
    from pyspark.ml import Estimator

    table, trial = staged
    fitted, fit = [], Estimator.fit
    monkeypatch.setattr(Estimator, "fit", lambda *given: fitted.append(fit(*given)) or fitted[-1])
    monkeypatch.setattr(mllib, "_ITERATIONS", 8)
    head = mllib.fit_mllib(
        spark, table.blocks, trial, ClassifierSettings(model=model, depth=4), 3, 0
    )
    rows = fitted[-1].transform(mllib.labelled_frame(spark, table.blocks, trial)).collect()
    logits = head.logits(csr_matrix([row.features.toArray() for row in rows]))
    theirs = np.array([row.rawPrediction.toArray() for row in rows])
    if model == "tree":
        assert np.exp(logits) == pytest.approx(theirs / theirs.sum(axis=1, keepdims=True), abs=1e-5)
    else:
        assert np.diff(logits) == pytest.approx(np.diff(theirs), abs=1e-4)
    assert np.mean(logits.argmax(axis=1) == [row.label for row in rows]) > 0.7


@pytest.mark.parametrize(("cells", "classes"), [(10**9, 20), (10**9, 1), (4000, 2)])
def test_linear_learns_however_its_work_is_shared_out(spark, staged, monkeypatch, cells, classes):
    table, trial = staged
    monkeypatch.setattr(linear, "SHARD_CELLS", cells)
    monkeypatch.setattr(linear, "_TASK_CLASSES", classes)
    [head] = linear.fit_linear(spark.sparkContext, table.blocks, [trial], 3, 0)
    logits = head.logits(trial.features(table.sample.raw))
    assert np.mean(logits.argmax(axis=1) == table.sample.classes) > 0.95


def test_the_default_finds_that_word_order_matters_and_then_learns_every_row(spark, tmp_path):
    rows = [{"text": f"{a} n{n} x", "label": a} for a in ("p q", "q p") for n in range(30)]
    file, settings = (
        write_rows(tmp_path / "a.jsonl", rows),
        Settings(classifier={"characters": False}),
    )
    assert (
        train_classifier(tmp_path / "store", file, settings, spark=spark)["validation"]["accuracy"]
        == 1
    )
    known = Classifier.load(tmp_path / "store")
    scores = known.scores([f"n{n}" for n in range(60)])[:, 0]
    assert len(set(scores[30:])) == 1 and scores[30] not in scores[:30]


@pytest.mark.parametrize(
    ("model", "features"), [("naive_bayes", "vectors"), ("linear", "vectors"), ("linear", "counts")]
)
def test_other_features_and_vectors_that_are_then_deleted(spark, tmp_path, model, features):
    noise = np.random.default_rng(0).normal(0, 0.1, (18, 3))
    lines = [
        f"class{n // 6}word{n % 6} {' '.join(map(str, np.eye(3)[n // 6] + noise[n]))}"
        for n in range(18)
    ]
    vectors = write_lines(tmp_path / "a.vec", lines)
    chosen = {"model": model, "features": features, "embeddings": vectors, "learning_curve": False}
    settings = Settings(classifier=chosen)
    train_classifier(
        tmp_path / "store", write_rows(tmp_path / "a.jsonl", ROWS), settings, spark=spark
    )
    vectors.unlink()
    new = labelled_rows(60, seed=1)
    predicted = Classifier.load(tmp_path / "store").predict([row["text"] for row in new])
    assert predicted == [row["label"] for row in new]
