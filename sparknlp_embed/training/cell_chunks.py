"""Stored co-occurrences as chunks of cells that share a row, so that it is gathered only once."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.training.plan import Plan

Arrays = list[NDArray[Any]]

WEIGHT_POWER = 0.75
# Most cells weigh little. One below this is trained at this weight, and so much less often.
LEAST_WEIGHT = 0.12


class CellChunks:
    def __init__(self, plan: Plan, vocabulary: pa.Table):
        self.plan = plan
        ids = vocabulary["id"].to_numpy()
        self.rows = np.full(ids.max() + 2, -1, np.int32)  # of the vocabulary; -1 at both ends
        self.rows[ids] = np.arange(len(ids))

    def read(self, unit: int, generator: np.random.Generator) -> Arrays:
        """A unit's sampled chunks: rows, columns, the logarithms to fit, and their weights."""
        plan, units, length = self.plan, self.plan.units, self.plan.chunk_length
        file = plan.source / units.files[units.file_of[unit]]
        table = file.read_table(row_groups=[int(units.row_groups[unit])])
        row_ids, column_ids, values = (column.to_numpy() for column in table.columns)
        values = values.astype(np.float32)
        weights = np.minimum(values / np.float32(plan.x_max), 1) ** np.float32(WEIGHT_POWER)
        least = min(LEAST_WEIGHT, weights.max())  # so that a unit is never sampled away
        kept = np.flatnonzero(generator.random(len(values), np.float32) * least < weights)
        row_ids = row_ids.take(kept)
        starts = np.flatnonzero(np.diff(row_ids, prepend=-1))
        rows = self.rows.take(row_ids[starts], mode="clip")
        columns = self.rows.take(column_ids.take(kept), mode="clip")
        # XLA would silently clamp a bad id, so a damaged file has to be caught here.
        if len(values) != units.tokens[unit] or (rows < 0).any() or (columns < 0).any():
            raise EmbedError(f"{file} is damaged.")
        sizes = np.diff(starts, append=len(kept))
        chunks = -(-sizes // length)
        padded_starts = (chunks.cumsum() - chunks) * length
        places = np.arange(len(kept)) + np.repeat(padded_starts - starts, sizes)
        arrays = [np.repeat(rows, chunks)[:, None]]
        for cells in columns, np.log(values.take(kept)), weights.take(kept).clip(least):
            arrays.append(np.zeros((chunks.sum(), length), cells.dtype))  # padding has no weight
            arrays[-1].ravel()[places] = cells
        return arrays

    def batches(self, units: list[Arrays], generator: np.random.Generator) -> Arrays:
        """The same arrays as (steps, chunks, length), with the chunks shuffled."""
        count, chunks = sum(len(unit[0]) for unit in units), self.plan.batch_chunks
        padding = [np.zeros((-count % chunks, array.shape[1]), array.dtype) for array in units[0]]
        order = generator.permutation(count + len(padding[0])).reshape(-1, chunks)
        return [np.concatenate(a).take(order, axis=0) for a in zip(*units, padding, strict=True)]
