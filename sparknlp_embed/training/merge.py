"""Merging what the replicas have learned in a round into the model, which all then start from.

A worker first sums the changes of its own replicas, in memory. Each row has an owner among the
workers, who gets those sums, agrees on one change and sends that to all. Untouched rows are
not sent, and since one worker decides each row, all end with the same bits even on different
processors.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from sparknlp_embed.training import agreement
from sparknlp_embed.training.agreement import Changes, Floats
from sparknlp_embed.training.communicator import Communicator
from sparknlp_embed.training.model import Model
from sparknlp_embed.training.replica import Replica
from sparknlp_embed.training.xla import as_arrays, variables_of

_MESSAGE_BYTES = 1 << 25  # Gloo counts in 32 bits, and a message should stay small anyway
_PIECE_BYTES = 1 << 20  # of changes that a thread works on at a time


class Merger:
    def __init__(
        self, model: Model, replicas: Sequence[Replica], communicator: Communicator, pool: Executor
    ):
        self._plan, self._tables = model.plan, variables_of(model)
        self._replicas, self._communicator, self._pool = replicas, communicator, pool
        # `merge_bytes` are what this worker sent to owners, and got back from them.
        self.usage = {"merge_merges": 0, "merge_bytes": 0, "merge_seconds": 0.0}
        self._starts = [self._start_round(number) for number in range(len(self._tables))]

    def merge(self) -> None:
        start = time.perf_counter()
        # An input row is scored against output rows, and the reverse. GloVe has one table.
        commonest = min(agreement.AXIS_WORDS, self._plan.words)
        axes = [
            agreement.common_axis(np.asarray(t.vectors[:commonest])) for t in self._tables[::-1]
        ]
        for number, axis in enumerate(axes):
            self._merge_table(number, axis)
            self._starts[number] = self._start_round(number)
        self.usage["merge_merges"] += 1
        self.usage["merge_seconds"] += time.perf_counter() - start

    def _start_round(self, number: int) -> Floats:
        """Give the replicas AdaGrad's numbers for a table, and return them."""
        plan, squares = self._plan, self._tables[number].squares.numpy()
        start = agreement.starting_squares(squares, plan.words, plan.all_replicas)
        for replica in self._replicas:
            replica.tables[number].squares.assign(start.copy())
            replica.touched[number][:] = False
        return start

    def _merge_table(self, number: int, axis: Floats) -> None:
        touched = tuple(replica.touched[number] for replica in self._replicas)
        tables = [replica.tables[number] for replica in self._replicas]
        with (
            as_arrays(self._tables[number]) as (vectors, squares),
            as_arrays([table.vectors for table in tables]) as copies,
            as_arrays([table.squares for table in tables]) as own_squares,
        ):
            summed = partial(
                agreement.summed_changes,
                start=(vectors, self._starts[number]),
                vectors=copies,
                squares=own_squares,
                touched=touched,
                axis=axis,
            )
            agree = partial(agreement.agree, squares=squares, axis=axis)
            apply = partial(
                agreement.apply_changes, vectors=vectors, squares=squares, copies=copies
            )
            row_bytes = agreement.change_type(len(axis)).itemsize
            size = max(_PIECE_BYTES // row_bytes, 1)
            for rows in _touched_rows(touched, _MESSAGE_BYTES // row_bytes):
                if self._plan.workers == 1:
                    list(self._pool.map(lambda own: apply(agree(summed(own))), _pieces(rows, size)))
                else:
                    sums = self._pool.map(summed, _pieces(self._by_owner(rows), size))
                    agreed = self._exchange(np.concatenate([*sums]), agree)
                    list(self._pool.map(apply, _pieces(agreed, size)))

    def _by_owner(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort((rows % self._plan.workers).astype(np.uint16), kind="stable")]

    def _exchange(self, sent: Changes, agree: Callable[[Changes], Changes]) -> Changes:
        """The agreed changes of all workers, given this one's in the order of their owners."""
        counts = np.bincount(sent["row"] % self._plan.workers, minlength=self._plan.workers)
        agreed = self._communicator.allgather(agree(self._communicator.alltoall(sent, counts)))
        self.usage["merge_bytes"] += sent.nbytes + agreed.nbytes
        return agreed


def _touched_rows(touched: Sequence[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """For each range of `size` rows, those that any of this worker's replicas has touched."""
    for first in range(0, len(touched[0]), size):
        yield first + np.flatnonzero(np.any([own[first : first + size] for own in touched], axis=0))


def _pieces(array: np.ndarray, size: int) -> list[np.ndarray]:
    """At least one, even if it is empty."""
    return np.split(array, range(size, len(array), size))
