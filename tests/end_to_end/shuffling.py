"""Send seven tables to three partitions, and print what each gets. test_jobs.py submits this."""

import pyarrow as pa
from pyspark import SparkContext

from sparknlp_embed.runtime.shuffle import send
from sparknlp_embed.runtime.spark_start import adopt_pyspark

adopt_pyspark()
with SparkContext() as context:
    tables = context.parallelize(range(7), 2).map(lambda n: (n % 3, pa.table({"n": [n]})))
    received = send(tables, 3).map(lambda table: table["n"][0].as_py()).glom().collect()
    print([sorted(numbers) for numbers in received])
