"""Moving Arrow tables between tasks.

Spark moves each bucket as one opaque block of Arrow data. Rows never become JVM objects, and a job
does not wait the seconds that Spark SQL needs to start.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.runtime.batching import batched_by_size
from sparknlp_embed.text.tokenized import runs
from sparknlp_embed.text.word_index import string_hashes

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

_FOLD_ROWS = 500_000
_BUNDLE_BYTES = 8 << 20
BLOCK_BYTES = 1 << 18  # from twice that, Java's G1 counts an array as humongous and keeps it long
PARTS_A_TASK = 8
MOST_TASKS = 4096  # every task sends a block to every other


def task_count(context: SparkContext, parts: int, parts_a_task: float = PARTS_A_TASK) -> int:
    """Enough tasks to use every core and to bound each one's memory, in whole rounds."""
    parts = max(parts, 1)
    cores = min(parts, context.defaultParallelism)
    return min(cores * math.ceil(parts / parts_a_task / cores), MOST_TASKS)


def exchange(
    tables: RDD[pa.Table], buckets: int, bucket_of: Callable[[pa.Table], NDArray[np.integer]]
) -> RDD[pa.Table]:
    """Send each row to the partition that `bucket_of` names for it."""

    def scatter(table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        targets = bucket_of(table).astype(np.min_scalar_type(buckets))
        order = np.argsort(targets, kind="stable")
        most = math.ceil(BLOCK_BYTES * len(table) / table.nbytes)
        for bucket, rows in enumerate(np.split(order, np.bincount(targets).cumsum()[:-1])):
            for start in range(0, len(rows), most):
                yield bucket, table.take(rows[start : start + most])

    return send(tables.mapPartitions(_bundles).flatMap(scatter), buckets)


def _bundles(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Join small tables, because each table costs a block for every bucket."""
    for bundle in batched_by_size(filter(len, tables), lambda table: table.nbytes, _BUNDLE_BYTES):
        yield pa.concat_tables(bundle).combine_chunks()


def send(blocks: RDD[tuple[int, pa.Table]], buckets: int) -> RDD[pa.Table]:
    """Send each table, as soon as it is made, to the partition whose number comes with it.

    This is the Java half of `RDD.partitionBy`, for which PySpark has no public name. The Python
    half would hold back up to a thousand tables, most of a task's output, and then pickle them.
    """
    from pyspark import RDD
    from pyspark.serializers import NoOpSerializer, pack_long

    frames: Any = blocks.flatMap(lambda block: (pack_long(block[0]), _to_bytes(block[1])))
    frames._bypass_serializer = True
    spark = frames.ctx._jvm.org.apache.spark
    pairs = spark.api.python.PairwiseRDD(frames._jrdd.rdd()).asJavaPairRDD()
    received = pairs.partitionBy(spark.HashPartitioner(buckets)).values()
    payloads: RDD[bytes] = RDD(received, blocks.ctx, NoOpSerializer())
    return payloads.map(lambda payload: pa.ipc.open_stream(payload).read_all())


def exchange_by_key(tables: RDD[pa.Table], key: str, buckets: int) -> RDD[pa.Table]:
    """Bring equal strings, or 64-bit hashes, together. Partitions are ranges of hashes."""

    def bucket_of(table: pa.Table) -> NDArray[np.integer]:
        keys = table[key]
        hashes = keys.to_numpy() if keys.type == pa.uint64() else string_hashes(keys)
        return (hashes >> 32) * buckets >> 32

    return exchange(tables, buckets, bucket_of)


def sum_by_key(tables: RDD[pa.Table], key: str, buckets: int) -> RDD[pa.Table]:
    """Tables in which each value of the column `key` has one row, with the others summed.

    Tasks sum their own tables first, so a frequent key costs no more than a rare one.
    """

    def total(held: list[pa.Table]) -> pa.Table:
        return summed(pa.concat_tables(held, promote_options="permissive"), key)[0]

    def fold(part: Iterable[pa.Table]) -> Iterator[pa.Table]:
        held: list[pa.Table] = []
        new_rows = 0
        for table in part:
            held.append(table)
            new_rows += len(table)
            if new_rows > max(_FOLD_ROWS, len(held[0])):  # memory follows the distinct keys
                held, new_rows = [total(held)], 0
        if held:
            yield total(held) if new_rows else held[0]

    return exchange_by_key(tables.mapPartitions(fold), key, buckets).mapPartitions(fold)


def summed(table: pa.Table, key: str) -> tuple[pa.Table, NDArray[np.int32]]:
    """One row for each value of `key`, with the other columns summed; and where each row went."""
    keys, rows = _distinct(table[key].combine_chunks())
    columns = {key: keys}
    for name in table.drop_columns(key).column_names:
        columns[name] = np.zeros(len(keys), np.int64)
        np.add.at(columns[name], rows, table[name].to_numpy().astype(np.int64, copy=False))
    return pa.table(columns), rows


def _distinct(keys: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct keys, and the position of each key among them."""
    if keys.type != pa.uint64():
        encoded = keys.dictionary_encode()
        return encoded.dictionary, encoded.indices.to_numpy()
    # Hashes come in sorted runs, which a stable sort merges faster than a hash table fills.
    order = np.argsort(hashes := keys.to_numpy(), kind="stable")
    starts, lengths = runs(hashes := hashes.take(order))
    rows = np.empty(len(order), np.int32)
    rows[order] = np.repeat(np.arange(len(starts), dtype=np.int32), lengths)
    return pa.array(hashes.take(starts)), rows


def _to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
