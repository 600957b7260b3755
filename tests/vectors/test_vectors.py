import math

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

from sparknlp_embed import Tokenizer, Vectors
from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.vectors import neighbours
from tests.corpora import clustered_lines


@pytest.fixture
def both(monkeypatch):
    """The same random vectors, here and in gensim. Searches take several blocks."""
    monkeypatch.setattr(neighbours, "_SCORES", 64)
    monkeypatch.setattr(neighbours, "_QUERIES", 7)
    words = [f"w{number}" for number in range(300)]
    matrix = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)
    peer = KeyedVectors(8)
    peer.add_vectors(words, matrix)
    return Vectors(words, matrix, Tokenizer()), peer


def assert_same(found, expected):
    assert list(dict(found)) == list(dict(expected))
    assert dict(found) == pytest.approx(dict(expected), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("top", [1, 10, 1000])
def test_neighbours_equal_gensims(both, top):
    vectors, peer = both
    for word, found in zip(
        vectors.words[:20], vectors.most_similar(vectors.words[:20], top), strict=True
    ):
        assert_same(found, peer.most_similar(word, topn=top))
    assert_same(vectors.most_similar("w299", top), peer.most_similar("w299", topn=top))


def test_the_other_queries_equal_gensims(both):
    vectors, peer = both
    assert_same(vectors.analogy("w1", "w2", "w3"), peer.most_similar(["w2", "w3"], ["w1"]))
    assert_same(
        vectors.analogy("w1", "w2", "w3", method="mul"),
        peer.most_similar_cosmul(["w2", "w3"], ["w1"]),
    )
    assert vectors.similarity("w1", "w2") == pytest.approx(peer.similarity("w1", "w2"), abs=1e-6)
    assert vectors.distance("w1", "w2") == pytest.approx(math.dist(peer["w1"], peer["w2"]))
    for start in range(9):
        words = vectors.words[start : start + 4]
        assert vectors.odd_one_out(words) == peer.doesnt_match(words)


def test_queries_pass_through_the_tokenizer():
    words = ["null", "nan", "007", "école", "don't"]
    vectors = Vectors(words, np.eye(5, dtype=np.float32), Tokenizer())
    assert vectors["E\u0301COLE!"].tolist() == [0, 0, 0, 1, 0]
    assert ("DON’T" in vectors, "cat" in vectors, "null nan" in vectors) == (True, False, False)
    with pytest.raises(UnknownWordError, match="Near spellings: école"):
        vectors["écoles"]
    matrix, coverage = vectors.embedding_matrix(
        pd.Series(["", "null++", "Null", "007"], [3, 2, 1, 0])
    )
    assert (matrix.argmax(axis=1).tolist(), matrix.sum(), coverage) == ([0, 0, 0, 2], 2, 0.5)


def test_a_text_is_the_mean_of_its_known_words(trained_store):
    vectors, text = Vectors.load(trained_store), "T1W1 t1w1, t2w2 unknown"
    mean, nothing, null = vectors.embed([text, "unknown", None])
    assert np.allclose(mean, (2 * vectors["t1w1"] + vectors["t2w2"]) / 3, atol=1e-6)
    assert not nothing.any() and not null.any()
    documents = [set(line.split()) for line in clustered_lines()]
    one, two = (1 + math.log(6001 / (1 + sum(w in d for d in documents))) for w in ("t1w1", "t2w2"))
    expected = (2 * one * vectors["t1w1"] + two * vectors["t2w2"]) / (2 * one + two)
    assert np.allclose(vectors.embed(text, "idf"), expected, atol=1e-6)
    with pytest.raises(InputError, match="came from a file"):
        Vectors(["a"], np.ones((1, 2), np.float32), Tokenizer()).embed("a", "idf")


def test_many_texts_at_once_get_the_vectors_that_each_gets_alone(trained_store, monkeypatch):
    vectors = Vectors.load(trained_store)
    texts = [" ".join(vectors.words[:9]), f"{vectors.words[0]}x 北京", ""]
    alone = [vectors.embed(text) for text in texts]
    monkeypatch.setattr("sparknlp_embed.vectors.lookup._MANY_TOKENS", 0)
    monkeypatch.setattr("sparknlp_embed.vectors.subwords._MANY_NGRAMS", 0)
    assert alone[1].any() and np.allclose(vectors.embed(texts), alone, atol=1e-6)
