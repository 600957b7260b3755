"""Each kind of work on one corpus in several shapes, beside its peer. Spark is warm.

python benchmarks/shapes.py CORPUS.txt[.gz]
"""

import argparse
import string
import tempfile
from collections.abc import Iterator
from pathlib import Path

import smart_open
from local_spark import start_spark
from pyspark.sql import SparkSession
from scores import print_row
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from timing import timed
from vector_peers import run_gensim
from word_vectors import tokenize_in_python

from sparknlp_embed import Settings, Vectors, embed, features, train, transform

CYRILLIC = "абцдефгхийклмнопярстувшжыз"


def shapes(lines: list[str]) -> Iterator[tuple[str, list[list[str]]]]:
    """Each shape's files, as their lines."""
    words = " ".join(lines).split()

    def cut(length: int) -> list[list[str]]:
        return [[" ".join(words[n : n + length]) + "\n" for n in range(0, len(words), length)]]

    yield "1,000 paragraphs", [lines[:1000]]
    yield "20,000 paragraphs", [lines[:20_000]]
    yield "One file of paragraphs", [lines]
    yield "Texts of 8 words", cut(8)
    yield "Documents of a million words", cut(1_000_000)
    yield "10,000 files", [lines[n::10_000] for n in range(10_000)]
    letters = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())
    yield "In Cyrillic letters", [[line.translate(letters) for line in lines]]


def compare(spark: SparkSession, folder: Path, text: Path) -> dict[str, str]:
    """For each kind of work, the product's seconds and then the peer's."""
    store, trained = folder / "store", folder / "trained"  # both start from raw text
    tfidf = TfidfVectorizer(token_pattern=r"\w+")

    def lines() -> Iterator[str]:
        return (line for file in text.iterdir() for line in file.read_text("utf-8").splitlines())

    def build(cooccurrence: bool) -> None:
        features(store, text, Settings(cooccurrence={"enabled": cooccurrence}), spark=spark)

    def train_with_gensim() -> None:
        tokenize_in_python(lines(), folder / "tokens.txt")
        run_gensim(folder / "tokens.txt", "skipgram", 100, epochs=1)

    def embed_with_scikit_learn() -> None:
        vectors = Vectors.load(trained)
        counter = CountVectorizer(token_pattern=r"\w+", vocabulary=vectors.words, dtype="float32")
        counter.transform(lines()) @ vectors.matrix

    works = {
        "TF-IDF": [lambda: build(False), lambda: tfidf.fit_transform(lines())],
        "`transform`": [
            lambda: transform(store, folder / "weights", text, spark=spark),
            lambda: tfidf.transform(lines()),
        ],
        "Co-occurrence": [lambda: build(True)],
        "An epoch of skip-gram": [
            lambda: train(trained, text, Settings(training={"epochs": 1}), spark=spark),
            train_with_gensim,
        ],
        "`embed`": [
            lambda: embed(trained, folder / "vectors", text, spark=spark),
            embed_with_scikit_learn,
        ],
    }
    return {name: " / ".join(f"{timed(w)[0]:.1f}" for w in both) for name, both in works.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    parser.add_argument("--first", type=int, help="only this many of the shapes")
    options = parser.parse_args()
    with smart_open.open(options.corpus, encoding="utf-8") as file:
        lines = list(file)
    spark, chosen = start_spark("1g"), list(shapes(lines))[: options.first]
    for number, (name, files) in enumerate([("warm-up", [lines[:20_000]]), *chosen]):
        with tempfile.TemporaryDirectory() as temporary:
            (text := Path(temporary) / "text").mkdir()
            for index, own in enumerate(files):
                (text / f"{index}.txt").write_text("".join(own), encoding="utf-8")
            cells = compare(spark, Path(temporary), text)
        if number:
            print_row({"Shape": name} | cells, header=number == 1)


if __name__ == "__main__":
    main()
