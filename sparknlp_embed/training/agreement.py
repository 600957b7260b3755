"""The rule that turns several workers' changes to a row into one.

Averaging the changes learns too slowly and summing them overshoots. With `S` their sum and `Q` the
sum of their squared lengths, this rule takes `S * min(1, Q / |S|^2)`: the mean where workers agree,
and the sum where they are independent. AdaGrad's numbers are summed.
"""

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.compiling import compiled

Changes = NDArray[np.void]


def change_type(width: int) -> np.dtype[np.void]:
    """A row's change as it travels. `vector` is the bits of bfloat16, for half the traffic."""
    fields = [("row", np.int32), ("squares", np.float32), ("vector", np.uint16, (width,))]
    return np.dtype(fields, align=True)


def agree(changes: Changes) -> Changes:
    """One change for each distinct row of `changes`, in order of row."""
    order = np.argsort(changes["row"], kind="stable")
    starts = np.flatnonzero(np.diff(changes["row"][order], prepend=-1))
    agreed = np.zeros(len(starts), changes.dtype)
    agreed["row"] = changes["row"][order[starts]]
    agreed["squares"] = np.add.reduceat(changes["squares"][order], starts)
    _agree_vectors(_halves(changes), order, np.append(starts, len(order)), _halves(agreed))
    return agreed


def _halves(changes: Changes) -> NDArray[np.uint16]:
    """Contiguous rows vectorize, and the `vector` field alone would not be. It starts at 4."""
    return changes.view(np.uint16).reshape(len(changes), changes.itemsize // 2)


@compiled
def _agree_vectors(
    changes: NDArray[np.uint16],
    order: NDArray[np.int64],
    starts: NDArray[np.int64],
    agreed: NDArray[np.uint16],
) -> None:
    width = changes.shape[1] - 4
    total, bits = np.empty(width, np.float32), np.empty(width, np.uint32)
    numbers = bits.view(np.float32)
    for row in range(len(agreed)):
        total[:] = 0
        squared_lengths = squared_total = np.float32(0)
        for index in order[starts[row] : starts[row + 1]]:
            for place in range(width):
                bits[place] = np.uint32(changes[index, 4 + place]) << 16
            for place in range(width):
                total[place] += numbers[place]
                squared_lengths += numbers[place] * numbers[place]
        for place in range(width):
            squared_total += total[place] * total[place]
        scale = (
            squared_lengths / squared_total if squared_total > squared_lengths else np.float32(1)
        )
        for place in range(width):
            numbers[place] = total[place] * scale
        for place in range(width):
            agreed[row, 4 + place] = (bits[place] + np.uint32(0x8000)) >> 16  # to the nearest
