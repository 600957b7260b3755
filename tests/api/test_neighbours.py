"""The table of neighbours by cosine, against gensim's."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

from sparknlp_embed import Tokenizer, Vectors, import_vectors, neighbours, rollback, verify
from sparknlp_embed.corpus.neighbours import table as job
from sparknlp_embed.corpus.neighbours.ranking import Ranking
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.location import Location
from tests.corpora import write_lines


def vector_file(folder, words, dimensions=7):
    """Of clustered vectors. Returns the file, and gensim's reading of it."""
    generator = np.random.default_rng(0)
    centres = generator.normal(size=(30, dimensions))[generator.integers(30, size=words)]
    matrix = (centres + generator.normal(0, 0.5, centres.shape)).astype(np.float32)
    Vectors([f"w{n}" for n in range(words)], matrix, Tokenizer()).export(folder / "vectors.bin")
    file = folder / "vectors.bin"
    return file, KeyedVectors.load_word2vec_format(file, binary=True)


def lists(folder):
    table = pd.read_parquet(folder)
    assert (table["rank"] == table.groupby("token").cumcount() + 1).all()
    return table.groupby("token")["neighbour"].agg(list).to_dict()


@pytest.mark.parametrize("on_spark", [True, False])
def test_the_exact_table_is_gensims(spark, tmp_path, monkeypatch, on_spark):
    monkeypatch.setattr(Cluster, "is_given", on_spark)
    monkeypatch.setattr(job, "_BLOCK_TOKENS", 128)
    file, peer = vector_file(tmp_path, 300)
    summary = neighbours(file, tmp_path / "table", top=5, spark=spark)
    assert [summary[key] for key in ("exact", "tokens", "rows")] == [True, 300, 1500]
    table = pd.read_parquet(tmp_path / "table")
    assert list(table.columns) == ["token", "neighbour", "rank", "score"]
    expected = [pair for word in peer.index_to_key for pair in peer.most_similar(word, topn=5)]
    assert table["neighbour"].tolist() == [word for word, _ in expected]
    np.testing.assert_allclose(table["score"], [score for _, score in expected], atol=1e-6)
    assert (tmp_path / "table" / "_SUCCESS").exists()
    with pytest.raises(InputError, match="is not empty"):
        neighbours(file, tmp_path / "table", spark=spark)


def test_tasks_are_not_sent_the_vectors_that_the_driver_has_read(tmp_path):
    Vectors.load(vector_file(tmp_path, 1000)[0]).write_lookup(folder := Location(str(tmp_path)))
    ranking = Ranking(folder, top=3)
    assert len(ranking.askers) == 1000
    assert len(sent := pickle.dumps(ranking)) < 1000
    assert len(pickle.loads(sent).askers) == 1000


def test_an_approximate_table_has_the_recall_that_it_reports(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "MOST_EXACT_PRODUCTS", 0)
    file, peer = vector_file(tmp_path, 5000, dimensions=21)
    allowed = peer.index_to_key[::2]
    summary = neighbours(file, tmp_path / "table", allowed=allowed, spark=spark)
    found, unit = lists(tmp_path / "table"), peer.get_normed_vectors()
    cosines = unit @ unit[::2].T
    cosines[::2][np.diag_indices(len(allowed))] = -1
    wanted = np.array(allowed)[np.argsort(-cosines)[:, :10]]
    recall = np.mean([np.isin(own, found[f"w{n}"]) for n, own in enumerate(wanted)])
    assert not summary["exact"] and recall > 0.95
    assert summary["recall"] == pytest.approx(recall, abs=0.01)
    assert {word for own in found.values() for word in own} <= set(allowed)


@pytest.mark.parametrize(
    "content", ["b\nc\n", '\ufeffIn stock\r\n\r\n"B",,\r\n c ;\r\ngone\r\n,,\r\n'], ids=range(2)
)
def test_only_allowed_tokens_with_a_direction_are_neighbours(spark, tmp_path, content):
    file = write_lines(tmp_path / "a.vec", ["a 1 0", "b 1 2", "c 0 1", "d 1 0.1", "zero 0 0"])
    (tmp_path / "stock.csv").write_text(content + "zero", newline="")
    neighbours(file, tmp_path / "table", allowed=tmp_path / "stock.csv", spark=spark)
    assert lists(tmp_path / "table") == {"a": [*"bc"], "b": ["c"], "c": ["b"], "d": [*"bc"]}


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"allowed": ["a,12"]}, "none of the model's tokens: it starts with 'a,12'"),
        ({"allowed": []}, "is empty"),
        ({"allowed": "absent.txt"}, "absent.txt does not exist"),
        ({"top": 1001}, "from 1 to 1,000"),
    ],
)
def test_a_table_that_cannot_be_made_is_refused(tmp_path, options, error):
    with pytest.raises(InputError, match=error):
        neighbours(write_lines(tmp_path / "a.vec", ["a 1 0", "b 1 2"]), tmp_path / "t", **options)
    assert not list(tmp_path.glob("t/*"))


def test_each_version_has_its_own_table_for_the_list_of_its_night(nights, tmp_path):
    def current():
        tables = json.loads((nights.store / "current.json").read_text())["tables"]
        return lists(nights.store / tables["neighbours"])

    stock = write_lines(tmp_path / "stock.txt", [""])
    with pytest.raises(InputError, match=r"stock\.txt is empty"):
        nights.run(dry_run=True, neighbours={"top": 2, "allowed": stock})
    write_lines(stock, ["t1w1", "t2w1", "t3w1"])
    assert nights.run(neighbours={"top": 2, "allowed": stock})["version"] == 2
    assert current()["t2w5"][0] == "t2w1"
    assert nights.run()["outcome"] == "unchanged"
    write_lines(stock, ["t2w2"])
    assert nights.run()["reason"] == "neighbours.allowed changed"
    assert current()["t2w5"] == ["t2w2"]
    rollback(nights.store)
    assert current()["t2w5"][0] == "t2w1"
    assert nights.run()["outcome"] == "unchanged"
    import_vectors(nights.store, write_lines(tmp_path / "a.vec", ["t2w2 1 0", "other 1 1"]))
    assert current() == {"other": ["t2w2"]}
    assert not verify(nights.store)["damaged"]
