"""Searching for many queries, against bm25s."""

import bm25s
import numpy as np
import pytest
import Stemmer

from sparknlp_embed import Settings, Tfidf, Tokenizer, Vectors, features, import_vectors
from sparknlp_embed.errors import InputError
from tests.corpora import write_rows

QUERIES = ["a haunted house", "acting acted by the actors", "zombies zombies kill", "worst plots"]


def build(folder, texts, spark, **sections):
    rows = [{"id": number, "text": text} for number, text in enumerate(texts)]
    settings = Settings(input={"id_column": "id"}, cooccurrence={"enabled": False}, **sections)
    # Two runs make two files.
    for name, own in ("a", rows[: len(rows) // 2]), ("b", rows[len(rows) // 2 :]):
        features(folder / "store", write_rows(folder / f"{name}.jsonl", own), settings, spark=spark)
    return Tfidf.load(folder / "store")


@pytest.fixture(scope="module")
def tfidf(spark, reviews, tmp_path_factory):
    return build(tmp_path_factory.mktemp("search"), reviews, spark)


def check_against_bm25s(found, documents, queries):
    index = bm25s.BM25(k1=1.2, b=0.75)
    index.index(documents, show_progress=False)
    for results, words in zip(found, queries, strict=True):
        scores = index.get_scores(words)
        np.testing.assert_allclose([s for _, s in results], np.sort(scores)[:-6:-1], rtol=1e-5)
        np.testing.assert_allclose(
            [s for _, s in results], scores[[int(n) for n, _ in results]], 1e-5
        )


def test_plain_scores_are_those_of_bm25s(tfidf, reviews):
    lists = (Tokenizer().encode(texts).to_lists() for texts in (reviews, QUERIES))
    check_against_bm25s(tfidf.search(QUERIES, 5, plain=True), *lists)


def test_by_default_words_match_by_stem_and_stop_words_are_named(tfidf, reviews):
    stems, found = Stemmer.Stemmer("english").stemWords, tfidf.search(QUERIES, 5)
    assert [results.ignored for results in found] == [["a"], ["by", "the"], [], []]
    asked = [
        [word for word in query.split() if word not in ("a", "by", "the")] for query in QUERIES
    ]
    documents = Tokenizer().encode(reviews).to_lists()
    check_against_bm25s(found, list(map(stems, documents)), list(map(stems, asked)))


def test_odd_queries_keep_their_places(tfidf, caplog):
    found = tfidf.search(["", "qqq zzz qqq", "to be or not", None, "the qqq violin"], 2)
    assert list(map(len, found))[:4] == [0, 0, 2, 0]
    assert [results.ignored for results in found[:4]] == [[], ["qqq", "zzz"], [], []]
    assert "in no document: qqq, zzz" in caplog.text
    assert tfidf.search([]) == [] and tfidf.search([""]) == [[]]
    with pytest.raises(InputError, match="a list of queries"):
        tfidf.search("house")


@pytest.mark.parametrize(
    "sections",
    [
        {"tfidf": {"hash_buckets": 1000}},
        {"tfidf": {"ngrams": 2}, "text": {"stop_words": True, "stemming": True}},
        {"text": {"language": "zh"}},
    ],
    ids=["hashed", "stemmed", "no stemmer"],
)
def test_other_tables_are_searched_too(spark, tmp_path, sections):
    texts = ["red fox", "", "the red red car", "blue car"]
    (found,) = build(tmp_path, texts, spark, **sections).search(["red car ship"])
    assert (found[0][0], len(found), found.ignored) == ("2", 3, ["ship"])


def test_vectors_put_the_document_on_the_querys_topic_first(spark, tmp_path):
    texts = ["bank money", "bank river", "money", "river", "water", "loan", "the"]
    assert build(tmp_path, texts, spark).search(["bank water"], 3)[0][1][0] == "0"
    matrix = np.float32([[0, 0, 1], [1, 0, 0], [1, 0.1, 0], [0, 1, 0], [0.1, 1, 0], [9, 0, 0]])
    words = ["bank", "money", "loan", "river", "water", "the"]
    Vectors(words, matrix, Tokenizer()).export(tmp_path / "a.vec")
    import_vectors(tmp_path / "store", tmp_path / "a.vec")
    found, with_a_stop_word = Tfidf.load(tmp_path / "store").search(
        ["bank water", "the bank water"]
    )
    assert found == with_a_stop_word
    assert [name for name, _ in found] == ["4", "1", "0"]
