"""Users' data, through the commands: token lists, nested tables, large files and masked errors."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparknlp_embed as embed
from sparknlp_embed import Settings
from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.store import checksums
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from tests.corpora import query, stored_documents, word_counts, write_lines, write_rows

ITEMS = ["olive oil", "SKU-17", "aB3x", "Ab3X", "9007199254740993", "olive", "oil"]


def every_word(**sections):
    return Settings(vocabulary={"min_count": 1}, **sections)


def test_token_lists_stay_as_written_in_tables_queries_and_exports(tmp_path, spark):
    rows = [{"id": n, "items": [*ITEMS[n % 2 : 4], 2**53 + 1, "olive", "oil"]} for n in range(40)]
    store, path = tmp_path / "store", write_rows(tmp_path / "a.jsonl", rows)
    reading = {"text_column": "items", "id_column": "id"}
    settings = every_word(input=reading, training={"dimensions": 4, "sample": 0})
    assert stored_documents(embed.run(store, path, settings, spark=spark))["0"] == ITEMS

    vectors = embed.Vectors.load(store)
    assert {*vectors} == {*ITEMS} and "AB3X" not in vectors and "OLIVE" not in vectors
    assert vectors.most_similar(2**53 + 1) == vectors.most_similar(ITEMS[4])
    with pytest.raises(UnknownWordError, match="not among the 7 words"):
        vectors["SKU-18"]
    texts = ["olive oil", "SKU-17 SKU-17", ["aB3x"], [2**53 + 1]]
    assert np.allclose(vectors.embed(texts), [vectors[ITEMS[n]] for n in (0, 1, 2, 4)])
    assert embed.Tfidf.load(store).most_similar("olive oil", top=1)[0][0] in map(
        str, range(0, 40, 2)
    )
    both, oil, sku = embed.Encoder.load(store).sequences([ITEMS[:2], *ITEMS[:2]])
    assert both == oil + sku and 1 not in both
    embed.embed(store, tmp_path / "embedded", path, spark=spark)
    assert pq.read_table(tmp_path / "embedded")["known_tokens"].to_pylist()[:2] == [7, 6]
    for name in "a.vec", "a.npy":
        embed.export(store, tmp_path / name)
        assert {*embed.Vectors.load(tmp_path / name)} == {*ITEMS}


def test_a_token_with_a_space_is_the_term_that_is_spelled_so(tmp_path, spark):
    path = write_rows(tmp_path / "a.jsonl", [{"text": ["olive oil", "olive", "oil"]}])
    settings = every_word(tfidf={"ngrams": 2}, cooccurrence={"enabled": False})
    summary = embed.features(tmp_path / "store", path, settings, spark=spark)
    assert query(summary, "select list_sort(counts) from tfidf") == [([1, 1, 1, 2],)]
    with pytest.raises(InputError, match=r"text\.phrases would join"):
        embed.prepare(tmp_path / "store", (), Settings(text={"phrases": True}), spark=spark)


def test_a_classifier_learns_token_lists_with_labels_from_folders(tmp_path, spark):
    for label, code in ("good", "aB-3"), ("bad", "Ab-3"):
        rows = [{"text": [code, f"x{number}"]} for number in range(20)]
        write_rows(tmp_path / "rows" / f"label={label}" / "a.jsonl", rows)
    settings = Settings(classifier={"characters": False, "ngrams": 1})
    embed.train_classifier(tmp_path / "store", tmp_path / "rows", settings, spark=spark)
    classifier = embed.Classifier.load(tmp_path / "store")
    assert classifier.predict([["aB-3"], ["Ab-3"], "aB-3", "Ab-3"]) == ["good", "bad"] * 2


def test_a_files_words_are_looked_up_as_written_by_embed_and_by_classifiers(tmp_path, spark):
    vectors = write_lines(tmp_path / "a.vec", ["x 1 1", "ray 1 1", "x-ray 0 1", "x.ray 1 0"])
    rows = [{"text": f"An {w}, n{n}", "label": w} for w in ("x-ray", "x.ray") for n in range(10)]
    path = write_rows(tmp_path / "a.jsonl", rows)
    embed.embed(vectors, tmp_path / "embedded", path, spark=spark)
    assert pq.read_table(tmp_path / "embedded")["vector"][0].as_py() == [0, 1]
    settings = Settings(classifier={"features": "vectors", "embeddings": vectors})
    embed.train_classifier(tmp_path / "store", path, settings, spark=spark)
    found = embed.Classifier.load(tmp_path / "store").predict(["X-ray!", "x.ray"])
    assert found == ["x-ray", "x.ray"]
    embed.import_vectors(tmp_path / "imported", vectors)
    assert embed.Vectors.load(tmp_path / "imported").embed("an x-ray").tolist() == [0, 1]


def test_a_table_has_nested_fields_and_lists_too(tmp_path, spark):
    frame = spark.sql(
        """select named_struct('id', 7, 'Body', 'Fine soup') as review,
                  array(named_struct('sku', 'A-1'), named_struct('sku', 'B-2')) as cart"""
    )
    reading = {"text_column": ["review.body", "cart.sku"], "id_column": "review.id"}
    summary = embed.prepare(tmp_path / "a", frame, every_word(input=reading), spark=spark)
    assert stored_documents(summary) == {"7": ["fine", "soup", "A-1", "B-2"]}
    with pytest.raises(InputError, match=r"as in review\.NAME"):
        embed.prepare(tmp_path / "b", frame, Settings(input={"text_column": "review"}), spark=spark)


@pytest.mark.parametrize("name", ["body", "text"])
def test_a_text_column_is_not_ignored_for_plain_text(tmp_path, spark, name):
    path = write_lines(tmp_path / "a.txt", ["fine soup"])
    with pytest.raises(InputError, match=rf'text_column is "{name}", but .*a\.txt is plain text'):
        embed.prepare(tmp_path / "a", path, Settings(input={"text_column": name}), spark=spark)


def test_overlong_tokens_are_counted_and_left_out(tmp_path, spark):
    path = write_lines(tmp_path / "a.txt", [f"soup {'x' * 5_000_000}"] * 5)
    summary = embed.prepare(tmp_path / "store", path, spark=spark)
    assert (word_counts(summary), summary["long_tokens"], summary["tokens"]) == ({"soup": 5}, 5, 5)
    assert query(summary, "select max(row), max(len(token)) from documents, dictionary") == [(5, 4)]


def test_a_line_longer_than_two_blocks_is_one_document(tmp_path, spark):
    path = write_lines(tmp_path / "a.txt", ["first", "a b " * 4_500_000, "last"])
    settings = every_word(cooccurrence={"window": 1})
    summary = embed.features(tmp_path / "store", path, settings, spark=spark)
    assert word_counts(summary) == {"first": 1, "a": 4_500_000, "b": 4_500_000, "last": 1}
    assert query(summary, "select weight from cooccurrence") == [(8_999_999,)]
    assert query(summary, "select max(counts) from tfidf") == [([4_500_000] * 2,)]
    assert query(summary, "select row from documents where piece = 0 order by 1") == [
        (1,),
        (2,),
        (3,),
    ]


@pytest.mark.parametrize("group_rows", [5, 200])
def test_tasks_take_the_checksum_of_a_large_parquet_file(tmp_path, spark, monkeypatch, group_rows):
    noise = [np.random.default_rng(number).bytes(100_000) for number in range(200)]
    table = pa.table({"noise": noise, "text": [f"row{number}" for number in range(200)]})
    pq.write_table(table, path := tmp_path / "a.parquet", row_group_size=group_rows)
    with monkeypatch.context() as patch:
        reads, checksum_of = [], checksums.checksum_of
        patch.setattr(
            checksums, "checksum_of", lambda file: reads.append(file) or checksum_of(file)
        )
        summary = embed.prepare(tmp_path / "store", path, every_word(), spark=spark)
    assert stored_documents(summary) == {f"{path}:{n + 1}": [f"row{n}"] for n in range(200)}
    store, file = Store.open_latest(tmp_path / "store"), Location(str(path))
    assert file not in reads and reads
    assert store.corpus().files[file.uri].fingerprint.checksum == checksum_of(file)
    path.touch()
    embed.prepare(tmp_path / "store", spark=spark)
    assert store.corpus().summary.number == 1


def test_no_stored_message_quotes_what_a_mask_hides(tmp_path, spark):
    store, masked = tmp_path / "store", every_word(text={"mask": ["emails"]})
    embed.prepare(store, write_lines(tmp_path / "a.txt", ["fine soup"]), masked, spark=spark)
    secret = f"{'x' * 30} smith@example.org"
    headless = write_lines(tmp_path / "b\x1b[2J.csv", [f"1,{secret}", "2,soup"])
    with pytest.raises(InputError, match=r"b\\x1b\[2J\.csv has no column .*<email>"):
        embed.prepare(store, headless, spark=spark)
    assert "smith" not in (error := json.loads((store / "last_run.json").read_text())["error"])
    assert "\x1b" not in error
    rows = write_rows(tmp_path / "c.jsonl", [{"text": "soup", "label": secret}])
    with pytest.raises(InputError, match=r'have the label "x+ <email>"'):
        embed.train_classifier(store, rows, spark=spark)
    assert not any(b"smith" in file.read_bytes() for file in store.rglob("*") if file.is_file())
