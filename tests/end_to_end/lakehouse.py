"""Nights over a partitioned table. test_lakehouse.py submits this, with a table format's jars."""

import json
import sys
from contextlib import suppress

from pyspark.sql import SparkSession

import sparknlp_embed as embed
from sparknlp_embed.errors import HeldBackError
from sparknlp_embed.runtime.spark_start import adopt_pyspark
from sparknlp_embed.store.layout import Store
from tests.corpora import phrase_lines, shuffled_lines

kind, store, compaction = sys.argv[1:]
adopt_pyspark()  # which createDataFrame needs too
spark = SparkSession.builder.getOrCreate()
# Iceberg's partitions are hidden: they are the days of a column of times.
partitioning = {"delta": "day", "iceberg": "days(time)"}[kind]
spark.sql(
    f"create table logs (text string, day int, time timestamp) using {kind} "
    f"partitioned by ({partitioning})"
)


def append(rows):
    frame = spark.createDataFrame(rows, "text string, day int").coalesce(1)
    frame.selectExpr("*", "timestamp_seconds(day * 86400) as time").writeTo("logs").append()


def night(step):
    """Print what the night did, and how many documents it tokenized."""
    training = {"dimensions": 12, "epochs": 12, "sample": 0}
    corpus = Store.open_latest(store).corpus() if step != "first" else None
    with suppress(HeldBackError):
        embed.nightly(store, "table:logs", embed.Settings(training=training), spark=spark)
    state, now = embed.status(store), Store.open_latest(store).corpus()
    read = [name for name in now.files if not corpus or now.files[name] != corpus.files.get(name)]
    facts = {"step": step, "read": len(read), "set_aside": len(state["set_aside"])}
    facts |= {key: state[key] for key in ("version", "documents")}
    facts["tokenized"] = state["files"]["added"] + state["files"]["changed"]
    print("NIGHT", json.dumps(facts), flush=True)


lines = phrase_lines(1000)
for half in lines[:500], lines[500:]:
    append([(line, number % 50) for number, line in enumerate(half)])
night("first")
append([(line, 50) for line in phrase_lines(100, seed=2)])
append([(line, 51) for line in shuffled_lines(800, seed=9)])
night("added")
spark.sql("delete from logs where day = 51")
before = (
    len(spark.table("logs").inputFiles()) or spark.table("logs").select("_file").distinct().count()
)
spark.sql(compaction)
after = (
    len(spark.table("logs").inputFiles()) or spark.table("logs").select("_file").distinct().count()
)
assert after < before, (before, after)
night("compacted")
spark.sql(f"delete from logs where text = '{lines[0]}'")
night("deleted")
