import json
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.metrics.pairwise import cosine_similarity

from sparknlp_embed import Settings, Tfidf, Tokenizer, features, info, prepare, transform
from sparknlp_embed.cli.app import main
from sparknlp_embed.errors import InputError
from tests.corpora import query, snapshot, write_lines

WORDS = {"tokenizer": Tokenizer().tokenize, "token_pattern": None, "lowercase": False}


@pytest.fixture(scope="module")
def texts(reviews):
    return [*reviews[:300], "?!"]


@pytest.fixture(scope="module")
def prepared(spark, texts, tmp_path_factory):
    """The texts in three parts, one from each of three runs."""
    folder = tmp_path_factory.mktemp("prepared")
    for start in (0, 101, 202):
        rows = [json.dumps({"id": n, "text": text}) for n, text in enumerate(texts)]
        path = write_lines(folder / f"{start}.jsonl", rows[start : start + 101])
        prepare(folder / "store", path, Settings(input={"id_column": "id"}), spark=spark)
    return folder / "store"


@pytest.fixture
def build(spark, prepared, tmp_path):
    store = shutil.copytree(prepared, tmp_path / "store")

    def build(**options):
        features(store, settings=Settings(tfidf=options), spark=spark)
        return Tfidf.load(store)

    return build


def term_ids(tfidf):
    return dict(zip(*tfidf.terms.select(["token", "id"]).to_pydict().values(), strict=True))


def assert_close(ours, theirs):
    assert ours.nnz == theirs.nnz
    assert abs(ours - theirs).max() < 1e-9


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"ngrams": 2}, {"ngram_range": (1, 2)}),
        ({"ngrams": 3, "shortest_ngram": 2}, {"ngram_range": (2, 3)}),
        ({"sublinear_tf": True}, {"sublinear_tf": True}),
        ({"binary": True}, {"binary": True}),
        ({"norm": "l1"}, {"norm": "l1"}),
        ({"norm": "none"}, {"norm": None}),
        ({"idf": False}, {"use_idf": False}),
        ({"smooth_idf": False}, {"smooth_idf": False}),
        ({"min_documents": 3, "max_documents": 40}, {"min_df": 3, "max_df": 40}),
        ({"min_documents": "0.02", "max_documents": "0.5"}, {"min_df": 0.02, "max_df": 0.5}),
        ({"max_documents": 1}, {"max_df": 1}),
        ({"max_terms": 22, "max_documents": 0.8}, {"max_features": 22, "max_df": 0.8}),
    ],
    ids=str,
)
def test_weights_equal_scikit_learns(build, texts, reviews, ours, theirs):
    tfidf, reference = build(**ours), TfidfVectorizer(**WORDS, **theirs)
    expected, ids = reference.fit_transform(texts), term_ids(tfidf)
    assert ids.keys() == reference.vocabulary_.keys()
    assert sorted(ids.values()) == list(range(2, len(ids) + 2))
    assert tfidf.document_ids() == [str(n) for n in range(len(texts))]
    columns = [ids[term] for term in reference.get_feature_names_out()]
    assert_close(tfidf.matrix()[:, columns], expected)
    assert_close(tfidf.transform(reviews[300:])[:, columns], reference.transform(reviews[300:]))
    if reference.use_idf:
        idf = tfidf.terms.sort_by("id")["idf"].to_numpy()[np.array(columns) - 2]
        np.testing.assert_allclose(idf, reference.idf_, rtol=1e-12)


def test_counts_equal_scikit_learns_and_first_ids_are_in_count_order(build, texts):
    tfidf, reference = build(ngrams=2), CountVectorizer(**WORDS, ngram_range=(1, 2))
    expected, counts, ids = reference.fit_transform(texts), tfidf.matrix("counts"), term_ids(tfidf)
    assert_close(counts[:, [ids[term] for term in reference.get_feature_names_out()]], expected)
    assert (np.diff(counts.sum(axis=0).A1[2:]) <= 0).all()


def test_hashing_equals_scikit_learns(build, texts, reviews):
    tfidf = build(hash_buckets=50_000, ngrams=2)
    hashing = HashingVectorizer(
        **WORDS, ngram_range=(1, 2), n_features=50_000, alternate_sign=False, norm=None
    )
    reference = TfidfTransformer().fit(hashing.transform(texts))
    assert_close(tfidf.matrix()[:, 2:], reference.transform(hashing.transform(texts)))
    new = reviews[300:]
    assert_close(tfidf.transform(new)[:, 2:], reference.transform(hashing.transform(new)))


def test_rebel_rebel(spark, tmp_path):
    corpus = write_lines(tmp_path / "a.txt", ["Rebel rebel, your face is a mess"])
    summary = features(tmp_path / "store", corpus, spark=spark)
    cells = "select unnest(term_ids) as id, unnest(counts) as n from tfidf"
    found = dict(query(summary, f"select token, n from ({cells}) join terms using (id)"))
    assert found == {"rebel": 2, "your": 1, "face": 1, "is": 1, "a": 1, "mess": 1}
    with pytest.raises(InputError, match="no word reaches"):
        prepare(tmp_path / "store", spark=spark)


