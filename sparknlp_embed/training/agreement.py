"""The rule that turns several workers' changes to a row into one.

Averaging the changes learns too slowly and summing them overshoots. With `S` their sum and `Q` the
sum of their squared lengths, this rule takes `S * min(1, Q / |S|^2)`: the mean where workers agree,
and the sum where they are independent. It needs only sums, so one allreduce serves.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def contribution(vector_changes: Floats, square_changes: Floats) -> Floats:
    """(rows, dimensions + 2): what one worker adds to the sum."""
    return np.column_stack([vector_changes, _squared_lengths(vector_changes), square_changes])


def agreed_changes(total: Floats) -> tuple[Floats, Floats]:
    """The change to the vectors, and to AdaGrad's numbers, from the sum of all contributions."""
    sums, squared_lengths, square_changes = total[:, :-2], total[:, -2], total[:, -1]
    # NumPy's sums are ordered alike on every processor, so all workers get the same bits.
    scale = np.minimum(1, squared_lengths / np.maximum(_squared_lengths(sums), 1e-30))
    return sums * scale[:, None], square_changes


def _squared_lengths(vectors: Floats) -> Floats:
    return np.square(vectors).sum(axis=1)
