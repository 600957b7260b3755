"""A long-lived process, while nights replace what it has loaded."""

import shutil

import numpy as np

import sparknlp_embed as embed
from tests.corpora import labelled_rows, write_rows

KINDS = embed.Vectors, embed.Classifier, embed.Tfidf, embed.Encoder
SETTINGS = embed.Settings(
    training={"method": "svd", "dimensions": 4, "subwords": False},
    retention={"versions": 1},
    gate={"enabled": False},
)


def test_models_outlast_their_versions_and_move_on_with_one_call(spark, tmp_path, monkeypatch):
    def night(number):
        rows = [row | {"text": f"{row['text']} day{number}"} for row in labelled_rows(60, number)]
        write_rows(tmp_path / "rows" / f"{number}.jsonl", rows)
        embed.run(store, tmp_path / "rows", SETTINGS, spark=spark)
        embed.train_classifier(store, tmp_path / "rows", embed.Settings(retention={"versions": 1}))

    def answers(vectors, classifier, tfidf, encoder, text="class0word1 day3"):
        weights = tfidf.transform([text]).data
        return [
            vectors.embed(text, "idf"),
            classifier.scores(text),
            weights,
            encoder.padded([text]),
        ]

    store = tmp_path / "store"
    night(1)
    monkeypatch.chdir(tmp_path)
    old, pinned = [kind.load("store") for kind in KINDS], embed.Vectors.load(f"{store}@1")
    monkeypatch.chdir(store)
    before = answers(*(kind.load(store) for kind in KINDS))
    assert all(model.refreshed() is model for model in old)
    for number in 2, 3:
        night(number)
    for folder in "versions", "classifiers":
        assert not (store / folder / "000001").exists()
    assert pinned.refreshed() is pinned
    assert all(map(np.array_equal, answers(*old), before, strict=True))
    assert "3.jsonl" in old[2].search(["day3"])[0][0][0]
    assert "3.jsonl" in old[2].most_similar("day3")[0][0]
    after = answers(*(new := [model.refreshed() for model in old]))
    assert all(map(np.array_equal, after, answers(*(k.load(store) for k in KINDS)), strict=True))
    assert not any(map(np.array_equal, after, before, strict=True))
    assert all(model.refreshed() is model for model in new)
    shutil.rmtree(store / "versions" / "000003" / "vocabulary")
    assert embed.Tfidf.load(store).search(["day3"])[0]  # without the damaged vectors
