"""Merging what several workers have learned, through Horovod."""

import zlib
from typing import Any

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.training.agreement import agreed_changes, contribution
from sparknlp_embed.training.batches import Block
from sparknlp_embed.training.model import WordModel
from sparknlp_embed.training.optimizer import Table

_SLICE_NUMBERS = 1 << 22  # Gloo counts elements in 32 bits, and a slice should stay small anyway


class HorovodTeam:
    """Workers train alone from a common state, and then agree on each touched row's change."""

    def __init__(self, model: WordModel):
        hvd.init()
        self.rank: int = hvd.rank()
        self._common = [Table(*(variable.numpy() for variable in table)) for table in model.tables]

    def merge(self, model: WordModel, block: Block | None) -> bool:
        words = negatives = np.zeros(0, np.int32)
        if block:
            words, negatives = block.words[: block.steps], block.negatives[: block.steps]
        input_rows = self._union(words)
        if not len(input_rows):
            return False
        output_rows = self._union(negatives, input_rows)
        touched = zip(model.tables, self._common, (input_rows, output_rows), strict=True)
        for table, common, rows in touched:
            size = _SLICE_NUMBERS // table.vectors.shape[1]
            for start in range(0, len(rows), size):
                _merge_rows(table, common, rows[start : start + size])
        return True

    def end_epoch(self, model: WordModel, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        checksum = 0
        for array in model.state().values():
            checksum = zlib.crc32(array.data, checksum)
        checksums = hvd.allgather(tf.constant([checksum], tf.int64), name="checksum").numpy()
        apart = np.flatnonzero(checksums != checksums[0]).tolist()
        if apart:
            raise EmbedError(
                f"the weights of workers {apart} differ from those of worker 0 after a merge, so "
                "nothing was published."
            )
        return _allreduce(sums, "loss")

    def _union(self, own: NDArray[np.int32], *others: NDArray[np.int32]) -> NDArray[np.int32]:
        """The distinct rows among every worker's `own`, and `others`."""
        words = len(self._common[0].squares)
        everyones = hvd.allgather(tf.constant(_distinct([own], words)), name="rows").numpy()
        return _distinct([everyones, *others], words)


def _distinct(arrays: list[NDArray[np.int32]], words: int) -> NDArray[np.int32]:
    seen = np.zeros(words, bool)
    for rows in arrays:
        seen[rows] = True
    return np.flatnonzero(seen).astype(np.int32)


def _merge_rows(table: Table, common: Table, rows: NDArray[np.int32]) -> None:
    before = [array.take(rows, axis=0) for array in common]
    changes = [
        tf.gather(own.value, rows).numpy() - old for own, old in zip(table, before, strict=True)
    ]
    agreed = agreed_changes(_allreduce(contribution(*changes), "changes"))
    for variable, array, old, change in zip(table, common, before, agreed, strict=True):
        old += change
        array[rows] = old
        variable.value.scatter_nd_update(rows[:, None], old)


def _allreduce(values: NDArray[Any], name: str) -> NDArray[Any]:
    return hvd.allreduce(tf.constant(values), op=hvd.Sum, name=name).numpy()
