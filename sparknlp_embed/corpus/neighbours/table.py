"""The Spark job that writes the table of neighbours. Each task ranks some blocks of tokens."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from sparknlp_embed.corpus.neighbours.ranking import Ranking, Search
from sparknlp_embed.machine import usable_cores
from sparknlp_embed.runtime.shuffle import task_count
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.store import schemas
from sparknlp_embed.store.layout import table_file
from sparknlp_embed.store.location import Location, move_all
from sparknlp_embed.store.version_records import NeighbourTable
from sparknlp_embed.store.versions import read_words

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger(__name__)

MOST_EXACT_PRODUCTS = 2.5e12  # multiplications; two cores take half a minute for them

_BLOCK_TOKENS, _BLOCK_ROWS = 1 << 12, 1 << 20
_BLOCKS_A_TASK = 32

_Written = tuple[Location, int, int]  # a block's file, with its tokens and its rows


@dataclass(frozen=True)
class _Effort:
    """The arguments of an `ApproximateSearch`, and the recall that it was measured to have."""

    file: Location
    probes: int
    shortlist: float
    recall: float


def write_neighbours(
    cluster: Cluster, ranking: Ranking, folder: Location, staging: Location
) -> NeighbourTable:
    """Write the table's files to `folder`. They are the same whatever the number of cores."""
    words = table_file(ranking.folder / "vocabulary").read_table([]).num_rows
    size = min(_BLOCK_TOKENS, _BLOCK_ROWS // ranking.top)
    blocks = [range(start, start + size) for start in range(0, words, size)]
    if not cluster.is_given and _products(ranking) <= MOST_EXACT_PRODUCTS:
        effort, written = None, _on_threads(ranking, blocks, staging)
    else:
        effort, written = _in_tasks(cluster.context, ranking, blocks, staging)
    files, tokens, rows = zip(*written, strict=True)
    move_all([(file, folder / file.name) for file in files])
    table = NeighbourTable(
        top=ranking.top,
        ranking="next_item" if ranking.blend else "cosine",
        tokens=sum(tokens),
        rows=sum(rows),
        exact=effort is None,
        recall=effort.recall if effort else 1,
    )
    how = "exactly" if table.exact else f"at a recall of {table.recall:.3f} on a sample"
    log.info(f"Found up to {table.top} neighbours for each of {table.tokens:,} tokens, {how}.")
    return table


def _products(ranking: Ranking) -> int:
    """The multiplications of an exact search."""
    return len(ranking.askers) * len(ranking.candidates) * ranking.width


def _on_threads(ranking: Ranking, blocks: list[range], staging: Location) -> list[_Written]:
    """An exact search is over in seconds, so no Spark is started for it."""
    threads = min(usable_cores(), len(blocks))
    shares = (_write(ranking, None, blocks[n::threads], staging) for n in range(threads))
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return list(chain(*pool.map(list, shares)))


def _in_tasks(
    context: SparkContext, ranking: Ranking, blocks: list[range], staging: Location
) -> tuple[_Effort | None, list[_Written]]:
    choose = partial(_effort, most_exact=MOST_EXACT_PRODUCTS, staging=staging)
    effort = context.parallelize([ranking], 1).map(choose).first()
    tasks = task_count(context, len(blocks), _BLOCKS_A_TASK)
    shares = context.parallelize([blocks[task::tasks] for task in range(tasks)], tasks)
    return effort, shares.flatMap(lambda own: _write(ranking, effort, own, staging)).collect()


def _effort(ranking: Ranking, most_exact: float, staging: Location) -> _Effort | None:
    """In a task: None if the search is to be exact."""
    if _products(ranking) <= most_exact:
        return None
    from sparknlp_embed.corpus.neighbours.approximate import tuned_search

    file = staging / uuid4().hex / "index.npy"
    tuned = tuned_search(ranking, file)
    return tuned and _Effort(file, *tuned)


def _search(ranking: Ranking, effort: _Effort | None) -> Search:
    if effort is None:
        return ranking.exact_search
    from sparknlp_embed.corpus.neighbours.approximate import ApproximateSearch

    return ApproximateSearch(ranking, effort.file, effort.probes, effort.shortlist)


def _write(
    ranking: Ranking, effort: _Effort | None, blocks: Iterable[range], staging: Location
) -> Iterator[_Written]:
    words, attempt = read_words(ranking.folder).combine_chunks(), staging / uuid4().hex
    search = _search(ranking, effort)
    for block in blocks:
        rows = ranking.askers[slice(*np.searchsorted(ranking.askers, [block.start, block.stop]))]
        table, tokens = schemas.NEIGHBOURS.empty_table(), 0
        if len(rows) and len(ranking.candidates):
            found = ranking.neighbours(rows, search)
            pairs = words.take(rows[found.queries]), words.take(found.rows)
            ranks = found.ranks() + 1
            table = pa.table([*pairs, ranks, found.scores], schema=schemas.NEIGHBOURS)
            tokens = int(np.count_nonzero(ranks == 1))
        file = attempt / f"part-{block.start // len(block):06}.parquet"
        file.write_table(table)
        yield file, tokens, len(table)
