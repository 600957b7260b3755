"""A store of sessions: its counts, its score, its table and its nights."""

import random
import shutil
from collections import Counter
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sparknlp_embed import Settings, Vectors, evaluate, info, neighbours, nightly
from sparknlp_embed.corpus.neighbours import ranking
from sparknlp_embed.errors import HeldBackError, InputError
from sparknlp_embed.release import vectors as release
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store.holdout import read_sessions
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.vectors.next_items import Followers
from tests.corpora import shop_sessions, write_sessions

pytestmark = pytest.mark.cluster  # for its many nights

SESSIONS = [*shop_sessions(6000), ["Seen once", "Item 7"], *[[]] * 7000]


@pytest.fixture(scope="module")
def saved(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop") / "live"
    write_sessions(folder / "in" / "base.jsonl", SESSIONS)
    settings = Settings(
        training={"dimensions": 32, "epochs": 10},
        neighbours={"top": 10},
        nightly={"settle_seconds": 0},
    )
    nightly(folder / "store", folder / "in", settings, spark=spark)
    return shutil.copytree(folder, folder.with_name("saved"))


@pytest.fixture
def store(saved):
    shutil.rmtree(live := saved.with_name("live"))
    return shutil.copytree(saved, live) / "store"


def night(store, sessions, spark):
    write_sessions(store.parent / "in" / "night.jsonl", sessions)
    return nightly(store, spark=spark)


def counted(sessions, distances):
    counts = Counter()
    for session in sessions:
        for (a, first), (b, second) in permutations(enumerate(session), 2):
            if first != second and b - a in distances:
                counts[first, second] += 1 / abs(b - a)
    return counts


@pytest.mark.parametrize(("table", "distances"), [("near", range(-20, 21)), ("next", [1])])
def test_the_counts_are_those_of_a_loop(store, table, distances):
    expected, items = counted(SESSIONS, distances), Vectors.load(store).words
    folder = Location(str(store / "versions/000001/next_items" / table))
    followers = Followers.read(folder, np.arange(len(items)))
    found = {(items[a], items[b]): count for a, b, count in zip(*followers.counts, strict=True)}
    assert found == pytest.approx({pair: expected[pair] for pair in found}, rel=1e-5)
    assert found.keys() >= {pair for pair, count in expected.items() if count > 3}
    assert followers.totals.sum() == pytest.approx(expected.total(), rel=1e-4)


def test_the_counts_are_scored_on_items_that_they_have_not_seen(store):
    opened, _ = Store.open(store)
    (part,) = opened.corpus().parts
    _, documents, last = read_sessions(opened.root, part.name, None)
    held = set(documents[last] - 1)
    assert 0.004 < len(held) / sum(len(items) - 1 for items in SESSIONS) < 0.006
    questions = [SESSIONS[n][-2:] for n in held if SESSIONS[n][-2] != SESSIONS[n][-1]]
    counts = counted([own[:-1] if n in held else own for n, own in enumerate(SESSIONS)], [1])
    items = Vectors.load(store).words  # ties go to the commoner
    lists = {
        q: sorted((i for i in items if counts[q, i]), key=lambda i: -counts[q, i]) for q in items
    }
    ranks = np.array([lists[q].index(a) for q, a in questions if a in lists[q][:10]])
    scores = {row["ranking"]: row for row in evaluate(store)}
    assert scores["next_counts"]["questions"] == len(questions)
    assert scores["next_counts"]["hit_rate"] == pytest.approx(len(ranks) / len(questions))
    assert scores["next_counts"]["ndcg"] == pytest.approx(
        sum(1 / np.log2(ranks + 2)) / len(questions)
    )
    # Four steps in five can be predicted, and ten of 200 items are right by chance.
    assert all(0.7 < scores[name]["hit_rate"] < 0.9 for name in ("blend", "model", "near_counts"))
    assert scores["popularity"]["hit_rate"] < 0.1


def test_the_table_puts_what_comes_next_first_for_every_item(store, spark, tmp_path):
    table = pd.read_parquet(info(store)["tables"]["neighbours"])
    firsts = table[table["rank"] == 1].set_index("token")["neighbour"]
    assert np.mean([firsts[f"Item {n}"] == f"Item {n + 1}" for n in range(199)]) > 0.9
    assert firsts["Seen once"] in {f"Item {n}" for n in range(4, 11)}
    assert (table.groupby("token").size() == 10).all()
    assert table.groupby("token")["score"].sum().between(0, 1).all()

    assert neighbours(store, tmp_path / "same", spark=spark)["ranking"] == "next_item"
    assert pd.read_parquet(tmp_path / "same").equals(table)
    stock = [f"Item {n}" for n in range(0, 200, 10)]
    neighbours(store, tmp_path / "stock", top=3, allowed=stock, spark=spark)
    stocked = pd.read_parquet(tmp_path / "stock").groupby("token")["neighbour"].agg(list)
    assert stocked["Item 29"][0] == "Item 30"
    both = pd.read_parquet(tmp_path / "stock").merge(table, on=["token", "neighbour"])
    np.testing.assert_allclose(both["score_x"], both["score_y"], atol=0.01)
    assert all(len(own) == 3 and set(own) <= set(stock) for own in stocked)
    neighbours(store, tmp_path / "cosine", cosine=True, spark=spark)
    similar = pd.read_parquet(tmp_path / "cosine").query("token == 'Item 5'")["neighbour"]
    assert similar.tolist() == list(dict(Vectors.load(store).most_similar("Item 5")))


def test_rare_items_that_are_not_allowed_keep_their_share(store, tmp_path, monkeypatch):
    monkeypatch.setattr(ranking, "_COMMON_ITEMS", 0)
    monkeypatch.setattr(Cluster, "is_given", False)  # so that it runs in this process
    neighbours(store, tmp_path / "one", allowed=["Item 30"])
    scores = pd.read_parquet(tmp_path / "one").set_index("token")["score"]
    assert scores["Item 29"] > 0.2 and scores["Item 100"] < 0.01


def test_a_night_of_items_shuffled_between_sessions_is_set_aside(store, spark):
    sessions = shop_sessions(300, seed=1)
    items = [item for session in sessions for item in session]
    shuffled = iter(random.Random(0).sample(items, len(items)))
    with pytest.raises(HeldBackError, match="shuffled items have 0"):
        night(store, [[next(shuffled) for _ in session] for session in sessions], spark)
    assert info(store)["documents"] == len(SESSIONS)


@pytest.mark.parametrize("known", [0, 100])
def test_a_night_of_new_items_is_published(store, spark, known):
    sessions = shop_sessions(known, seed=1) + shop_sessions(600, seed=2, items=60, prefix="New ")
    summary = night(store, sessions, spark)
    assert (summary["outcome"], summary["set_aside"]) == ("published", {})
    table = pd.read_parquet(summary["tables"]["neighbours"])
    assert "New 6" in table.query("token == 'New 5' and rank <= 2")["neighbour"].tolist()
    checks = {check.name: check.passed for check in Store.open(store)[0].version(2).checks}
    assert checks["next_item"] and checks.keys().isdisjoint({"loss", "known_words", "variety"})


def test_a_model_that_predicts_worse_is_held_back(store, spark, monkeypatch):
    train_model = release.train_model

    def spoiled(*arguments):
        trained = train_model(*arguments)
        file = Path(trained.folder.uri) / "state" / "output_vectors.npy"
        np.save(file, np.load(file)[::-1].copy())
        return trained

    monkeypatch.setattr(release, "train_model", spoiled)
    with pytest.raises(HeldBackError, match=r"next_item: the model's hit rate at 10 is 0\.[0-3]"):
        night(store, shop_sessions(300, seed=1), spark)
    assert info(store)["tables"]["neighbours"].endswith("000001/neighbours")


def test_text_has_no_score_of_its_own(trained_store):
    with pytest.raises(InputError, match="name a similarity or analogy file"):
        evaluate(trained_store)


def test_a_setting_outranks_the_defaults_for_sessions_even_if_it_is_that_of_text(store, spark):
    assert "Seen once" in Vectors.load(store)
    settings = Settings(vocabulary={"min_count": 5}, training={"negatives": 5})
    summary = nightly(store, settings=settings, spark=spark)
    assert summary["reason"] != "nothing is new" and "Seen once" not in Vectors.load(store)
    version = Store.open(store)[0].version(2)
    assert (version.training.negatives, version.training.sample) == (5, 1e-3)
    assert nightly(store, spark=spark)["outcome"] == "unchanged"


def test_a_model_that_has_seen_the_answers_gets_no_score(store, spark):
    nightly(store, settings=Settings(training={"hold_out": False}), full=True, spark=spark)
    write_sessions(store.parent / "in" / "night.jsonl", shop_sessions(300, seed=1))
    assert (
        nightly(store, settings=Settings(training={"hold_out": True}), spark=spark)["version"] == 3
    )
    with pytest.raises(InputError, match="since the last training from scratch"):
        evaluate(store)