@pytest.mark.cluster
def test_tables_are_the_same_with_1_and_16_partitions(spark, texts, tmp_path, monkeypatch):
    """The rows have ids, since default ones take a shuffle, which joins small partitions."""
    frame = spark.createDataFrame([*enumerate(texts)], "id long not null, text string")
    settings = Settings(input={"id_column": "id"}, tfidf={"ngrams": 2, "max_terms": 9000})
    tables = []
    for partitions in (1, 16):
        monkeypatch.setattr(type(spark.sparkContext), "defaultParallelism", partitions)
        store = tmp_path / str(partitions)
        summary = features(store, frame.repartition(partitions), settings, spark=spark)
        assert len(list((store / "features/tfidf/000001/terms").iterdir())) == partitions
        names = ("vocabulary", "terms", "tfidf")
        tables.append([query(summary, f"select * from {name} order by 1") for name in names])
    assert tables[0] == tables[1]


def test_a_term_keeps_its_id_when_settings_change(build):
    first = term_ids(build(min_documents=3))
    narrow, wide = term_ids(build(min_documents=20)), term_ids(build(min_documents=1, ngrams=2))
    assert narrow.items() < first.items() < wide.items()
    assert sorted(wide.values()) == list(range(2, len(wide) + 2))


def test_finished_tables_are_skipped_and_outdated_ones_flagged(spark, build, tmp_path, caplog):
    build()
    before = snapshot(tmp_path / "store")
    build()
    assert snapshot(tmp_path / "store") == before
    more = write_lines(tmp_path / "more.txt", ["more text"])
    outdated = prepare(tmp_path / "store", more, spark=spark)["outdated_tables"]
    assert outdated == ["terms", "tfidf", "cooccurrence", "cooccurrence_words"]
    assert Tfidf.load(tmp_path / "store").documents == 301
    assert "the corpus has changed" in caplog.text
    assert build().matrix().shape[0] == 302


def test_limits_that_leave_no_term_are_an_error(build, tmp_path):
    before = snapshot(tmp_path / "store")
    with pytest.raises(InputError, match=r"no term is left: 301 documents .*min_documents=999"):
        build(min_documents=999)
    assert snapshot(tmp_path / "store") == before


def test_spark_ml_vectors_equal_the_matrix(spark, build):
    tfidf = build(min_documents=5)
    rows = sorted(tfidf.spark_vectors(spark).collect(), key=lambda row: int(row.document_id))
    assert np.array_equal([row.features.toArray() for row in rows], tfidf.matrix().toarray())


def test_transform_writes_new_documents_and_leaves_the_store(spark, build, reviews, tmp_path):
    tfidf, new = build(ngrams=2), [*reviews[300:], ""]
    before = snapshot(tmp_path / "store")
    pd.DataFrame({"id": range(len(new)), "body": new}).to_parquet(tmp_path / "new.parquet")
    arguments = tmp_path / "store", tmp_path / "out", tmp_path  # which holds the other two
    summary = transform(*arguments, Settings(input={"text_column": "body"}), spark=spark)
    table = pd.read_parquet(tmp_path / "out")
    assert (summary["documents"], len(table)) == (101, 101)
    assert np.array_equal(np.concatenate(table["weights"]), tfidf.transform(new).data)
    assert snapshot(tmp_path / "store") == before
    with pytest.raises(InputError, match="not empty"):
        transform(*arguments, spark=spark)


@pytest.mark.parametrize("norm", ["l2", "none"])
def test_documents_finds_the_nearest_by_cosine(build, texts, tmp_path, capsys, norm):
    build(norm=norm)
    reference = TfidfVectorizer(**WORDS)
    matrix = reference.fit_transform(texts)
    for arguments, vector, skipped in (
        (["Zombie GORE and blood"], reference.transform(["zombie gore and blood"]), 0),
        (["--id", "250"], matrix[250], 1),
    ):
        with pytest.raises(SystemExit, match="0"):
            main(["documents", str(tmp_path / "store"), *arguments, "--top", "5", "--json"])
        scores = cosine_similarity(vector, matrix)[0]
        assert json.loads(capsys.readouterr().out) == [
            {"document_id": str(n), "score": pytest.approx(scores[n])}
            for n in np.argsort(-scores)[skipped : skipped + 5]
        ]
    with pytest.raises(InputError, match="none of the stored terms"):
        Tfidf.load(tmp_path / "store").most_similar("qqqzzz")


def test_info_gives_corpus_statistics(build, texts, tmp_path):
    build()
    summary = info(tmp_path / "store")
    counts = Counter(word for text in texts for word in Tokenizer().tokenize(text))
    assert (summary["tokens"], summary["distinct_words"]) == (counts.total(), len(counts))
    assert summary["commonest_words"] == dict(counts.most_common(10))
    covered = sum(count for count in counts.values() if count >= 5)
    assert summary["vocabulary_coverage"] == covered / counts.total()
    assert summary["seconds"]["tfidf"] > 0
