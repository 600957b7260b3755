"""The ways to train word vectors. Each is the `METHOD` of the file that has its name."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from sparknlp_embed.training.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Method:
    """All that the driver and the workers need to know of a method. It imports no Keras."""

    reads_cells: bool  # the `cooccurrence` table, rather than the documents
    model: str | None  # its class in `training.model`; None if it is solved in one go
    worker: str = "sparknlp_embed.training.worker"  # the module whose `work` trains it
    learning_rate: float  # at 100 dimensions
    epochs: Callable[[int], int]  # the default, for this many tokens or cells
    needed_bytes: Callable[[Plan], float]  # a worker's peak, from measurements, and a little high
    adds_outputs: bool = False  # whether a text's words get the sum of their input and output rows
    memory_remedy: str = "Lower vocabulary.max_size or training.dimensions"

    @property
    def is_iterative(self) -> bool:
        """Whether Keras trains it step by step, so that it can go on from earlier vectors."""
        return self.model is not None


def method_named(name: str) -> Method:
    return import_module(f"{__name__}.{name}").METHOD


def default_epochs(tokens: int, fewest: int = 3, most: int = 50, large: int = 15_000_000) -> int:
    """From `large` up, the fewest are enough."""
    return min(max(math.floor(fewest * math.sqrt(large / tokens)), fewest), most)


def model_bytes(plan: Plan, tables: int) -> float:
    """The peak memory of a worker whose Keras model has this many tables of vectors."""
    copies = tables * (plan.replicas + (plan.all_replicas > 1)) * 1.125 + 2  # with spare rows
    scores = plan.words if plan.softmax else plan.chunk_length
    step = plan.batch_chunks * plan.chunk_length * 4 * (3 * scores + 12 * plan.dimensions)
    buffers = (14 if plan.gpu else 3) * plan.buffer_units * (5e6 if plan.reads_cells else 1.2e6)
    tables_and_words = (copies * 4 * plan.dimensions + 400) * plan.words
    return 1.4e9 + tables_and_words + plan.replicas * (step + buffers)
