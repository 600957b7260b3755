"""Raw text to TF-IDF with Spark MLlib, scikit-learn and the product, in one warm Spark application.

python benchmarks/tfidf.py CORPUS.txt[.gz]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import smart_open
from local_spark import start_spark
from product import CORES
from pyspark.ml.feature import IDF, CountVectorizer, NGram, RegexTokenizer
from pyspark.sql import SparkSession, functions
from sklearn.feature_extraction.text import TfidfVectorizer

from sparknlp_embed import Settings, Tfidf, features

# Each takes the corpus, the longest n-gram and a new folder, and gives a way to count its terms.
Builder = Callable[[SparkSession, Path, int, Path], Callable[[], int]]


def ours(spark: SparkSession, corpus: Path, ngrams: int, output: Path) -> Callable[[], int]:
    settings = Settings(tfidf={"ngrams": ngrams}, cooccurrence={"enabled": False})
    features(output, corpus, settings, spark=spark)
    return lambda: len(Tfidf.load(output).terms)


def mllib(spark: SparkSession, corpus: Path, ngrams: int, output: Path) -> Callable[[], int]:
    """Given its best: all cores despite gzip, and tokens cached for its three passes."""
    lines = spark.read.text(str(corpus)).repartition(CORES)
    tokenizer = RegexTokenizer(
        inputCol="value", outputCol="1", pattern=r"[\p{L}\p{N}]+", gaps=False
    )
    frame = tokenizer.transform(lines)
    for length in range(2, ngrams + 1):
        frame = NGram(n=length, inputCol="1", outputCol=str(length)).transform(frame)
    lengths = [str(length) for length in range(1, ngrams + 1)]
    frame = frame.select(functions.concat(*lengths).alias("terms")).cache()
    counter = CountVectorizer(inputCol="terms", outputCol="counts", vocabSize=2**30).fit(frame)
    counts = counter.transform(frame).select("counts").cache()
    weights = IDF(inputCol="counts", outputCol="weights").fit(counts).transform(counts)
    weights.select("weights").write.parquet(str(output))
    spark.catalog.clearCache()
    return lambda: spark.read.parquet(str(output)).first().weights.size


def scikit_learn(_: SparkSession, corpus: Path, ngrams: int, __: Path) -> Callable[[], int]:
    """In memory: it writes nothing."""
    vectorizer = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, ngrams))
    with smart_open.open(corpus, encoding="utf-8") as lines:
        terms = vectorizer.fit_transform(lines).shape[1]
    return lambda: terms


BUILDERS: dict[str, Builder] = {
    "sparknlp-embed": ours,
    "Spark MLlib": mllib,
    "scikit-learn": scikit_learn,
}


def measure(spark: SparkSession, build: Builder, corpus: Path, ngrams: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        count_terms = build(spark, corpus, ngrams, Path(folder) / "output")
        return time.perf_counter() - start, count_terms()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    parser.add_argument("--ngrams", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory", default="12g", help="for Spark; MLlib's bigrams need much")
    options = parser.parse_args()
    spark = start_spark(options.memory)
    for build in (ours, mllib):  # to warm the application up
        measure(spark, build, options.corpus, 1)
    print(
        "| Longest n-gram | Builder | Terms | Seconds | Times the product's |\n"
        + "| --- " * 5
        + "|"
    )
    for ngrams in options.ngrams:
        runs: dict[str, list[tuple[float, int]]] = {name: [] for name in BUILDERS}
        for _ in range(options.repeats):
            for name, build in BUILDERS.items():
                runs[name].append(measure(spark, build, options.corpus, ngrams))
        seconds = {name: median(taken for taken, _ in runs[name]) for name in runs}
        for name in runs:
            ratio = seconds[name] / seconds["sparknlp-embed"]
            cells = f"{ngrams} | {name} | {runs[name][0][1]:,} | {seconds[name]:.1f} | {ratio:.1f}"
            print(f"| {cells} |", flush=True)
    print(f"\nThe median of {options.repeats} runs; {CORES} cores.")


if __name__ == "__main__":
    main()
