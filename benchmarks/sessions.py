"""Predict each session's last item from the one before, beside plain counts and gensim.

python benchmarks/sessions.py SESSIONS.jsonl[.gz] [--nights 10]

The product sees no last item. No item may answer itself.
"""

import argparse
import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from local_spark import start_spark
from product import CORES
from scores import print_row
from timing import timed

from sparknlp_embed import Settings, nightly
from sparknlp_embed.errors import HeldBackError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import read_words
from sparknlp_embed.vectors.neighbours import nearest
from sparknlp_embed.vectors.next_items import NextItemModel

TOP, THIN = 10, 20
SETTINGS = Settings(
    input={"text_column": "items"}, neighbours={"top": TOP}, nightly={"settle_seconds": 0}
)

Sessions = list[list[str]]
Table = dict[str, list[str]]  # each item's neighbours, best first


def by_counts(sessions: Sessions, distances: list[int]) -> Table:
    """An item at one of the `distances` counts 1 over its distance."""
    counts = defaultdict(Counter)
    for items in sessions:
        for place, item in enumerate(items):
            for distance in distances:
                if 0 <= place + distance < len(items) and items[place + distance] != item:
                    counts[item][items[place + distance]] += 1 / abs(distance)
    return {item: [other for other, _ in own.most_common(TOP)] for item, own in counts.items()}


def by_gensim(sessions: Sessions) -> Table:
    vectors = Word2Vec(sessions, sg=1, workers=CORES).wv
    return {item: list(dict(vectors.most_similar(item, topn=TOP))) for item in vectors.key_to_index}


def published(summary: dict) -> Table:
    table = pd.read_parquet(summary["tables"]["neighbours"]).sort_values("rank")
    return table.groupby("token")["neighbour"].agg(list).to_dict()


def by_the_model_alone(summary: dict) -> Table:
    folder = Location(summary["tables"]["vectors"]).parent
    model, items = NextItemModel(folder), np.array(read_words(folder).to_pylist())
    rows = model.usable()
    best, _ = nearest(model.keys(rows), None, model.queries(rows), rows[:, None], TOP)
    return dict(zip(items.tolist(), items[best].tolist(), strict=True))


class Test:
    def __init__(self, sessions: Sessions):
        self.seen = [items[:-1] for items in sessions]
        self.questions = [items[-2:] for items in sessions if len(items) > 1]
        counts = Counter(item for items in self.seen for item in items)
        self.is_thin = np.array([counts[query] < THIN for query, _ in self.questions])
        self.popular = [item for item, _ in counts.most_common(TOP + 1)]
        self._has_header = False

    def show(self, name: str, table: Table) -> None:
        lists = [(table.get(query, []), answer) for query, answer in self.questions]
        ranks = np.array([own.index(answer) if answer in own else np.inf for own, answer in lists])
        hits = np.isfinite(ranks)
        cells = {
            "Ranking": name,
            "Hit rate": f"{hits.mean():.4f}",
            "NDCG": f"{np.mean(1 / np.log2(ranks + 2)):.4f}",
            f"Hit rate of {self.is_thin.sum()} thin queries": f"{hits[self.is_thin].mean():.4f}",
        }
        print_row(cells, header=not self._has_header)
        self._has_header = True


class Shop:
    """A store, and the folder of sessions that its nights read."""

    def __init__(self, folder: Path, spark):
        self.store, self.input, self.spark = folder / "store", folder / "sessions", spark
        self.input.mkdir(parents=True)

    def night(self, sessions: Sessions) -> dict:
        file = self.input / f"{len(list(self.input.iterdir())):03}.jsonl"
        file.write_text("".join(json.dumps({"items": items}) + "\n" for items in sessions))
        return nightly(self.store, self.input, SETTINGS, spark=self.spark)

    def outcome(self, sessions: Sessions) -> str:
        try:
            return self.night(sessions)["outcome"]
        except HeldBackError as error:
            return " ".join(str(error).split())


def odd_nights(shop: Shop, sessions: Sessions) -> None:
    generator = random.Random(0)
    items = [item for own in sessions for item in own]
    shuffled = iter(generator.sample(items, len(items)))
    print("\nItems shuffled:", shop.outcome([[next(shuffled) for _ in own] for own in sessions]))
    renamed = {item: f"new {item}" for item in sorted({*items}) if generator.random() < 0.7}
    print("70% new items:", shop.outcome([[renamed.get(i, i) for i in own] for own in sessions]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path, help="with the list field items")
    parser.add_argument("--nights", type=int, default=0, help="each brings 3%% of the sessions")
    options = parser.parse_args()
    test, spark = (
        Test(pd.read_json(options.sessions, lines=True)["items"].tolist()),
        start_spark("1g"),
    )
    queries = {query for query, _ in test.questions}
    test.show("Popularity", {q: [i for i in test.popular if i != q][:TOP] for q in queries})
    test.show("gensim's skip-gram, by cosine", by_gensim(test.seen))
    test.show("Counts of the next item", by_counts(test.seen, [1]))
    test.show("Co-occurrence counts", by_counts(test.seen, [*range(-10, 0), *range(1, 11)]))
    with tempfile.TemporaryDirectory() as name:
        seconds, summary = timed(lambda: Shop(Path(name) / "full", spark).night(test.seen))
        test.show("The model alone", by_the_model_alone(summary))
        test.show(f"The table, in {seconds:.0f} s", published(summary))
        if options.nights:
            shop, size = Shop(Path(name) / "nightly", spark), len(test.seen) * 3 // 100
            shop.night(test.seen[: (first := len(test.seen) - options.nights * size)])
            for start in range(first, len(test.seen), size):
                seconds, summary = timed(lambda n=start: shop.night(test.seen[n : n + size]))
            test.show("The model alone, after the nights", by_the_model_alone(summary))
            test.show(
                f"The table after the nights, the last in {seconds:.0f} s", published(summary)
            )
            odd_nights(shop, test.seen[-size:])


if __name__ == "__main__":
    main()
