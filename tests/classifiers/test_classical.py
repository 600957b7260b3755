"""The classical models, beside scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import linear_kernel
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.tree import DecisionTreeClassifier

from sparknlp_embed import Classifier, Settings, Tokenizer, train_classifier
from sparknlp_embed.classifiers.classical import fitting, staging
from sparknlp_embed.classifiers.classical.bayes import label_sums, naive_bayes
from sparknlp_embed.classifiers.classical.tree_solver import grow_tree
from sparknlp_embed.classifiers.classical.trials import make_trial
from sparknlp_embed.classifiers.examples import split_examples, stage_labelled
from sparknlp_embed.classifiers.split import TRAINING
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.config.corpus import LabelledInput
from sparknlp_embed.corpus.intake import take_in
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.store.classifier_records import Recipe
from sparknlp_embed.store.location import Location
from tests.corpora import labelled_rows, write_lines, write_rows

ROWS = labelled_rows(150)


def stage(folder, context):
    """A table, and a trial on the TF-IDF of its training rows' words and pairs."""
    files = list_files({str(write_rows(folder / "a.jsonl", ROWS)): LabelledInput()})
    batch = Batch(1, Location.parse(folder), Tokenizer(), handle=stage_labelled)
    examples = split_examples(take_in(context, files, {}, batch), Settings())
    stager = staging.Stager(Tasks(context), examples, batch.staging)
    table = stager.terms([Recipe(features="ratios", ngrams=3, characters=True)], 10**6, True)
    return table, make_trial(table, examples, Recipe(features="tfidf", ngrams=2, cost=1), TRAINING)


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    return stage(tmp_path_factory.mktemp("staged"), None)


def test_terms_and_idf_are_scikit_learns_on_the_training_rows_alone(staged):
    table, trial = staged
    texts, levels = np.array([row["text"] for row in ROWS]), table.blocks[0].part.levels
    reference = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    reference.fit(texts[levels <= TRAINING])
    assert sorted(trial.scaling.scales) == pytest.approx(sorted(reference.idf_))
    ours, theirs = trial.features(table.sample.raw), reference.transform(texts[levels > TRAINING])
    assert linear_kernel(ours) == pytest.approx(linear_kernel(theirs), abs=1e-6)


def test_sparks_shuffle_stages_the_same_table(spark, staged, tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_DRIVER_TERMS", 0)
    here, there = staged[0], stage(tmp_path, spark.sparkContext)[0]
    assert np.array_equal(here.keys, there.keys) and np.array_equal(here.totals, there.totals)
    assert not (here.blocks[0].raw() != there.blocks[0].raw()).nnz


@pytest.mark.parametrize("is_gaussian", [False, True])
@pytest.mark.parametrize("multilabel", [False, True])
def test_naive_bayes_is_scikit_learns(is_gaussian, multilabel):
    generator = np.random.default_rng(0)
    values, classes = np.float32(generator.random((90, 5))), generator.integers(3, size=90)
    truth = classes[:, None] == np.arange(3)
    sums = label_sums(csr_matrix(values), csr_matrix(truth), is_gaussian)
    logits = naive_bayes(sums, 0.3, is_gaussian, multilabel).logits(csr_matrix(values))
    reference = GaussianNB() if is_gaussian else MultinomialNB(alpha=0.3)
    expected = reference.fit(values, truth[:, 1] if multilabel else classes).predict_log_proba(
        values
    )
    ours = logits[:, 1:2] if multilabel else np.diff(logits)
    assert ours == pytest.approx(np.diff(expected), abs=1e-3)


@given(st.integers(0, 10**6), st.integers(2, 5), st.booleans())
def test_a_tree_splits_as_scikit_learns_does(seed, labels, is_sparse):
    generator = np.random.default_rng(seed)
    classes = generator.integers(labels, size=400)
    values = np.float32(
        generator.normal(size=(labels, 6))[classes] + generator.normal(size=(400, 6))
    )
    values = np.maximum(values, 0) if is_sparse else values
    shares = np.exp(grow_tree(csr_matrix(values), classes, labels, 2).logits(csr_matrix(values)))
    reference = DecisionTreeClassifier(criterion="entropy", max_depth=2).fit(values, classes)
    leaves = reference.apply(values)
    sizes = np.bincount(leaves)[leaves, None]
    smoothed = (reference.predict_proba(values) * sizes + np.bincount(classes) / 400) / (sizes + 1)
    # Two splits may be equally good, so it is the entropy that must agree.
    losses = (-np.log(own[np.arange(400), classes]).mean() for own in (shares, smoothed))
    assert next(losses) == pytest.approx(next(losses), abs=1e-3)


@pytest.mark.parametrize("model", ["linear", "logistic", "naive_bayes", "svm", "tree"])
def test_a_model_learns_however_its_work_is_shared_out(spark, staged, monkeypatch, model):
    (table, trial), found = staged, []
    fitter = fitting.Fitter(table.blocks, ClassifierSettings(model=model), 3, False, 0)
    for shards, labels, context in (
        (1, 20, None),
        (1, 1, None),
        (1, 20, spark.sparkContext),
        (2, 2, None),
    ):
        cells = trial.cells if model == "tree" else table.blocks[0].cells
        with monkeypatch.context() as patch:
            patch.setattr(fitting, "SHARD_CELLS", cells / shards)
            patch.setattr(fitting, "_TASK_LABELS", labels)
            [head] = fitter.fit(Tasks(context), [trial])
        found.append(head.logits(trial.features(table.sample.raw)))
        accuracy = np.mean(found[-1].argmax(axis=1) == table.sample.targets.indices)
        assert accuracy > (0.6 if model == "tree" else 0.95)
    assert np.array_equal(found[0], found[2])
    assert np.allclose(found[0], found[3], atol=1e-4) == (model == "naive_bayes")


def test_many_shards_share_out_every_row_once(staged, monkeypatch):
    table, trial = staged
    fitter = fitting.Fitter(table.blocks * 3, ClassifierSettings(model="naive_bayes"), 3, False, 0)
    [whole] = fitter.fit(Tasks(None), [trial])
    monkeypatch.setattr(fitting, "SHARD_CELLS", 3 * table.blocks[0].cells / 4.5)
    monkeypatch.setattr(fitting, "_MOST_SLICES", 2)
    monkeypatch.setattr(fitting, "_JOB_WEIGHTS", 1)
    for head in fitter.fit(Tasks(None), [trial, trial]):
        assert head.weights == pytest.approx(whole.weights, abs=1e-4)


def test_spark_adds_up_the_results_of_a_key(spark):
    items = [("a", 1), ("b", 2), ("a", 3)]
    for context in None, spark.sparkContext:
        assert Tasks(context).sum_by_key(lambda by, _, n: by * n, 10, items, np.add) == {
            "a": 40,
            "b": 20,
        }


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
