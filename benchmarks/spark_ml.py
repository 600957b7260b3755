"""`Word2Vec` beside MLlib's, with default parameters, in one warm application.

python benchmarks/spark_ml.py CORPUS SETS... [--turns N] [--memory SIZE]
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
from local_spark import start_spark
from product import CORES
from pyspark.ml import feature
from pyspark.sql import DataFrame, functions
from scores import print_row, score, score_cells

from sparknlp_embed import ml


def seconds_of(frame: DataFrame) -> float:
    """To compute the column `vector`."""
    start = time.perf_counter()
    frame.select("vector").write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--turns", type=int, default=5, help="of transform")
    parser.add_argument("--memory", default="10g")
    options = parser.parse_args()
    spark = start_spark(options.memory)
    split = feature.RegexTokenizer(inputCol="value", outputCol="words", pattern=r"[^\p{L}\p{N}]+")
    texts = spark.read.text(str(options.corpus)).repartition(CORES).cache()
    arrays = split.transform(texts).select("words").cache()
    counts = arrays.select(functions.explode("words").alias("word")).groupBy("word").count()
    columns = {"inputCol": "words", "outputCol": "vector", "numPartitions": CORES, "seed": 0}
    models, fitting = [], []
    trainers = {
        "This product": (ml, {}),
        "MLlib": (feature, {}),
        "`maxIter=1`": (ml, {"maxIter": 1}),
    }
    for name, (module, params) in trainers.items():
        module.Word2Vec(**columns).fit(arrays.limit(2000))  # to warm the application up
        arrays.count()
        start = time.perf_counter()
        models.append(module.Word2Vec(**columns, **params).fit(arrays))
        fitting.append(time.perf_counter() - start)
        rows = models[-1].getVectors().join(counts, "word").sort(functions.desc("count")).collect()
        matrix = np.float32([row.vector.toArray() for row in rows])
        scores = score([row.word for row in rows], matrix, options.sets)
        print_row({"Trainer": name} | score_cells(scores), header=len(models) == 1)

    def tell(work: str, ours: float, theirs: float) -> None:
        cells = {"Work": work, "Seconds": f"{ours:.1f}", "MLlib's": f"{theirs:.1f}"}
        print_row(cells | {"Ratio": f"{theirs / ours:.1f}"}, header=work == "fit")

    tell("fit", *fitting[:2])
    tell("fit, `maxIter=1`", fitting[2], fitting[1])
    from_text = ml.Word2Vec(**columns | {"inputCol": "value"}).fit(texts)
    for work, frames in {
        "transform, from arrays": [model.transform(arrays) for model in models[:2]],
        "transform, from text": [
            from_text.transform(texts),
            models[1].transform(split.transform(texts)),
        ],
    }.items():
        turns = [list(map(seconds_of, frames)) for _ in range(options.turns + 1)][1:]
        tell(work, *map(statistics.median, zip(*turns, strict=True)))
    spark.stop()


if __name__ == "__main__":
    main()
