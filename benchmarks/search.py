"""Search, beside bm25s: its quality on judged queries, and its speed on a corpus of lines.

python benchmarks/search.py quality DOCUMENTS.jsonl QUERIES.jsonl
python benchmarks/search.py speed CORPUS.txt[.gz]

A document has `id` and `text`. A query has `text`, and the ids that are `relevant`.
"""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path

import bm25s
import numpy as np
import smart_open
import Stemmer
from product import BIN, CORES
from scores import print_row
from timing import timed

from sparknlp_embed import Settings, Tfidf, features, train

TOP, QUERIES = 10, 1000


def with_bm25s(documents: list[str], queries: list[str], **words) -> np.ndarray:
    """The rows of each query's documents. `words` are options of its tokenizer."""
    index = bm25s.BM25(k1=1.2, b=0.75)
    index.index(bm25s.tokenize(documents, show_progress=False, **words), show_progress=False)
    tokens = bm25s.tokenize(queries, show_progress=False, **words)
    return index.retrieve(tokens, k=TOP, n_threads=CORES, show_progress=False).documents


def ndcg(lists: list[list[str]], relevant: list[list[str]]) -> float:
    gains = 1 / np.log2(np.arange(TOP) + 2)
    pairs = zip(lists, relevant, strict=True)
    return np.mean([gains[: len(a)] @ np.isin(a, b) / gains[: len(b)].sum() for a, b in pairs])


def quality(options: argparse.Namespace, store: Path) -> None:
    documents, queries = (list(map(json.loads, f.read_text().splitlines())) for f in options.files)
    ids, texts = (np.array([row[key] for row in documents]) for key in ("id", "text"))
    asked, rankings = [query["text"] for query in queries], {}
    for name, words in {
        "bm25s, plain": {"stopwords": None, "token_pattern": r"\w+"},
        "bm25s, with stems and stop words": {"stemmer": Stemmer.Stemmer("english")},
    }.items():
        rankings[name] = ids[with_bm25s(texts.tolist(), asked, **words)].tolist()

    def searched(**choices) -> list[list[str]]:
        found = Tfidf.load(store).search(asked, TOP, **choices)
        return [[name for name, _ in results] for results in found]

    features(store, options.files[0], Settings(input={"id_column": "id"}))
    rankings |= {"--plain": searched(plain=True), "A store without vectors": searched()}
    train(store)
    rankings["A store with vectors"] = searched()
    for number, (name, lists) in enumerate(rankings.items()):
        score = ndcg(lists, [query["relevant"] for query in queries])
        print_row({"Ranking": name, "nDCG at 10": f"{score:.4f}"}, header=not number)


def speed(options: argparse.Namespace, store: Path) -> None:
    """A query is 4 to 12 consecutive words of a document."""
    with smart_open.open(options.files[0], encoding="utf-8") as file:
        documents, generator = list(file), random.Random(0)
    long_enough = [line for line in documents if line.count(" ") >= 20]
    lines = (line.split() for line in generator.choices(long_enough, k=QUERIES))
    asked = [" ".join(w[generator.randrange(8) :][: generator.randint(4, 12)]) for w in lines]
    (queries := store.with_name("queries.txt")).write_text("\n".join(asked), encoding="utf-8")

    def seconds(*words) -> float:
        command = [BIN / "sparknlp-embed", *words]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[0]

    built = ["--output", store, "--input", options.files[0], "--set", "cooccurrence.enabled=false"]
    searching = ["documents", store, "--queries", queries, "--json"]
    times = {"features, which builds the table": seconds("features", *built)}
    times["documents --queries, without vectors"] = seconds(*searching)
    seconds("train", "--output", store)
    times["documents --queries"] = seconds(*searching)
    times["Tfidf.search"] = timed(lambda: Tfidf.load(store).search(asked))[0]
    times["bm25s, with its indexing"] = timed(lambda: with_bm25s(documents, asked))[0]
    for number, (name, taken) in enumerate(times.items()):
        print_row({"Work": name, "Seconds": f"{taken:.1f}"}, header=not number)


def main() -> None:
    experiments = {function.__name__: function for function in (quality, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        experiments[options.experiment](options, Path(folder) / "store")


if __name__ == "__main__":
    main()
