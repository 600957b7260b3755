"""The Spark job that sums the parts' counts and picks the vocabulary."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.corpus import VocabularySettings
from sparknlp_embed.corpus.staging import Place
from sparknlp_embed.runtime.shuffle import MOST_TASKS, sum_by_key, task_count
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_counts
from sparknlp_embed.store.schemas import BY_FALLING_COUNT

if TYPE_CHECKING:
    from pyspark import SparkContext

_TASK_WORDS = 2_000_000
_NO_WORDS = pa.schema(
    {"token": pa.large_string(), "count": pa.int64(), "document_count": pa.int64()}
).empty_table()


@dataclass(frozen=True)
class WordCounts:
    """The commonest words, and figures about all the others."""

    commonest: pa.Table  # token, count, document_count; by falling count, then by token
    distinct: int
    frequent: int  # words that reach min_count
    highest_count: int
    totals: tuple[Location, ...] = ()  # staged files with the counts of all words


@dataclass(frozen=True)
class Tally:
    """What to add up: earlier totals, plus the counts of some parts, less those of others."""

    added: Sequence[Place]
    removed: Sequence[Place] = ()
    totals: Sequence[Location] = ()
    distinct: int = 0  # words in those totals
    others: Sequence[Callable[[], pa.Table]] = ()  # each gives counts, in a task


def count_vocabulary(
    context: SparkContext,
    tally: Tally,
    settings: VocabularySettings,
    staging: Location | None = None,
) -> WordCounts:
    """Count words, and stage their totals. The driver gets only a few times `max_size` rows."""
    readers: list[Callable[[], pa.Table]] = [
        *(file.read_table for file in tally.totals),
        *(partial(read_counts, *part) for part in tally.added),
        *(partial(_negated_counts, part) for part in tally.removed),
        *tally.others,
    ]
    tasks = max(task_count(context, len(readers)), min(tally.distinct // _TASK_WORDS, MOST_TASKS))

    def top(table: pa.Table) -> pa.Table:
        return table.take(pc.sort_indices(table, BY_FALLING_COUNT)[: settings.max_size])

    def select(bucket: int, tables: Iterable[pa.Table]) -> Iterator[WordCounts]:
        for totals in tables:
            totals = totals.filter(pc.greater(totals["count"], 0))
            frequent = totals.filter(pc.greater_equal(totals["count"], settings.min_count))
            files = (staging / uuid4().hex / f"part-{bucket:06}.parquet",) if staging else ()
            if files:
                files[0].write_table(totals)
            highest = pc.max(totals["count"]).as_py() or 0
            yield WordCounts(top(frequent), len(totals), len(frequent), highest, files)

    def merge(left: WordCounts, right: WordCounts) -> WordCounts:
        return WordCounts(
            top(pa.concat_tables([left.commonest, right.commonest])),
            left.distinct + right.distinct,
            left.frequent + right.frequent,
            max(left.highest_count, right.highest_count),
            left.totals + right.totals,
        )

    # Round-robin, so that the large files of totals go to different tasks.
    by_task = [readers[task::tasks] for task in range(tasks)]
    counts = context.parallelize(by_task, tasks).flatMap(lambda share: (read() for read in share))
    buckets = sum_by_key(counts, "token", tasks).mapPartitionsWithIndex(select)
    return buckets.treeAggregate(WordCounts(_NO_WORDS, 0, 0, 0), merge, merge, 3)


def _negated_counts(part: Place) -> pa.Table:
    tokens, *counts = read_counts(*part).columns
    return pa.table([tokens, *map(pc.negate, counts)], schema=_NO_WORDS.schema)
