"""Each kind of work on one corpus in several shapes, beside its peer. Spark is warm.

python benchmarks/shapes.py CORPUS.txt[.gz] [--other CORPUS.txt[.gz]]...
"""

import argparse
import re
import string
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq
import smart_open
from gensim_peer import run_gensim
from local_spark import start_spark
from pyspark.sql import SparkSession
from scores import print_row
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from timing import timed
from word_vectors import tokenize_in_python

from sparknlp_embed import Settings, Vectors, embed, features, train, transform

CYRILLIC = "абцдефгхийклмнопярстувшжыз"


@dataclass(frozen=True)
class Shape:
    name: str
    files: list[list[str]]  # as their lines
    kind: Literal["text", "lists", "nested"] = "text"

    @property
    def reading(self) -> dict[str, str]:
        return {"text_column": "review.body"} if self.kind == "nested" else {}

    def write(self, folder: Path) -> None:
        for number, lines in enumerate(self.files):
            if self.kind == "text":
                (folder / f"{number}.txt").write_text("".join(lines), encoding="utf-8")
                continue
            if self.kind == "lists":
                table = pa.table({"text": [re.findall(r"\w+", line.lower()) for line in lines]})
            else:
                table = pa.table({"review": [{"body": x, "length": len(x)} for x in lines]})
            pq.write_table(table, folder / f"{number}.parquet", row_group_size=20_000)

    def read(self, folder: Path) -> Iterator[str] | Iterator[list[str]]:
        """The documents, as a peer's user would get them."""
        if self.kind == "text":
            return (x for file in folder.iterdir() for x in file.read_text("utf-8").splitlines())
        return iter(pq.read_table(folder).flatten().column(0).to_pylist())


def shapes(lines: list[str]) -> Iterator[Shape]:
    words = " ".join(lines).split()

    def cut(length: int) -> list[list[str]]:
        return [[" ".join(words[n : n + length]) + "\n" for n in range(0, len(words), length)]]

    yield Shape("1,000 paragraphs", [lines[:1000]])
    yield Shape("20,000 paragraphs", [lines[:20_000]])
    yield Shape("One file of paragraphs", [lines])
    yield Shape("Texts of 8 words", cut(8))
    yield Shape("Documents of a million words", cut(1_000_000))
    yield Shape("10,000 files", [lines[n::10_000] for n in range(10_000)])
    letters = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())
    yield Shape("In Cyrillic letters", [[line.translate(letters) for line in lines]])
    yield Shape("Token lists in Parquet", [lines], "lists")
    yield Shape("A nested field in Parquet", [lines], "nested")


def read_lines(corpus: Path) -> list[str]:
    with smart_open.open(corpus, encoding="utf-8") as file:
        return list(file)


def compare(spark: SparkSession, folder: Path, text: Path, shape: Shape) -> dict[str, str]:
    """For each kind of work, the product's seconds and then the peer's."""
    store, trained = folder / "store", folder / "trained"  # both start from raw text
    analysis = {"analyzer": list} if shape.kind == "lists" else {"token_pattern": r"\w+"}
    tfidf, lines = TfidfVectorizer(**analysis), partial(shape.read, text)

    def build(cooccurrence: bool) -> None:
        settings = Settings(input=shape.reading, cooccurrence={"enabled": cooccurrence})
        features(store, text, settings, spark=spark)

    def train_with_gensim() -> None:
        if shape.kind == "lists":
            joined = "".join(" ".join(tokens) + "\n" for tokens in lines())
            (folder / "tokens.txt").write_text(joined, encoding="utf-8")
        else:
            tokenize_in_python(lines(), folder / "tokens.txt")
        run_gensim(folder / "tokens.txt", "skipgram", 100, epochs=1)

    def embed_with_scikit_learn() -> None:
        vectors = Vectors.load(trained)
        counter = CountVectorizer(**analysis, vocabulary=vectors.words, dtype="float32")
        counter.transform(lines()) @ vectors.matrix

    works = {
        "TF-IDF": [lambda: build(False), lambda: tfidf.fit_transform(lines())],
        "`transform`": [
            lambda: transform(store, folder / "weights", text, spark=spark),
            lambda: tfidf.transform(lines()),
        ],
        "Co-occurrence": [lambda: build(True)],
        "An epoch of skip-gram": [
            lambda: train(
                trained, text, Settings(input=shape.reading, training={"epochs": 1}), spark=spark
            ),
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
    parser.add_argument("--other", type=Path, action="append", default=[], help="a row of its own")
    parser.add_argument("--only", default="", help="a regular expression for the shapes' names")
    options = parser.parse_args()
    lines = read_lines(options.corpus)
    others = [
        Shape(f"`{path.name.partition('.')[0]}`", [read_lines(path)]) for path in options.other
    ]
    chosen = [shape for shape in (*shapes(lines), *others) if re.search(options.only, shape.name)]
    spark = start_spark("1g")
    for number, shape in enumerate([Shape("warm-up", [lines[:20_000]]), *chosen]):
        with tempfile.TemporaryDirectory() as temporary:
            (text := Path(temporary) / "text").mkdir()
            shape.write(text)
            cells = compare(spark, Path(temporary), text, shape)
        if number:
            print_row({"Shape": shape.name} | cells, header=number == 1)


if __name__ == "__main__":
    main()
