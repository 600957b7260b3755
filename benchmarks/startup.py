"""Time each command on 1,000 documents, beside starting Spark for one trivial Python task.

python benchmarks/startup.py LABELLED.jsonl[.gz]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd
from product import BIN
from scores import print_row

SPARK = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
spark.sparkContext.parallelize([1], 1).map(abs).collect()
spark.stop()
"""
NEW = "--input rows.jsonl --output new"
COMMANDS = [
    "--help",
    f"run {NEW} --set training.dimension=1",
    f"run {NEW}",
    *(f"{stage} {NEW}" for stage in ("prepare", "features", "train", "classify train")),
    *(f"{stage} store {NEW}" for stage in ("transform", "embed", "classify predict")),
    "classify evaluate store --input rows.jsonl",
    "nightly --output store",
    "info store",
    "similar store good",
    "documents store good",
    "export store vectors.txt",
    "plot store words.png",
]


def seconds(command: list, folder: Path) -> float:
    shutil.rmtree(folder / "new", ignore_errors=True)
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode and "no setting" not in done.stderr:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="with the fields text and label")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--first", type=int, help="only this many of the commands")
    options = parser.parse_args()
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    commands = {"Spark and one task": [sys.executable, "-c", SPARK]}
    commands |= {
        line: [BIN / "sparknlp-embed", *line.split()] for line in COMMANDS[: options.first]
    }
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), pd.read_json(options.rows, lines=True)
        rows.sample(1000, random_state=0).to_json(
            folder / "rows.jsonl", orient="records", lines=True
        )
        for stage in "run", "classify train":
            line = f"{stage} --input rows.jsonl --output store"
            seconds([BIN / "sparknlp-embed", *line.split()], folder)
        turns = [[seconds(c, folder) for c in commands.values()] for _ in range(options.repeats)]
    times = [median(own) for own in zip(*turns, strict=True)]
    for number, (line, taken) in enumerate(zip(commands, times, strict=True)):
        cells = {
            "Command": line,
            "Seconds": f"{taken:.2f}",
            "Times Spark's": f"{taken / times[0]:.1f}",
        }
        print_row(cells, header=not number)


if __name__ == "__main__":
    main()
