"""The Spark job that sums the parts' counts and picks the vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.config.settings import VocabularySettings
from sparknlp_embed.corpus.shuffle import sum_by_key, task_count
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_counts
from sparknlp_embed.store.schemas import BY_FALLING_COUNT

if TYPE_CHECKING:
    from pyspark import SparkContext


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


def count_vocabulary(
    context: "SparkContext", parts: Sequence[tuple[Location, str]], settings: VocabularySettings
) -> WordCounts:
    """Count the words of `parts`. No more than a few times `max_size` rows reach the driver."""
    tasks = task_count(context, len(parts))

    def top(table: pa.Table) -> pa.Table:
        return table.take(pc.sort_indices(table, BY_FALLING_COUNT)[: settings.max_size])

    def select(totals: pa.Table) -> WordCounts:
        frequent = totals.filter(pc.greater_equal(totals["count"], settings.min_count))
        highest = pc.max(totals["count"]).as_py() or 0
        return WordCounts(top(frequent), len(totals), len(frequent), highest)

    def merge(left: WordCounts, right: WordCounts) -> WordCounts:
        return WordCounts(
            top(pa.concat_tables([left.commonest, right.commonest])),
            left.distinct + right.distinct,
            left.frequent + right.frequent,
            max(left.highest_count, right.highest_count),
        )

    counts = context.parallelize(parts, tasks).map(lambda part: read_counts(*part))
    nothing = WordCounts(_NO_WORDS, 0, 0, 0)
    return sum_by_key(counts, "token", tasks).map(select).treeAggregate(nothing, merge, merge, 3)
