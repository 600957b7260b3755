"""Streaming staged rows as batches, in bounded memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.classifiers.neural.plan import NetworkPlan
from sparknlp_embed.classifiers.neural.sequences import Ids, lengths_of, padded
from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import made_ahead
from sparknlp_embed.training.plan import Units

_BUFFER_UNITS = 128
_NARROWEST = 16
_SORTED_BATCHES = 32  # whose rows are sorted by length together, so that little is padding


class PaddedBatch(NamedTuple):
    ids: Ids  # (rows, width)
    truth: NDArray[np.float32]  # (rows, labels)
    weights: NDArray[np.float32]  # the rows that each stands for; 0 if it only fills the batch


def batches(units: Units, plan: NetworkPlan, rank: int, epoch: int | None) -> Iterator[PaddedBatch]:
    """One worker's batches for `epoch`. None is for validation, which drops no words."""
    order = np.random.default_rng([plan.seed, epoch or 0]).permutation(len(units))
    generator = np.random.default_rng([plan.seed, epoch or 0, rank])
    # Of a few units, all workers read all, so that each has rows of every kind.
    few = len(units) < 8 * plan.workers
    share = order if few else order[rank :: plan.workers]

    def read(buffer: NDArray[np.int64]) -> pa.Table:
        files = [Location(units.files[file]) for file in units.file_of[buffer]]
        groups = zip(files, units.row_groups[buffer].tolist(), strict=True)
        return pa.concat_tables(file.read_table(None, [group]) for file, group in groups)

    for table in made_ahead(read, np.array_split(share, -(-len(share) // _BUFFER_UNITS)), 1):
        sequences, labels = table["ids"].combine_chunks(), table["labels"].combine_chunks()
        weights = table["weight"].to_numpy()
        rows = np.arange(rank, len(table), plan.workers) if few else np.arange(len(table))
        rows = generator.permutation(rows)
        lengths, size = lengths_of(sequences), plan.batch_size
        if plan.model != "flatten":
            pools = np.arange(len(rows)) // (size * _SORTED_BATCHES)
            rows = rows[np.lexsort([lengths[rows], pools])]
        for start in generator.permutation(range(0, len(rows), size)):
            chosen = rows[start : start + size]
            is_real, chosen = np.arange(size) < len(chosen), np.resize(chosen, size)
            ids = padded(sequences.take(chosen), _width(plan, int(lengths[chosen].max())))
            if epoch is not None and plan.word_dropout:
                draws = generator.random((size, ids.shape[1] - 1), np.float32)
                ids[:, 1:] *= draws >= plan.word_dropout
            own, truth = labels.take(chosen), np.zeros((size, plan.classes), np.float32)
            truth[np.repeat(np.arange(size), lengths_of(own)), own.values] = 1
            yield PaddedBatch(ids, truth, weights[chosen] * is_real)


def _width(plan: NetworkPlan, longest: int) -> int:
    if plan.model == "bilstm":
        return max(longest, 1)
    if plan.model == "flatten":
        return plan.length
    # A power of two, because XLA compiles once for each width.
    return min(max(_NARROWEST, 1 << (longest - 1).bit_length()), plan.length)
