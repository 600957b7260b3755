"""Moving arrays between workers, through Horovod."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf
from horovod.common.exceptions import HorovodInternalError
from numpy.typing import NDArray

from sparknlp_embed.errors import PeerLostError
from sparknlp_embed.runtime.status import Reporter


class HorovodTransport:
    """Gloo moves bytes in host memory, so it serves CPU and GPU workers alike."""

    def __init__(self, reporter: Reporter):
        self._reporter = reporter
        with reporter.waiting():
            hvd.init()
        self.rank: int = hvd.rank()

    def alltoall(self, rows: NDArray[Any], counts: NDArray[np.int64]) -> NDArray[Any]:
        splits = counts.astype(np.int32)
        return self._exchange(rows, lambda sent: hvd.alltoall(sent, splits, name="changes")[0])

    def allgather(self, rows: NDArray[Any]) -> NDArray[Any]:
        return self._exchange(rows, lambda sent: hvd.allgather(sent, name="agreed"))

    def allreduce(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """The sum of all workers' `values`, the same bits for each."""
        with self._collective():
            return np.asarray(hvd.allreduce(tf.constant(values), op=hvd.Sum, name="weights"))

    def _exchange(self, rows: NDArray[Any], send: Callable[[tf.Tensor], tf.Tensor]) -> NDArray[Any]:
        row_bytes = rows.itemsize * int(np.prod(rows.shape[1:]))
        with self._collective():
            received = send(tf.constant(rows.view(np.uint8).reshape(len(rows), row_bytes)))
        return np.asarray(received).view(rows.dtype).reshape(-1, *rows.shape[1:])

    @contextmanager
    def _collective(self) -> Iterator[None]:
        try:
            with tf.device("CPU"), self._reporter.waiting():
                yield
        except (tf.errors.OpError, HorovodInternalError) as error:
            raise PeerLostError(f"worker {self.rank} lost the others: {error}") from None
