"""What the loop needs of the other workers."""

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.training.batches import StepBlock
from sparknlp_embed.training.model import Model


class Communicator:
    """A worker that is alone. `MergingCommunicator` is one of several."""

    rank = 0

    def start(self, model: Model) -> None:
        """Called before the first round, when all workers hold the same `model`."""

    def trained(self, block: StepBlock) -> None:
        """Note which rows this worker has changed."""

    def gather(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Every worker's `values`, a row each."""
        return values[None]

    def usage(self) -> dict[str, float]:
        """The merges so far, and their bytes and seconds, for the worker's status."""
        return {}

    def merge(self) -> None:
        """Share what the round taught, after which all hold the same model again."""
