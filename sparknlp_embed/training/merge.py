"""Merging what several workers have learned in a round.

Each row has an owner. Workers send the changes of the rows that they touched to the owners, who
agree on one change a row and send that to all. Untouched rows cost nothing, and since one worker
decides each row, all end with the same bits even on different processors.
"""

import time
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from sparknlp_embed.training.agreement import Changes, agree, change_type
from sparknlp_embed.training.batches import Block
from sparknlp_embed.training.model import Model
from sparknlp_embed.training.objectives import Tensor
from sparknlp_embed.training.optimizer import Table
from sparknlp_embed.training.team import Team

_MESSAGE_BYTES = 1 << 25  # Gloo counts in 32 bits, and a message should stay small anyway
_CALL_NUMBERS = 1 << 20  # in one compiled call, whose shapes must not vary


class Transport(Protocol):
    rank: int

    def alltoall(self, rows: NDArray[Any], counts: NDArray[np.int64]) -> NDArray[Any]:
        """Send the next `counts[n]` rows to worker n, and return all received, by rank."""

    def allgather(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Every worker's rows, by rank."""


@dataclass
class Traffic:
    merges: int = 0
    bytes: int = 0  # that this worker sent to owners, and got back from them
    seconds: float = 0


class MergingTeam(Team):
    def __init__(self, transport: Transport):
        self.rank, self._transport, self.traffic = transport.rank, transport, Traffic()
        agree(np.zeros(0, change_type(1)))  # loads the kernel while the other workers start too

    def start(self, model: Model) -> None:
        self._model, self._replicas = model, [_Replica(table) for table in model.tables]

    def trained(self, block: Block) -> None:
        touched = self._model.touched([array[: block.steps] for array in block.batches])
        for replica, arrays in zip(self._replicas, touched, strict=True):
            for rows in arrays:
                replica.touched[rows] = True

    def gather(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._transport.allgather(values[None])

    def merge(self) -> None:
        start, workers = time.perf_counter(), self._model.plan.workers
        for replica in self._replicas:
            size = _MESSAGE_BYTES // replica.change_type.itemsize
            for first in range(0, len(replica.touched), size):
                rows = first + np.flatnonzero(replica.touched[first : first + size])
                owners = (rows % workers).astype(np.uint16)
                own = replica.changes(rows[np.argsort(owners, kind="stable")])
                received = self._transport.alltoall(own, np.bincount(owners, minlength=workers))
                agreed = self._transport.allgather(agree(received))
                replica.apply(agreed)
                self.traffic.bytes += own.nbytes + agreed.nbytes
            replica.touched[:] = False
        self.traffic.merges += 1
        self.traffic.seconds += time.perf_counter() - start


class _Replica:
    """A worker's table, and beside it on the device the table as it was after the last merge."""

    def __init__(self, table: Table):
        self._own = Table(*(variable.value for variable in table))
        self._common = Table(*(tf.Variable(variable + 0) for variable in self._own))
        words, width = table.vectors.shape
        self.touched, self.change_type = np.zeros(words, bool), change_type(width)
        self._size = min(words, max(1, _CALL_NUMBERS // width))
        self._subtract = tf.function(self._differences, jit_compile=True, autograph=False)
        self._add = tf.function(self._add_to_common, jit_compile=True, autograph=False)

    def changes(self, rows: NDArray[np.int64]) -> Changes:
        changes = np.zeros(len(rows), self.change_type)
        changes["row"] = rows
        for start in range(0, len(rows), self._size):
            part = changes[start : start + self._size]
            vectors, squares = self._subtract(self._padded(part["row"]))
            part["vector"] = np.asarray(vectors)[: len(part)]
            part["squares"] = np.asarray(squares)[: len(part)]
        return changes

    def apply(self, changes: Changes) -> None:
        for start in range(0, len(changes), self._size):
            part = changes[start : start + self._size]
            self._add(*(self._padded(part[name]) for name in ("row", "vector", "squares")))

    def _padded(self, array: NDArray[Any]) -> NDArray[Any]:
        """Padding is row 0 and no change."""
        padded = np.zeros((self._size, *array.shape[1:]), array.dtype)
        padded[: len(array)] = array
        return padded

    def _differences(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        pairs = zip(self._own, self._common, strict=True)
        vectors, squares = (tf.gather(own, rows) - tf.gather(common, rows) for own, common in pairs)
        return tf.bitcast(tf.cast(vectors, tf.bfloat16), tf.uint16), squares

    def _add_to_common(self, rows: Tensor, vectors: Tensor, squares: Tensor) -> None:
        changes = tf.cast(tf.bitcast(vectors, tf.bfloat16), tf.float32), squares
        for own, common, change in zip(self._own, self._common, changes, strict=True):
            common.scatter_nd_add(rows[:, None], change)
            own.scatter_nd_update(rows[:, None], tf.gather(common, rows))
