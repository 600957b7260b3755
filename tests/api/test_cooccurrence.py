import random
from functools import partial

import numpy as np
import pandas as pd
import pytest

from sparknlp_embed import Cooccurrence, Settings, Vectors, features, info, prepare, run, train
from sparknlp_embed.corpus import tables as stage
from sparknlp_embed.corpus.cooccurrence import job
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.features import table_files
from sparknlp_embed.store.location import Location
from tests.corpora import brute_force_cells, cluster_purity, clustered_lines, query, write_lines


@pytest.fixture
def build(spark, tmp_path):
    def build(lines, min_count=1, **cooccurrence):
        settings = Settings(vocabulary={"min_count": min_count}, cooccurrence=cooccurrence)
        corpus = write_lines(tmp_path / "corpus.txt", lines)
        return features(tmp_path / "store", corpus, settings, spark=spark)

    return build


def stored_cells(summary):
    rows = query(summary, "select row_id, column_id, weight from cooccurrence")
    assert len(rows) == len({row[:2] for row in rows})
    return {(row, column): weight for row, column, weight in rows}


def expected_cells(summary, lines, window=10):
    ids = dict(query(summary, "select token, id from vocabulary"))
    return brute_force_cells([[ids[w] for w in line.split() if w in ids] for line in lines], window)


def random_lines(seed, count=300):
    generator = random.Random(seed)
    words = (f"w{int(generator.paretovariate(0.5))}" for _ in iter(int, 1))
    return [" ".join(next(words) for _ in range(generator.randrange(30))) for _ in range(count)]


def test_the_worked_example(build, tmp_path):
    build(["I like Deep Learning", "I like NLP", "I enjoy flying"], window=1, weighting="uniform")
    table = Cooccurrence.load(tmp_path / "store")
    i, like, enjoy = (table.ids[word] for word in ("i", "like", "enjoy"))
    matrix = table.matrix()
    assert (matrix[i, like], matrix[like, i], matrix[i, enjoy], matrix.sum()) == (2, 2, 1, 14)
    row = table.normalized()[i]
    assert dict(zip(row.indices, row.data, strict=True)) == {like: 2 / 3, enjoy: 1 / 3}
    # "like" is 2 in 3 of the neighbours of "i", and 4 in 14 of all neighbours.
    assert table.ppmi(smoothing=1)[i, like] == pytest.approx(np.log(2 / 3 / (4 / 14)))
    with pytest.raises(InputError, match="smoothing must be above 0"):
        table.ppmi(0)


def test_windows_stop_at_the_end_of_a_document(build, tmp_path):
    build(["a b c", "d e"], window=2)
    table = Cooccurrence.load(tmp_path / "store")
    words = {number: word for word, number in table.ids.items()}
    pairs = {words[r] + words[c] for r, c in zip(*table.matrix().nonzero(), strict=True)}
    assert pairs == {"ab", "ba", "ac", "ca", "bc", "cb", "de", "ed"}


def test_rare_words_are_dropped_before_windows_and_a_word_can_meet_itself(build, tmp_path):
    assert stored_cells(build(["a rare a"], min_count=2, window=1)) == {(2, 2): 2}
    assert Cooccurrence.load(tmp_path / "store").matrix()[2, 2] == 2


