"""Everything that a worker needs to know."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.store.location import Location


@dataclass(frozen=True)
class Units:
    """The pieces of work: the row groups of the documents' parts, or of the cells' files."""

    files: Sequence[str]
    whole_files: Sequence[Sequence[int]]  # the tokens of all row groups, also those not selected
    file_of: NDArray[np.int64]
    row_groups: NDArray[np.int64]
    tokens: NDArray[np.int64]  # for GloVe, a cell counts as a token

    @classmethod
    def of(cls, row_group_tokens: Mapping[str, Sequence[int]]) -> Units:
        """The units of files, given the tokens in each row group of each file."""
        files = list(row_group_tokens.values())
        units = [(n, *group) for n, file in enumerate(files) for group in enumerate(file)]
        return cls(list(row_group_tokens), files, *np.array(units, np.int64).reshape(-1, 3).T)

    def select(self, chosen: NDArray[np.bool_]) -> Units:
        arrays = self.file_of, self.row_groups, self.tokens
        return Units(self.files, self.whole_files, *(array[chosen] for array in arrays))

    def __len__(self) -> int:
        return len(self.tokens)


@dataclass(frozen=True)
class Objective:
    """The `training` settings that workers take as users gave them."""

    method: str
    softmax: bool
    dimensions: int
    window: int
    negatives: int
    negative_exponent: float
    sample: float
    x_max: float
    seed: int


class StepSettings(NamedTuple):
    """All that a step depends on, apart from its arguments."""

    method: str
    softmax: bool
    window: int
    negatives: int
    segment_length: int
    sessions: bool
    step_cap: float | None

    @classmethod
    def of(cls, plan: Plan) -> StepSettings:
        return cls(*(getattr(plan, name) for name in cls._fields))


@dataclass(frozen=True)
class Plan(Objective):
    """A training, with every default filled in."""

    source: Location  # the store; or for GloVe and SVD, the folder of the cells
    vocabulary: Location
    words: int
    units: Units
    reads_cells: bool
    sessions: bool  # whether the corpus is token lists, whose segments overlap
    hold_out: bool
    bound_repeats: bool
    epochs: int
    learning_rate: float
    warm_up_epochs: float
    step_cap: float | None  # the root mean square that a row's step in one batch may reach
    workers: int
    replicas: int  # copies of the model that each worker trains side by side
    cores: int  # of each worker
    gpu: bool
    chunk_length: int  # tokens that are scored against each other, or cells of one row
    segment_length: int  # of those, the tokens that are consecutive in the text
    batch_chunks: int  # chunks in one step
    block_steps: int  # steps in one compiled call
    buffer_units: int  # units whose chunks are shuffled together
    merge_tokens: int  # that each replica reads in a round, which ends in a merge
    buckets: int = 0  # rows of the n-gram table; 0 for no subwords
    add_outputs: bool = True
    is_pretrained: bool = False  # then known words are published as they are trained

    @cached_property
    def tokens(self) -> int:
        return int(self.units.tokens.sum())

    @property
    def all_replicas(self) -> int:
        """Those of all workers. Each has its own share of the tokens, and its part in a merge."""
        return self.workers * self.replicas
