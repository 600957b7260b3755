"""The Spark job that builds `cooccurrence`: tasks count, and ranges of rows add up and write."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparknlp_embed.config.features import CooccurrenceSettings
from sparknlp_embed.runtime.shuffle import MOST_TASKS, send, task_count
from sparknlp_embed.store import schemas
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_id_map, read_surplus, read_tokens, stretches_of
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.text.word_index import WordIndex

if TYPE_CHECKING:
    from pyspark import SparkContext

    from sparknlp_embed.corpus.cooccurrence.kernels import Ints

PARTS_A_TASK = 12
BUFFER_TOKENS = 1 << 23  # counted at a time; their cells then spill to the shuffle
FOLD_CELLS = 1 << 22  # received cells that may wait to be added up
_PAIRS_A_BUCKET = 20_000_000
_PARQUET_OPTIONS = {
    "use_dictionary": ["weight"],
    "column_encoding": {"row_id": "DELTA_BINARY_PACKED", "column_id": "DELTA_BINARY_PACKED"},
    "write_statistics": ["row_id"],
}


@dataclass(frozen=True)
class StagedCells:
    file: Location
    row_group_cells: list[int]


@dataclass(frozen=True)
class CooccurrenceJob:
    root: Location
    vocabulary: Location
    settings: CooccurrenceSettings
    staging: Location
    bound_repeats: bool = False  # for training alone: the stored table has exact counts
    buffer_tokens: int = BUFFER_TOKENS
    fold_cells: int = FOLD_CELLS

    def run(self, context: SparkContext, parts: Sequence[str]) -> list[StagedCells]:
        """Stage the table's files, which are the same whatever the number of cores."""
        bounds = row_bounds(self.vocabulary.read_table(["id", "count"]), self.settings.window)
        tasks = task_count(context, len(parts), PARTS_A_TASK)
        blocks = context.parallelize(parts, tasks).mapPartitions(lambda n: self._count(n, bounds))
        buckets = send(blocks, len(bounds) - 1)
        return buckets.mapPartitionsWithIndex(
            lambda bucket, received: [self._write(bucket, received, bounds[-1])]
        ).collect()

    def _count(self, parts: Iterable[str], bounds: list[int]) -> Iterator[tuple[int, pa.Table]]:
        from sparknlp_embed.corpus.cooccurrence.counting import count_cells, distance_weights

        weights = distance_weights(self.settings)
        return count_cells(self._stream(parts), weights, bounds, self.buffer_tokens)

    def _stream(self, parts: Iterable[str]) -> Iterator[Ints]:
        """Word ids, without the words outside the vocabulary, and a border before each document."""
        from sparknlp_embed.corpus.cooccurrence.counting import with_borders

        vocabulary = self.vocabulary.read_table(["id", "token"])
        words = WordIndex(vocabulary["token"])
        word_ids = np.append(vocabulary["id"].to_numpy(), np.int32(-1))  # an unknown word stays -1
        for part in parts:
            part_ids = word_ids[read_id_map(self.root, part, words)]
            for stretch in stretches_of(self.root, part):
                tokens, documents = read_tokens(self.root, part, stretch)
                ids = part_ids.take(tokens)
                if self.bound_repeats:
                    ids[read_surplus(self.root, part, stretch, len(vocabulary))] = -1
                yield with_borders(ids, documents)

    def _write(self, bucket: int, received: Iterable[pa.Table], size: int) -> StagedCells:
        from sparknlp_embed.corpus.cooccurrence.counting import add_cells, distance_weights

        scale, cells = distance_weights(self.settings)[0], []
        file = self.staging / uuid4().hex / f"part-{bucket:06}.parquet"
        with (
            file.create() as stream,
            pq.ParquetWriter(stream, schemas.COOCCURRENCE, **_PARQUET_OPTIONS) as writer,
        ):
            for rows, ends, columns, values in add_cells(received, size, self.fold_cells):
                arrays = [np.repeat(rows, np.diff(ends, prepend=0)), columns, values / scale]
                table = pa.table(arrays, schema=schemas.COOCCURRENCE)
                if self.settings.min_weight:
                    table = table.filter(arrays[2] >= self.settings.min_weight)
                if len(table):
                    writer.write_table(table, row_group_size=len(table))
                    cells.append(len(table))
        return StagedCells(file, cells)


def row_bounds(vocabulary: pa.Table, window: int, whole: bool = False) -> list[int]:
    """The first row of each bucket, and then the matrix's size, so that cells are spread evenly."""
    vocabulary = vocabulary.sort_by("id")
    ids, counts = vocabulary["id"].to_numpy(), vocabulary["count"].to_numpy().astype(np.float64)
    pairs, columns = 2 * window * counts, np.full(len(ids), len(ids))
    if not whole:  # a row starts at the diagonal
        pairs = pairs * counts[::-1].cumsum()[::-1] / counts.sum()
        columns -= np.arange(len(ids))
    # A row has no more cells than it has pairs, and no more than it has columns.
    cells = np.cumsum(1 / (1 / pairs + 1 / columns))
    buckets = min(math.ceil(window * counts.sum() / _PAIRS_A_BUCKET), MOST_TASKS)
    cuts = ids[np.searchsorted(cells, cells[-1] * np.arange(1, buckets) / buckets)]
    return sorted({FIRST_ID, *cuts.tolist(), int(ids[-1]) + 1})
