"""Everything that a worker needs to know, with the defaults worked out from the corpus."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.store.location import Location

if TYPE_CHECKING:
    from sparknlp_embed.config.settings import TrainingSettings

_LEARNING_RATES = {"skipgram": 0.4, "cbow": 0.7}  # at 100 dimensions

_LOWEST_THRESHOLD = 10  # in a tiny corpus, every word is above the share that is subsampled

_BATCH_TOKENS = 4096
_FEWEST_STEPS_AN_EPOCH = 100  # a small corpus gets smaller batches
# All gradients of a row in one batch are taken at the same point, so too many overshoot.
_MOST_REPEATS = 24
_BLOCK_STEPS = 64
_MERGES_AN_EPOCH = 18

_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 50
_LARGE_CORPUS = 15_000_000  # tokens from which the fewest epochs are enough


@dataclass(frozen=True)
class Unit:
    """A piece of work: one row group of one part of the documents."""

    part: str
    row_group: int
    tokens: int


@dataclass(frozen=True)
class Plan:
    store: Location
    vocabulary: Location
    units: Sequence[Unit]
    method: str
    dimensions: int
    window: int
    negatives: int
    sample: float
    epochs: int
    learning_rate: float
    seed: int
    workers: int
    chunk_length: int  # tokens that are scored against each other in one matrix product
    chunk_negatives: int  # negatives that those tokens share
    batch_chunks: int  # chunks in one step
    block_steps: int  # steps in one compiled call; workers merge after each

    @property
    def tokens(self) -> int:
        return sum(unit.tokens for unit in self.units)


def make_plan(
    settings: "TrainingSettings",
    store: Location,
    vocabulary: Location,
    units: Sequence[Unit],
    counts: NDArray[np.int64],
) -> Plan:
    kept = counts * keep_probabilities(counts, settings.sample).astype(np.float64)
    worker_tokens = kept.sum() / settings.workers
    # Pairs that span two chunks are left out, so a chunk is several windows long.
    length = 16 * math.ceil(max(32, 4 * settings.window) / 16)
    batch_tokens = min(
        _BATCH_TOKENS,
        worker_tokens / _FEWEST_STEPS_AN_EPOCH,
        _MOST_REPEATS * kept.sum() / kept.max(),
    )
    chunks = max(1, int(batch_tokens / length))
    block_steps = _BLOCK_STEPS
    if settings.workers > 1:
        steps = worker_tokens / (chunks * length)
        block_steps = min(block_steps, math.ceil(steps / _MERGES_AN_EPOCH))
    # AdaGrad moves every number alike, so a longer vector needs a lower rate to move as far.
    default_rate = _LEARNING_RATES[settings.method] * math.sqrt(100 / settings.dimensions)
    return Plan(
        store=store,
        vocabulary=vocabulary,
        units=units,
        method=settings.method,
        dimensions=settings.dimensions,
        window=settings.window,
        negatives=settings.negatives,
        sample=settings.sample,
        epochs=settings.epochs or default_epochs(int(counts.sum())),
        learning_rate=settings.learning_rate or default_rate,
        seed=settings.seed,
        workers=settings.workers,
        chunk_length=length,
        chunk_negatives=max(length, settings.negatives),
        batch_chunks=chunks,
        block_steps=block_steps,
    )


def default_epochs(tokens: int) -> int:
    epochs = math.ceil(_FEWEST_EPOCHS * math.sqrt(_LARGE_CORPUS / tokens))
    return min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS)


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float32]:
    """The chance that an occurrence of each word survives subsampling, by word2vec's formula."""
    if not sample:
        return np.ones(len(counts), np.float32)
    ratio = max(sample * counts.sum(), _LOWEST_THRESHOLD) / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)
