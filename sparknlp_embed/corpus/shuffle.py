"""Summing Arrow tables by key across a cluster.

Spark moves each bucket as one opaque block of Arrow data. Rows never become JVM objects, and a job
does not wait the seconds that Spark SQL needs to start.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from pyspark import RDD

_BYTE_HASHES = np.random.RandomState(0).randint(1 << 31, size=256).astype(np.uint32)
_FOLD_ROWS = 2_000_000


def sum_by_key(tables: "RDD[pa.Table]", key: str, buckets: int) -> "RDD[pa.Table]":
    """Tables in which each value of the string column `key` has one row, with the others summed.

    Tasks sum their own tables first, so a frequent key costs no more than a rare one.
    """

    def scatter(part: Iterable[pa.Table]) -> Iterator[tuple[int, bytes]]:
        for table in _folded(part, key):
            yield from _bucketed(table, key, buckets)

    def gather(blocks: Iterable[tuple[int, bytes]]) -> Iterator[pa.Table]:
        return _folded((pa.ipc.open_stream(block).read_all() for _, block in blocks), key)

    return tables.mapPartitions(scatter).partitionBy(buckets, int).mapPartitions(gather)


def _folded(tables: Iterable[pa.Table], key: str) -> Iterator[pa.Table]:
    """The sum of `tables`, if there are any, in memory that follows the number of distinct keys."""
    held: list[pa.Table] = []
    new_rows = 0
    for table in tables:
        held.append(table)
        new_rows += len(table)
        if new_rows > max(_FOLD_ROWS, len(held[0])):
            held, new_rows = [_summed(held, key)], 0
    if held:
        yield _summed(held, key)


def _summed(tables: list[pa.Table], key: str) -> pa.Table:
    table = pa.concat_tables(tables)
    encoded = table[key].combine_chunks().dictionary_encode()
    columns = {key: encoded.dictionary}
    for name in table.drop_columns(key).column_names:
        columns[name] = np.zeros(len(encoded.dictionary), np.int64)
        np.add.at(columns[name], encoded.indices.to_numpy(), table[name].to_numpy())
    return pa.table(columns)


def _bucketed(table: pa.Table, key: str, buckets: int) -> Iterator[tuple[int, bytes]]:
    if not len(table):
        return
    keys = table[key].cast(pa.large_string()).combine_chunks()
    offsets = np.frombuffer(keys.buffers()[1], np.int64)[keys.offset :][: len(keys) + 1]
    # The sum of a random number for each byte spreads keys evenly, which is all that is needed.
    hashes = _BYTE_HASHES[np.frombuffer(keys.buffers()[2], np.uint8)[: offsets[-1]]]
    bucket_of = np.add.reduceat(hashes, offsets[:-1], dtype=np.uint32) % buckets
    order = np.argsort(bucket_of.astype(np.min_scalar_type(buckets)), kind="stable")
    for bucket, rows in enumerate(np.split(order, np.bincount(bucket_of).cumsum()[:-1])):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table.take(rows))
        yield bucket, sink.getvalue().to_pybytes()
