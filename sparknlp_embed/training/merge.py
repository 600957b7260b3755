"""Merging what several workers have learned in a round.

Each row has an owner. Workers send the changes of the rows that they touched to the owners, who
agree on one change a row and send that to all. Untouched rows cost nothing, and since one worker
decides each row, all end with the same bits even on different processors.
"""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from sparknlp_embed.training.agreement import Changes, agree, change_type
from sparknlp_embed.training.batches import StepBlock
from sparknlp_embed.training.communicator import Communicator
from sparknlp_embed.training.model import Model
from sparknlp_embed.training.objectives import Tensor
from sparknlp_embed.training.optimizer import Table

_MESSAGE_BYTES = 1 << 25  # Gloo counts in 32 bits, and a message should stay small anyway
_CALL_NUMBERS = 1 << 19  # that are worked on at a time, to stay in the processor's cache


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


class MergingCommunicator(Communicator):
    def __init__(self, transport: Transport):
        self.rank, self._transport, self.traffic = transport.rank, transport, Traffic()
        agree(np.frombuffer(b"", change_type(1)))  # loads the kernel for read-only messages

    def start(self, model: Model) -> None:
        self._model, self._replicas = model, [_Replica(table) for table in model.tables]

    def trained(self, block: StepBlock) -> None:
        touched = self._model.touched([array[: block.steps] for array in block.batches])
        for replica, arrays in zip(self._replicas, touched, strict=True):
            for rows in arrays:
                replica.touched[rows] = True

    def gather(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._transport.allgather(values[None])

    def usage(self) -> dict[str, float]:
        return {f"merge_{name}": value for name, value in asdict(self.traffic).items()}

    def merge(self) -> None:
        start, workers = time.perf_counter(), self._model.plan.workers
        for replica in self._replicas:
            size = _MESSAGE_BYTES // replica.change_type.itemsize
            for first in range(0, len(replica.touched), size):
                rows = first + np.flatnonzero(replica.touched[first : first + size])
                owners = (rows % workers).astype(np.uint16)
                sent = replica.changes(rows[np.argsort(owners, kind="stable")])
                received = self._transport.alltoall(sent, np.bincount(owners, minlength=workers))
                agreed = self._transport.allgather(agree(received))
                replica.apply(agreed)
                self.traffic.bytes += sent.nbytes + agreed.nbytes
            replica.touched[:] = False
        self.traffic.merges += 1
        self.traffic.seconds += time.perf_counter() - start


class _Replica:
    """A worker's table, and beside it on the device the table as it was after the last merge."""

    def __init__(self, table: Table):
        self._local = Table(*(variable.value for variable in table))
        self._common = Table(*(tf.Variable(variable + 0) for variable in self._local))
        words, width = table.vectors.shape
        self.touched, self.change_type = np.zeros(words, bool), change_type(width)
        self._size = max(1, _CALL_NUMBERS // width)

    def changes(self, rows: NDArray[np.int64]) -> Changes:
        changes = np.zeros(len(rows), self.change_type)
        changes["row"] = rows
        for part, rows in self._parts(changes):
            pairs = zip(self._local, self._common, strict=True)
            vectors, squares = (new.sparse_read(rows) - old.sparse_read(rows) for new, old in pairs)
            part["vector"] = np.asarray(tf.cast(vectors, tf.bfloat16)).view(np.uint16)
            part["squares"] = np.asarray(squares)
        return changes

    def apply(self, changes: Changes) -> None:
        """Add `changes` to the common table, and set the worker's own rows to the result."""
        for part, rows in self._parts(changes):
            vectors = tf.cast(tf.bitcast(tf.constant(part["vector"]), tf.bfloat16), tf.float32)
            deltas = vectors, part["squares"]
            for local, common, change in zip(self._local, self._common, deltas, strict=True):
                new = tf.IndexedSlices(common.sparse_read(rows) + change, rows)
                common.scatter_update(new)
                local.scatter_update(new)

    def _parts(self, changes: Changes) -> Iterator[tuple[Changes, Tensor]]:
        for start in range(0, len(changes), self._size):
            part = changes[start : start + self._size]
            # A GPU's kernels count a table's numbers in the type of the index.
            yield part, tf.constant(part["row"].astype(np.int64))
