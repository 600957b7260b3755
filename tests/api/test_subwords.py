"""Words that are not in the vocabulary. In these corpora a word's spelling tells its topic."""

import logging

import numpy as np
import pyarrow.parquet as pq
import pytest

import sparknlp_embed as embed
from sparknlp_embed import Settings, Vectors
from sparknlp_embed.errors import DamagedError, HeldBackError, UnknownWordError
from sparknlp_embed.evaluation.drift import Comparison
from sparknlp_embed.vectors.subwords import Subwords
from tests.api.test_release import spoil_vectors
from tests.corpora import phrase_lines, write_lines, write_rows

UNKNOWN = [f"t{topic}w99" for topic in range(10)]


@pytest.fixture
def nights(after_a_night):
    return after_a_night(subwords=None)


def unit(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def test_every_query_takes_an_unknown_word_and_says_so(nights, caplog):
    vectors = Vectors.load(nights.store)
    assert "t3w99" not in vectors and isinstance(vectors.subwords.table, np.memmap)
    with caplog.at_level(logging.INFO):
        assert {word[:2] for word, _ in vectors.most_similar("T3W99!")} == {"t3"}
    assert "from spelling alone" in caplog.text
    assert vectors.similarity("t3w99", "t3w1") > vectors.similarity("t3w99", "t4w1")
    assert vectors.analogy("t1w1", "t2w99", "t1w2")[0][0].startswith("t2")
    assert vectors.odd_one_out(["t1w98", "t1w99", "t5w99"]) == "t5w99"
    assert 0.4 < np.linalg.norm(vectors["t3w99"]) / np.linalg.norm(vectors["t3w1"]) < 2
    mean = (vectors["t3w99"] + vectors["t1w1"]) / 2
    np.testing.assert_allclose(vectors.embed("t3w99 t1w1 xyz"), mean, atol=1e-6)
    matrix, coverage = vectors.embedding_matrix(["", "[t3w9]", "t3w99", "xyz"])
    assert (matrix.any(axis=1).tolist(), coverage) == ([False, False, True, False], 0.25)
    for word in "xyz", "t3wxyzxyzxyzxyz", "t3w98 t3w99":
        with pytest.raises(UnknownWordError):
            vectors[word]
    assert embed.info(nights.store)["seconds"]["subwords"] > 0


def test_evaluate_and_embed_count_what_was_spelled(nights, tmp_path, spark):
    pairs = ["t1w1 t1w99 9", "t1w1 t2w99 1", "t1w1 xyz 5"]
    (scored,) = embed.evaluate(nights.store, write_lines(tmp_path / "pairs.txt", pairs))
    assert [scored[key] for key in ("known", "spelled", "score")] == pytest.approx([2, 2, 1])
    text = write_lines(tmp_path / "new.txt", ["t1w1 t1w98 t1w99 xyz"])
    embed.embed(nights.store, tmp_path / "out", text, spark=spark)
    (row,) = pq.read_table(tmp_path / "out").to_pylist()
    assert [row[f"{kind}tokens"] for kind in ("", "known_", "spelled_")] == [4, 1, 2]


def test_a_classifier_on_the_vectors_reads_words_that_nothing_has_seen(nights, tmp_path, spark):
    rows = [{"text": f"t{n % 2}w{n % 29} t{n % 2}w{n % 23}", "label": n % 2} for n in range(200)]
    settings = Settings(classifier={"features": "vectors", "embeddings": str(nights.store)})
    rows, store = write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "classifier"
    embed.train_classifier(store, rows, settings, spark=spark)
    assert embed.Classifier.load(store).predict(["t0w98", "t1w98"]) == ["0", "1"]


def test_a_night_keeps_unknown_words_and_a_rollback_brings_them_back(nights):
    before = Vectors.load(nights.store).embedding_matrix(UNKNOWN)[0]
    nights.add("new.txt")
    assert nights.run()["drift"]["unknown_cosine"] > 0.9
    after = Vectors.load(nights.store).embedding_matrix(UNKNOWN)[0]
    assert (unit(before) * unit(after)).sum(axis=1).min() > 0.9 and (before != after).any()
    embed.rollback(nights.store)
    np.testing.assert_array_equal(Vectors.load(nights.store).embedding_matrix(UNKNOWN)[0], before)


def test_a_table_that_has_turned_is_held_back(nights, monkeypatch):
    start = Comparison.__init__

    def turned(self, old, new):
        new.subwords = Subwords(-new.subwords.table, new.subwords.trained)
        start(self, old, new)

    monkeypatch.setattr(Comparison, "__init__", turned)
    nights.add("new.txt")
    with pytest.raises(HeldBackError, match=r"-0\.\d+ for unknown words"):
        nights.run()


def test_the_loss_is_of_the_published_vectors_too(nights, monkeypatch):
    spoil_vectors(monkeypatch, lambda vectors, _: np.random.default_rng(0).permutation(vectors))
    nights.add("new.txt")
    with pytest.raises(HeldBackError):
        nights.run()
    assert "loss" in embed.versions(nights.store)[-1]["failed"]


def test_a_lost_table_is_named_and_the_version_is_made_again(nights):
    (nights.store / "versions/000001/subwords/table.npy").unlink()
    with pytest.raises(DamagedError, match=r"table\.npy"):
        Vectors.load(nights.store)
    assert nights.run()["version"] == 2 and Vectors.load(nights.store)["t1w99"].any()


def test_token_lists_have_none_until_they_are_asked_for(tmp_path, spark):
    rows = write_rows(tmp_path / "a.jsonl", [{"text": x.split()} for x in phrase_lines(300)])
    store, training = tmp_path / "store", {"method": "svd", "dimensions": 12}
    embed.train(store, rows, Settings(training=training), spark=spark)
    assert Vectors.load(store).subwords is None and "subwords" not in embed.info(store)["seconds"]
    embed.nightly(store, (), Settings(training={"subwords": True}), spark=spark)
    assert Vectors.load(store).most_similar("t3w99")[0][0].startswith("t3")
