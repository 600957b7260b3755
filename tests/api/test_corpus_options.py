"""DataFrames and tables, ids, duplicates, masks and phrases, through the whole of prepare."""

import random

import pytest
from gensim.models.phrases import Phrases

from sparknlp_embed import Encoder, Settings, Tokenizer, Vectors, features, prepare, train
from sparknlp_embed.errors import InputError
from tests.corpora import query, snapshot, stored_documents, write_lines


def all_words(**sections):
    return Settings(vocabulary={"min_count": 1}, **sections)


def counts(summary):
    return dict(query(summary, "select token, count from vocabulary"))


def test_a_dataframe_is_kept_by_later_runs_that_cannot_pass_it(spark, tmp_path):
    store = tmp_path / "store"
    frame = spark.createDataFrame([(7, "A b"), (8, None), (7, "c")], "`my.id` int, Text string")
    summary = prepare(store, frame, all_words(input={"id_column": "my.id"}), spark=spark)
    assert [summary[key] for key in ("documents", "empty_documents", "repeated_ids")] == [3, 1, 1]
    assert query(summary, "select document_id from documents order by 1") == [
        ("7",),
        ("7",),
        ("8",),
    ]
    before = snapshot(store)
    prepare(store, frame.repartition(3), spark=spark)
    assert snapshot(store) == before
    summary = prepare(store, write_lines(tmp_path / "a.txt", ["a"]), spark=spark)
    assert counts(summary) == {"a": 2, "b": 1, "c": 1}
    with pytest.raises(InputError, match="has to read dataframe:unnamed again"):
        prepare(store, settings=Settings(text={"stemming": True}), spark=spark)
    with pytest.raises(InputError, match="different DataFrame"):
        prepare(store, frame.limit(1), spark=spark)
    assert prepare(store, {"more": frame.limit(2)}, spark=spark)["documents"] == 6
    assert prepare(store, {"more": frame.limit(1)}, spark=spark)["documents"] == 5


@pytest.mark.parametrize("reading", [{}, {"id_column": "key"}, {"partition_column": "day"}])
def test_default_ids_are_unique_where_texts_repeat(spark, tmp_path, reading):
    rows = [("a b", 1, None), ("a b", 1, ""), ("a b", 2, None), ("b c", 2, "k"), ("a b", 1, None)]
    frame = spark.createDataFrame(rows, "text string, day int, key string")
    settings = Settings(input=reading, vocabulary={"min_count": 1})
    stored = stored_documents(prepare(tmp_path / "store", frame, settings, spark=spark))
    [(hashed,)] = spark.sql("select xxhash64('a b')").collect()
    expected = [f":{hashed}{copy}" for copy in ("", ":2", ":3", ":4")]
    if "partition_column" in reading:
        expected = [*(f"/day=1{name}" for name in expected[:3]), f"/day=2:{hashed}"]
    copies = [name for name, words in stored.items() if words == ["a", "b"]]
    assert sorted(copies) == [f"dataframe:unnamed{name}" for name in expected]
    assert len(stored) == 5 and ("k" in stored) == ("id_column" in reading)


def test_a_catalog_table_is_read_again_when_it_changes(spark, tmp_path):
    store = tmp_path / "store"
    spark.createDataFrame([("a b",)], "text string").write.saveAsTable("notes")
    assert counts(prepare(store, "table:notes", all_words(), spark=spark)) == {"a": 1, "b": 1}
    spark.sql("insert into notes values ('b c')")
    summary = prepare(store, spark=spark)
    assert counts(summary) == {"a": 1, "b": 2, "c": 1}
    ids = spark.sql("select concat('table:notes:', xxhash64(text)), text from notes").collect()
    assert stored_documents(summary) == {name: text.split() for name, text in ids}
    with pytest.raises(InputError, match="are the same table"):
        prepare(store, "table:default.NOTES", spark=spark)
    with pytest.raises(InputError, match="cannot read table:absent"):
        prepare(store, "table:absent", spark=spark)
    with pytest.raises(InputError, match='table:notes has no column "body"'):
        prepare(store, settings=Settings(input={"text_column": "body"}), spark=spark)