def test_the_table_is_exact_across_parts_pieces_buckets_and_spills(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_PAIRS_A_BUCKET", 50_000)
    spilling = partial(job.CooccurrenceJob, buffer_tokens=5000, fold_cells=500)
    monkeypatch.setattr(stage, "CooccurrenceJob", spilling)
    lines = []
    # Each run adds a part, and words whose ids are out of count order.
    for seed, extra in enumerate([[], ["late w1 w2 " * 23_000], ["last late"] * 9]):
        lines += (new := random_lines(seed) + extra)
        prepare(tmp_path / "store", write_lines(tmp_path / f"{seed}.txt", new), spark=spark)
    summary = features(
        tmp_path / "store", settings=Settings(cooccurrence={"window": 4}), spark=spark
    )
    expected, folder = expected_cells(summary, lines, 4), summary["tables"]["cooccurrence"]
    assert stored_cells(summary) == expected
    assert len(table_files(Location(folder))) > 3
    frame = pd.read_parquet(folder)
    assert list(zip(frame["row_id"], frame["column_id"], strict=True)) == sorted(expected)
    rows = spark.read.parquet(folder).collect()
    assert {(row.row_id, row.column_id): row.weight for row in rows} == expected
    matrix = Cooccurrence.load(tmp_path / "store").matrix()
    assert dict(matrix.todok()) == expected | {(c, r): w for (r, c), w in expected.items()}


def test_the_minimum_weight_applies_to_totals(build):
    lines = random_lines(0)
    summary = build(lines, min_weight=0.5)
    everything = expected_cells(summary, lines)
    assert 0.5 in everything.values()
    assert stored_cells(summary) == {c: w for c, w in everything.items() if w >= 0.5}
    assert summary["seconds"]["cooccurrence"] > 0


def test_no_cells_make_an_empty_table_that_cannot_be_trained_on(build, spark, tmp_path):
    assert stored_cells(build(["one", "two"])) == {}
    assert Cooccurrence.load(tmp_path / "store").ppmi().nnz == 0
    with pytest.raises(InputError, match="the cooccurrence table is empty"):
        train(tmp_path / "store", settings=Settings(training={"method": "glove"}), spark=spark)


def test_the_table_can_be_left_out(build, tmp_path):
    assert "cooccurrence" in build(["a b"])["tables"]
    assert "cooccurrence" not in build(["a b"], enabled=False)["tables"]
    with pytest.raises(InputError, match="no cooccurrence table yet"):
        Cooccurrence.load(tmp_path / "store")


def test_svd_builds_only_its_table_and_follows_its_settings(spark, clustered_corpus, tmp_path):
    settings = Settings(training={"method": "svd", "dimensions": 12, "subwords": False})
    summary = train(tmp_path, clustered_corpus, settings, spark=spark)
    assert "tfidf" not in summary["tables"]
    vectors, table = Vectors.load(tmp_path), Cooccurrence.load(tmp_path)
    assert cluster_purity(vectors.words, vectors.matrix) == 1
    weights = table.matrix().toarray()[2:, 2:]
    contexts = weights.sum(axis=0) ** 0.75
    with np.errstate(divide="ignore"):
        pmi = np.log(weights / weights.sum(axis=1, keepdims=True) / (contexts / contexts.sum()))
    left, values, _ = np.linalg.svd(np.maximum(pmi + 0.5, 0))
    expected, found = left[:, :10] * values[:10] ** 0.25, vectors.matrix[:, :10]
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)
    assert run(tmp_path, spark=spark)["version"] == 1
    assert (
        train(tmp_path, settings=Settings(cooccurrence={"window": 2}), spark=spark)["version"] == 2
    )


def test_svd_refuses_what_will_not_fit_and_pads_a_tiny_vocabulary(build, spark, tmp_path):
    build(["a b c", "d e", "alone"])
    store = tmp_path / "store"
    with pytest.raises(InputError, match=r"(?s)needs about 0\.\d GB.*SVD holds all 4 cells"):
        train(store, settings=Settings(training={"method": "svd", "memory_gb": 0.1}), spark=spark)
    assert info(store)["version"] is None
    train(store, settings=Settings(training={"method": "svd"}), spark=spark)
    assert Vectors.load(store).matrix.shape == (6, 100)
    with pytest.raises(InputError, match="in no pair"):
        Vectors.load(store).most_similar("alone")


@pytest.mark.cluster
def test_glove_on_two_horovod_workers(spark, tmp_path):
    # GloVe learns nothing from empty cells, so topics must meet now and then to be told apart.
    corpus = write_lines(tmp_path / "a.txt", clustered_lines(20_000, topics=20, words=50, strays=4))
    sharing = {"workers": 2, "merge_tokens": 65_536}
    settings = Settings(training={"method": "glove", "epochs": 5, "dimensions": 30} | sharing)
    train(tmp_path / "store", corpus, settings, spark=spark)
    vectors = Vectors.load(tmp_path / "store")
    assert cluster_purity(vectors.words, vectors.matrix) > 0.98


def test_the_softmax_refuses_a_large_vocabulary(spark, tmp_path):
    corpus = write_lines(tmp_path / "a.txt", [f"w{n} w{n}" for n in range(20_001)])
    settings = Settings(vocabulary={"min_count": 1}, training={"softmax": True})
    with pytest.raises(InputError, match="allows 20,000 words, but the vocabulary has 20,001"):
        train(tmp_path / "store", corpus, settings, spark=spark)
