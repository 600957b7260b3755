"""The other trainers of word vectors. Each reads tokens between spaces, a document on each line."""

import subprocess
import time
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim_peer import EPOCHS, MIN_COUNT, NEGATIVES, SAMPLE, WINDOW, Result, run_gensim
from local_spark import start_spark
from product import CORES
from pyspark.ml import feature
from pyspark.sql import DataFrame
from pyspark.sql.functions import split


def run_fasttext(tokens: Path, method: str, dimensions: int) -> Result:
    """Without subwords, which would slow it. Its one command also counts and writes."""
    output = tokens.with_name("fasttext")
    options = {"input": tokens, "output": output, "dim": dimensions, "ws": WINDOW, "neg": NEGATIVES}
    options |= {"minCount": MIN_COUNT, "t": SAMPLE, "epoch": EPOCHS, "thread": CORES}
    options |= {"maxn": 0, "verbose": 0}
    arguments = (text for name, value in options.items() for text in (f"-{name}", str(value)))
    start = time.perf_counter()
    subprocess.run(["fasttext", method, *arguments], check=True)
    seconds = time.perf_counter() - start
    vectors = KeyedVectors.load_word2vec_format(output.with_suffix(".vec"))
    return Result(f"fastText {method}", seconds, seconds, vectors)


def run_mllib(tokens: Path, method: str, dimensions: int) -> Result | None:
    """Its default of one epoch, on cached tokens, which it also counts. It has no CBOW."""
    if method != "skipgram":
        return None
    start, spark = time.perf_counter(), start_spark("10g")
    documents = spark.read.text(str(tokens)).select(split("value", " ").alias("words")).cache()
    documents.count()
    cached = time.perf_counter()
    model = fit_mllib(documents, vectorSize=dimensions, numPartitions=CORES)
    end, vectors = time.perf_counter(), mllib_vectors(model)
    spark.stop()
    return Result("Spark MLlib skipgram", end - cached, end - start, vectors)


def fit_mllib(documents: DataFrame, **options) -> feature.Word2VecModel:
    return feature.Word2Vec(inputCol="words", seed=0, **options).fit(documents)


def mllib_vectors(model: feature.Word2VecModel) -> KeyedVectors:
    rows = model.getVectors().collect()
    vectors = KeyedVectors(model.getVectorSize())
    vectors.add_vectors([row.word for row in rows], np.float32([r.vector.toArray() for r in rows]))
    return vectors


PEERS = {"gensim": run_gensim, "fasttext": run_fasttext, "mllib": run_mllib}