def test_duplicates_go_across_files_and_runs_and_return_with_the_kept_copy_gone(spark, tmp_path):
    store, folder = tmp_path / "store", tmp_path / "in"
    write_lines(folder / "a.txt", ["same", "first", "same", "Same"])
    write_lines(folder / "b.csv", ["id,text", "1,same", "2,second"])
    summary = prepare(store, folder, all_words(input={"deduplicate": True}), spark=spark)
    assert (summary["documents"], summary["duplicates_removed"]) == (4, 2)
    assert f"{folder}/a.txt:1" in stored_documents(summary)
    write_lines(folder / "c.txt", ["first"])
    summary = prepare(store, spark=spark)
    assert counts(summary) == {"same": 2, "first": 1, "second": 1}
    (folder / "a.txt").unlink()
    summary = features(store, spark=spark)
    assert counts(summary) == {"same": 1, "first": 1, "second": 1}
    assert query(summary, "select count(*) from tfidf") == [(3,)]


@pytest.mark.parametrize("partitions", [1, 16])
def test_the_lowest_id_of_a_dataframes_duplicates_stays(spark, tmp_path, partitions):
    frame = spark.range(10, 50).selectExpr("id", "concat('text', id % 3) as text")
    settings = all_words(input={"id_column": "id", "deduplicate": True})
    summary = prepare(tmp_path / "store", frame.repartition(partitions), settings, spark=spark)
    assert sorted(stored_documents(summary)) == ["10", "11", "12"]


def test_a_dataframe_without_words_is_an_error(spark, tmp_path):
    with pytest.raises(InputError, match="2 documents and 0 words"):
        features(tmp_path / "store", spark.range(2).selectExpr("'?' as text"), spark=spark)
    assert not (tmp_path / "store").exists()


def test_masked_text_is_nowhere_in_the_store(spark, tmp_path):
    corpus = write_lines(tmp_path / "a.txt", ["Mail jo@hidden.example about case K-4711"])
    settings = all_words(text={"mask": ["emails"], "mask_patterns": [r"k-\d+"]})
    summary = features(tmp_path / "store", corpus, settings, spark=spark)
    for table in ("dictionary", "vocabulary", "terms"):
        tokens = {token for (token,) in query(summary, f"select token from {table}")}
        assert tokens == {"mail", "<email>", "about", "case", "<masked>"}


def test_a_changed_stop_word_file_is_noticed(spark, tmp_path):
    corpus, stop = write_lines(tmp_path / "a.txt", ["a b"]), write_lines(tmp_path / "s.txt", ["a"])
    prepare(tmp_path / "store", corpus, all_words(text={"stop_words": stop}), spark=spark)
    write_lines(stop, ["b"])
    assert counts(prepare(tmp_path / "store", spark=spark)) == {"a": 1}


def test_phrases_equal_gensims(spark, reviews, tmp_path):
    sentences = Tokenizer().encode(reviews).to_lists()
    corpus = write_lines(tmp_path / "a.txt", map(" ".join, sentences))
    summary = prepare(tmp_path / "store", corpus, Settings(text={"phrases": True}), spark=spark)
    reference = Phrases(sentences, min_count=5, threshold=0.5, scoring="npmi")
    stored = stored_documents(summary)
    assert "special_effects" in counts(summary)
    assert [stored[f"{corpus}:{n + 1}"] for n in range(400)] == [reference[s] for s in sentences]
    assert summary["tokens"] == sum(map(len, stored.values()))


def test_phrases_travel_with_the_model_and_stay_frozen(spark, tmp_path):
    generator, store = random.Random(0), tmp_path / "store"
    lines = [f"w{generator.randrange(50)} New York w{generator.randrange(50)}" for _ in range(500)]
    settings = Settings(text={"phrases": True, "stemming": True}, training={"epochs": 1})
    train(store, write_lines(tmp_path / "a.txt", lines), settings, spark=spark)
    vectors = Vectors.load(store)
    assert vectors["New Yorks"].tolist() == vectors["new_york"].tolist()
    assert Encoder.load(store).sequences(["new york"]) == [[2]]
    more = write_lines(tmp_path / "b.txt", ["new york hong kong"] * 100)
    found = counts(prepare(store, more, spark=spark))
    assert (found["new_york"], found["hong"], "new" in found) == (600, 100, False)
