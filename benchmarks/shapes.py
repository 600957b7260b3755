"""Raw text to TF-IDF, for one corpus in several shapes, beside scikit-learn. Spark is warm.

python benchmarks/shapes.py CORPUS.txt[.gz]
"""

import argparse
import string
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import smart_open
from local_spark import start_spark
from scores import print_row
from sklearn.feature_extraction.text import TfidfVectorizer

from sparknlp_embed import Settings, features

CYRILLIC = "абцдефгхийклмнопярстувшжыз"


def shapes(lines: list[str]) -> Iterator[tuple[str, list[list[str]]]]:
    """Each shape's files, as their lines."""
    words = " ".join(lines).split()

    def cut(length: int) -> list[list[str]]:
        return [[" ".join(words[n : n + length]) + "\n" for n in range(0, len(words), length)]]

    yield "One file of paragraphs", [lines]
    yield "Texts of 8 words", cut(8)
    yield "Documents of a million words", cut(1_000_000)
    yield "10,000 files", [lines[n::10_000] for n in range(10_000)]
    letters = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())
    yield "In Cyrillic letters", [[line.translate(letters) for line in lines]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    with smart_open.open(parser.parse_args().corpus, encoding="utf-8") as file:
        lines = list(file)
    spark, settings = start_spark("1g"), Settings(cooccurrence={"enabled": False})
    for number, (name, files) in enumerate([("warm-up", [lines[:100_000]]), *shapes(lines)]):
        with tempfile.TemporaryDirectory() as temporary:
            (text := Path(temporary) / "text").mkdir()
            for index, own in enumerate(files):
                (text / f"{index}.txt").write_text("".join(own), encoding="utf-8")
            start = time.perf_counter()
            told = features(Path(temporary) / "store", text, settings, spark=spark)
            ours, start = time.perf_counter() - start, time.perf_counter()
            read = (x for path in text.iterdir() for x in path.read_text("utf-8").splitlines())
            TfidfVectorizer(token_pattern=r"\w+").fit_transform(read)
            theirs = time.perf_counter() - start
        cells = {
            "Shape": name,
            "Prepare, s": f"{told['seconds']['prepare']:.1f}",
            "In all, s": f"{ours:.1f}",
            "scikit-learn, s": f"{theirs:.1f}",
            "Times as fast": f"{theirs / ours:.1f}",
        }
        if number:
            print_row(cells, header=number == 1)


if __name__ == "__main__":
    main()
