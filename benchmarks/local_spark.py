"""The Spark application that the product and its peers share."""

import os
import sys

from product import CORES
from pyspark.sql import SparkSession


def start_spark(memory: str, shuffle_partitions: int = CORES, slots: int = CORES) -> SparkSession:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    configuration = {
        "spark.driver.memory": memory,
        "spark.driver.maxResultSize": "0",
        "spark.sql.shuffle.partitions": shuffle_partitions,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master(f"local[{slots}]").config(map=configuration).getOrCreate()
