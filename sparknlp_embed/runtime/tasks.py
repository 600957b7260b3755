"""Running a function on many items: in Spark's tasks, or for a small job in threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from sparknlp_embed.machine import usable_cores
from sparknlp_embed.runtime.shuffle import task_count

if TYPE_CHECKING:
    from pyspark import RDD, SparkContext


@dataclass(frozen=True)
class Tasks:
    """Without a `context`, the work is done in this process."""

    context: SparkContext | None

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Each item's result, in order."""
        if self.context:
            return self.spread(items).map(work).collect()
        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(work, items))

    def reduce[Item, Result](
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        add: Callable[[Result, Result], Result],
    ) -> Result:
        """The sum of all results. The driver gets only a few partial sums."""
        if self.context:
            return self.spread(items).map(work).treeReduce(add, 3)
        return reduce(add, self.map(work, items))

    def sum_by_key[Shared, Key, Item, Result](
        self,
        work: Callable[[Shared, Key, Item], Result],
        shared: Shared,
        items: Sequence[tuple[Key, Item]],
        add: Callable[[Result, Result], Result],
    ) -> dict[Key, Result]:
        """The sum of each key's results, with a task for every item. `shared` may be large."""
        keys = [key for key, _ in items]
        if not self.context:
            sums: dict[Key, Result] = {}
            results = self.map(lambda pair: work(shared, *pair), items)
            for key, result in zip(keys, results, strict=True):
                sums[key] = add(sums[key], result) if key in sums else result
            return sums
        sent = self.context.broadcast(shared)
        pairs = self.context.parallelize(items, len(items))
        made = pairs.map(lambda pair: (pair[0], work(sent.value, *pair)))
        try:
            return dict((made.reduceByKey(add) if len(set(keys)) < len(keys) else made).collect())
        finally:
            sent.destroy()

    def spread[Item](self, items: Sequence[Item]) -> RDD[Item]:
        assert self.context
        return self.context.parallelize(items, task_count(self.context, len(items)))
