"""The Spark job that counts, for each item of some sessions, the items that come near it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparknlp_embed.config.features import CooccurrenceSettings
from sparknlp_embed.corpus.cooccurrence.job import (
    BUFFER_TOKENS,
    FOLD_CELLS,
    PARTS_A_TASK,
    row_bounds,
)
from sparknlp_embed.runtime.shuffle import send, task_count
from sparknlp_embed.store import schemas
from sparknlp_embed.store.location import Location, move_all
from sparknlp_embed.store.parts import read_id_map, read_tokens, stretches_of
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.vectors.neighbours import Matches
from sparknlp_embed.vectors.next_items import NEAR_WINDOW

if TYPE_CHECKING:
    from pyspark import SparkContext

    from sparknlp_embed.corpus.cooccurrence.kernels import Floats, Ints, SparseRows

MOST_FOLLOWERS = 128  # that are kept for an item

_NEAR = CooccurrenceSettings(window=NEAR_WINDOW, weighting="harmonic")


@dataclass(frozen=True)
class FollowerJob:
    """While counting, an item's id is `FIRST_ID` plus its row in the vocabulary."""

    root: Location
    vocabulary: Location
    only_next: bool  # whether only the item directly after counts, or those near on both sides
    staging: Location

    def run(self, context: SparkContext, parts: Sequence[str], folder: Location) -> None:
        """Write files to `folder`, each named for its first row."""
        counts = self.vocabulary.read_table(["count"])
        counts = counts.append_column("id", [FIRST_ID + np.arange(len(counts))])
        bounds = row_bounds(counts, 1 if self.only_next else _NEAR.window, whole=True)
        tasks = task_count(context, len(parts), PARTS_A_TASK)
        blocks = context.parallelize(parts, tasks).mapPartitions(lambda n: self._count(n, bounds))
        files = send(blocks, len(bounds) - 1).mapPartitionsWithIndex(
            lambda bucket, received: [self._write(bounds[bucket], received, bounds[-1])]
        )
        move_all([(file, folder / file.name) for file in files.collect()])

    def _count(self, parts: Iterable[str], bounds: list[int]) -> Iterator[tuple[int, pa.Table]]:
        from sparknlp_embed.corpus.cooccurrence.counting import count_cells

        return count_cells(self._stream(parts), self._weights(), bounds, BUFFER_TOKENS)

    def _stream(self, parts: Iterable[str]) -> Iterator[Ints]:
        from sparknlp_embed.corpus.cooccurrence.counting import with_borders

        items = WordIndex(self.vocabulary.read_table(["token"])["token"])
        for part in parts:
            rows = read_id_map(self.root, part, items)
            for stretch in stretches_of(self.root, part):
                tokens, documents = read_tokens(self.root, part, stretch)
                ids = np.where(rows < 0, rows, rows + FIRST_ID).take(tokens)
                yield with_borders(ids, documents)

    def _write(self, first_id: int, received: Iterable[pa.Table], size: int) -> Location:
        from sparknlp_embed.corpus.cooccurrence.counting import add_cells

        file = self.staging / uuid4().hex / f"{first_id - FIRST_ID:09}.parquet"
        with file.create() as stream, pq.ParquetWriter(stream, schemas.FOLLOWERS) as writer:
            for cells in add_cells(received, size, FOLD_CELLS, whole=True):
                writer.write_table(_most_counted(cells, self._weights()[1, 0]))
        return file

    def _weights(self) -> Floats:
        """By distance, for the items before and those after."""
        from sparknlp_embed.corpus.cooccurrence.counting import distance_weights

        if self.only_next:
            return np.array([[0.0], [1.0]])
        return np.tile(distance_weights(_NEAR), (2, 1))


def _most_counted(cells: SparseRows, unit: float) -> pa.Table:
    """Rows of the table. A value of `unit` becomes the count 1."""
    ids, ends, columns, values = cells
    owners = np.repeat(np.arange(len(ids)), np.diff(ends, prepend=0))
    counts = (values / unit).astype(np.float32)
    others = Matches(owners, columns.astype(np.int64) - FIRST_ID, counts)
    others = others.select(columns != ids[owners])
    best = others.best(MOST_FOLLOWERS)
    offsets = np.searchsorted(best.queries, np.arange(len(ids) + 1))
    lists = (pa.ListArray.from_arrays(offsets, column) for column in (best.rows, best.scores))
    totals = np.bincount(others.queries, others.scores, len(ids)).astype(np.float32)
    return pa.table([ids - FIRST_ID, totals, *lists], schema=schemas.FOLLOWERS)
