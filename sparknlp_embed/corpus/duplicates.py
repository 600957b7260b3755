"""Finding documents that share their text, or their id."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.corpus.staging import Batch, Place, StagedPart
from sparknlp_embed.runtime.inputs import DATAFRAME, TABLE
from sparknlp_embed.runtime.shuffle import exchange, exchange_by_key, sum_by_key, task_count
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.parts import part_file, read_documents
from sparknlp_embed.text.tokenized import runs

if TYPE_CHECKING:
    from pyspark import SparkContext


def count_repeated_ids(context: SparkContext, parts: Sequence[Place]) -> int:
    """How many documents have the id of an earlier document."""

    def ones(part: Place) -> pa.Table:
        ids = _document_column(part, "document_id")
        return pa.table({"id": ids, "count": np.ones(len(ids), np.int64)})

    tasks = task_count(context, len(parts))
    totals = sum_by_key(context.parallelize(parts, tasks).map(ones), "id", tasks)
    return totals.map(lambda table: pc.sum(table["count"]).as_py() - len(table)).sum()


def remove_duplicates(
    context: SparkContext, stored: Sequence[Place], staged: Sequence[StagedPart], batch: Batch
) -> list[StagedPart]:
    """`staged`, less each document whose text is in `stored` or earlier in `staged`."""
    parts = [*stored, *(part.place for part in staged)]
    tasks = task_count(context, len(parts))

    # A frame's rows have no order, so among them the lowest id wins, whatever part it is in.
    frame_starts: dict[str, int] = {}
    priorities = {
        index: frame_starts.setdefault(part.record.files[0].partition("/")[0], index)
        for index, part in enumerate(staged, len(stored))
        if part.record.files[0].startswith((TABLE, DATAFRAME))
    }

    def candidates(index: int, part: Place) -> pa.Table:
        hashes = _document_column(part, "text_hash")
        no_ids = pa.repeat(pa.scalar("", hashes.type), len(hashes))
        columns = {
            "hash": hashes,
            "priority": np.full(len(hashes), priorities.get(index, index)),
            "id": _document_column(part, "document_id") if index in priorities else no_ids,
            "place": index << 32 | np.arange(len(hashes)),
        }
        return pa.table(columns)

    def later_copies(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        if received := list(tables):
            order = [(name, "ascending") for name in received[0].column_names]
            table = pa.concat_tables(received).sort_by(order)
            firsts, _ = runs(table["hash"].combine_chunks().dictionary_encode().indices.to_numpy())
            yield pa.table({"place": np.delete(table["place"].to_numpy(), firsts)})

    def rewrite(tables: Iterable[pa.Table]) -> Iterator[tuple[int, StagedPart]]:
        places = np.sort(np.concatenate([np.zeros(0, np.int64), *(t["place"] for t in tables)]))
        for start, length in zip(*runs(places >> 32), strict=True):
            index = int(places[start] >> 32) - len(stored)
            yield index, _without(staged[index], places[start : start + length] & 0xFFFFFFFF, batch)

    hashes = context.parallelize(list(enumerate(parts)), tasks).map(lambda task: candidates(*task))
    copies = exchange_by_key(hashes, "hash", tasks).mapPartitions(later_copies)
    by_part = exchange(copies, tasks, lambda table: (table["place"].to_numpy() >> 32) % tasks)
    rewritten = dict(by_part.mapPartitions(rewrite).collect())
    return [rewritten.get(index, part) for index, part in enumerate(staged)]


def _without(part: StagedPart, positions: np.ndarray, batch: Batch) -> StagedPart:
    documents = read_documents(*part.place)
    left_out = dict(part.left_out)
    for file, count in Counter(documents.places["file"].take(positions).to_pylist()).items():
        left_out[file] += RowCounts(duplicates_removed=count)
    kept = np.ones(len(documents.tokens), bool)
    kept[positions] = False
    return batch.restage(part, documents.select(kept), left_out)


def _document_column(part: Place, column: str) -> pa.ChunkedArray:
    table = part_file(part[0], "documents", part[1]).read_table([column, "piece"])
    return table[column].filter(pc.equal(table["piece"], 0)).cast(pa.large_string())
