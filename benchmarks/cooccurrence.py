"""Build the co-occurrence table with Spark SQL and with the product, in one warm Spark application.

python benchmarks/cooccurrence.py CORPUS.txt[.gz]
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import duckdb
from local_spark import start_spark
from product import CORES
from pyspark.sql import SparkSession
from pyspark.sql import functions as F  # noqa: N812

from sparknlp_embed import Settings, features, info
from sparknlp_embed.store.layout import Store


def ours(spark: SparkSession, folder: Path, window: int) -> None:
    """A whole `features` run that finds only this table missing."""
    store, _ = Store.open(folder)
    store.feature_pointer("cooccurrence").delete()
    store.feature_folder("cooccurrence", 1).delete()
    features(folder, settings=Settings(cooccurrence={"window": window}), spark=spark)


def spark_sql(spark: SparkSession, ids: Path, window: int, output: Path) -> None:
    words = spark.read.parquet(str(ids)).select("ids", F.posexplode("ids").alias("place", "word"))
    after = F.slice("ids", F.col("place") + 2, window)
    pairs = words.select("word", F.posexplode(after).alias("gap", "other"))
    cells = pairs.groupBy(
        F.least("word", "other").alias("row_id"), F.greatest("word", "other").alias("column_id")
    )
    cells.agg(F.sum(1 / (F.col("gap") + 1)).alias("weight")).write.parquet(str(output), "overwrite")


def store_ids(spark: SparkSession, sequences: str, ids: Path) -> None:
    """Not timed: the baseline starts from the vocabulary's ids, spread over all cores."""
    known = F.filter("token_ids", lambda word: word > 1).alias("ids")
    spark.read.parquet(sequences).select(known).repartition(2 * CORES).write.parquet(str(ids))


def differing_cells(ours: str, theirs: Path) -> int:
    """The symmetric matrix has a word beside itself twice on its diagonal; the query once."""
    with duckdb.connect() as connection:
        connection.read_parquet(f"{ours}/*.parquet").create_view("a")
        connection.read_parquet(f"{theirs}/*.parquet").create_view("b")
        return connection.sql(
            """select count(*) from a full join b using (row_id, column_id) where not coalesce(
               abs(a.weight / b.weight - if(row_id = column_id, 2, 1)) < 1e-9, false)"""
        ).fetchall()[0][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    parser.add_argument("--window", type=int, default=10)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    spark = start_spark("12g", shuffle_partitions=4)
    with tempfile.TemporaryDirectory() as name:
        store, ids, baseline = (Path(name) / folder for folder in ("store", "ids", "baseline"))
        summary = features(
            store, options.corpus, Settings(sequences={"enabled": True}), spark=spark
        )
        store_ids(spark, summary["tables"]["sequences"], ids)
        builders = {
            "sparknlp-embed": lambda: ours(spark, store, options.window),
            "Spark SQL": lambda: spark_sql(spark, ids, options.window, baseline),
        }
        seconds = {builder: [] for builder in builders}
        for _ in range(options.runs):
            for builder, build in builders.items():
                start = time.perf_counter()
                build()
                seconds[builder].append(time.perf_counter() - start)
        print("| Builder | Seconds | Runs | Times the product's |\n| --- | --- | --- | --- |")
        for builder, runs in seconds.items():
            ratio = median(runs) / median(seconds["sparknlp-embed"])
            each = ", ".join(f"{run:.1f}" for run in runs)
            print(f"| {builder} | {median(runs):.1f} | {each} | {ratio:.1f} |")
        table = info(store)["tables"]["cooccurrence"]
        cells = spark.read.parquet(table).count()
        print(f"\n{cells:,} cells, of which {differing_cells(table, baseline):,} differ.")


if __name__ == "__main__":
    main()
