"""Moving Arrow tables between tasks.

Spark moves each bucket as one opaque block of Arrow data. Rows never become JVM objects, and a job
does not wait the seconds that Spark SQL needs to start.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext

_FOLD_ROWS = 2_000_000
_MOST_TASKS = 4096  # every task sends a block to every other
_HASH_ROWS = 8192  # strings that are hashed at a time, to stay in the processor's cache
_BASE = 0x9E3779B97F4A7C15


def task_count(context: "SparkContext", parts: int, parts_a_task: float = 64) -> int:
    """Enough tasks to use every core and to bound each one's memory, in whole rounds."""
    parts = max(parts, 1)
    cores = min(parts, context.defaultParallelism)
    return min(cores * math.ceil(parts / parts_a_task / cores), _MOST_TASKS)


def exchange(
    tables: "RDD[pa.Table]", buckets: int, bucket_of: Callable[[pa.Table], NDArray[np.integer]]
) -> "RDD[pa.Table]":
    """Send each row to the partition that `bucket_of` names for it."""

    def scatter(table: pa.Table) -> Iterator[tuple[int, bytes]]:
        if not len(table):
            return
        targets = bucket_of(table).astype(np.min_scalar_type(buckets))
        order = np.argsort(targets, kind="stable")
        for bucket, rows in enumerate(np.split(order, np.bincount(targets).cumsum()[:-1])):
            if len(rows):
                yield bucket, to_bytes(table.take(rows))

    blocks = tables.flatMap(scatter).partitionBy(buckets, int)
    return blocks.map(lambda block: from_bytes(block[1]))


def exchange_by_key(tables: "RDD[pa.Table]", key: str, buckets: int) -> "RDD[pa.Table]":
    """Bring equal values of a string column together. Partitions are ranges of their hashes."""
    return exchange(
        tables, buckets, lambda table: (string_hashes(table[key]) >> 32) * buckets >> 32
    )


def sum_by_key(tables: "RDD[pa.Table]", key: str, buckets: int) -> "RDD[pa.Table]":
    """Tables in which each value of the string column `key` has one row, with the others summed.

    Tasks sum their own tables first, so a frequent key costs no more than a rare one.
    """

    def fold(part: Iterable[pa.Table]) -> Iterator[pa.Table]:
        held: list[pa.Table] = []
        new_rows = 0
        for table in part:
            held.append(table)
            new_rows += len(table)
            if new_rows > max(_FOLD_ROWS, len(held[0])):  # memory follows the distinct keys
                held, new_rows = [summed(pa.concat_tables(held), key)[0]], 0
        if held:
            yield summed(pa.concat_tables(held), key)[0]

    return exchange_by_key(tables.mapPartitions(fold), key, buckets).mapPartitions(fold)


def summed(table: pa.Table, key: str) -> tuple[pa.Table, NDArray[np.int32]]:
    """One row for each value of `key`, with the other columns summed; and where each row went."""
    encoded = table[key].combine_chunks().dictionary_encode()
    rows = encoded.indices.to_numpy()
    columns = {key: encoded.dictionary}
    for name in table.drop_columns(key).column_names:
        columns[name] = np.zeros(len(encoded.dictionary), np.int64)
        np.add.at(columns[name], rows, table[name].to_numpy().astype(np.int64, copy=False))
    return pa.table(columns), rows


def to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def from_bytes(block: bytes) -> pa.Table:
    return pa.ipc.open_stream(block).read_all()


def string_hashes(column: pa.ChunkedArray) -> NDArray[np.uint64]:
    """A polynomial hash of each string, none of which may be empty. Arrow has no such function."""
    hashes = [np.zeros(0, np.uint64)]
    for chunk in column.cast(pa.large_string()).chunks:
        for first in range(0, len(chunk), _HASH_ROWS):
            strings = chunk[first : first + _HASH_ROWS]
            offsets = np.frombuffer(strings.buffers()[1], np.int64)[strings.offset :]
            data = np.frombuffer(strings.buffers()[2], np.uint8)[offsets[0] : offsets[len(strings)]]
            starts = offsets[: len(strings)] - offsets[0]
            # Weigh each byte by its place among all, and then divide out where its string starts.
            powers, inverses = _powers(len(data).bit_length())
            hashes.append(np.add.reduceat(data * powers[: len(data)], starts) * inverses[starts])
    mixed = np.concatenate(hashes)
    return (mixed ^ mixed >> 29) * np.uint64(_BASE)


@cache
def _powers(bits: int) -> list[NDArray[np.uint64]]:
    return [
        np.full(1 << bits, base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 2**64))
    ]
