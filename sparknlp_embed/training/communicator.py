"""What a worker needs of the other workers. `runtime/transport.py` gives it through Horovod."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray


class Communicator(Protocol):
    rank: int

    def alltoall(self, rows: NDArray[Any], counts: NDArray[np.int64]) -> NDArray[Any]:
        """Send the next `counts[n]` rows to worker n, and return all received, by rank."""

    def allgather(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Every worker's rows, by rank."""


class Alone:
    """The communicator of the only worker."""

    rank = 0

    def alltoall(self, rows: NDArray[Any], counts: NDArray[np.int64]) -> NDArray[Any]:
        return rows

    def allgather(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows
