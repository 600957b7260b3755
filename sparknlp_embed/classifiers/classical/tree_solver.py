"""A decision tree on sparse features, split by entropy.

The cells are sorted once. Then one pass over them finds the best split of every node of a level.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import xlogy

from sparknlp_embed.classifiers.classical.model import Tree, goes_right
from sparknlp_embed.compiling import compiled

Ints = NDArray[np.integer]
Numbers = NDArray[np.floating]

_SMALLEST_LEAF = 5
_MOST_SHARES = 50_000_000  # nodes times classes
_LEAST_GAIN = 1e-6


def grow_tree(features: csr_matrix, classes: Ints, labels: int, depth: int) -> Tree:
    """No value may be negative unless every row has one in that column."""
    count, cells = len(classes), features.tocsc()
    leaf = max(min(1 + count // 1000, _SMALLEST_LEAF), 2 * count * labels // _MOST_SHARES)
    columns = np.repeat(np.arange(cells.shape[1]), np.diff(cells.indptr))
    order = np.argsort(columns * (2.0 * np.abs(cells.data).max(initial=0) + 1) - cells.data)
    falling = cells.indptr, cells.indices.take(order), cells.data.take(order)
    x_log_x = xlogy(np.arange(count + 2), np.arange(count + 2))
    nodes, width, first = np.zeros(count, np.int32), 1, 0  # each row's, within the level; or -1
    levels: list[tuple[Any, ...]] = []
    while width:
        rows = np.flatnonzero(nodes >= 0)
        places = nodes[rows].astype(np.int64) * labels + classes[rows]
        totals = np.bincount(places, minlength=width * labels).reshape(width, labels)
        chosen, thresholds = np.full(width, -1), np.zeros(width)
        if len(levels) < depth:
            _find_splits(falling, classes, nodes, totals, x_log_x, leaf, chosen, thresholds)
        lefts, first = 2 * np.cumsum(chosen >= 0) - 2, first + width
        children = (first + lefts[:, None] + [0, 1]) * (chosen >= 0)[:, None]
        levels.append((chosen, thresholds, children, totals))
        rows = rows[chosen[nodes[rows]] >= 0]
        parents, nodes = nodes[rows], np.full(count, -1, np.int32)
        if len(rows):
            sides = goes_right(features, rows, chosen[parents], thresholds[parents])
            nodes[rows] = lefts[parents] + sides
        width = 2 * int((chosen >= 0).sum())
    *arrays, totals = map(np.concatenate, zip(*levels, strict=True))
    shares = totals + totals[0] / count  # one more row, so that a small leaf is less sure
    shares = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
    return Tree(arrays[0], arrays[1], arrays[2], shares)


@compiled
def _find_splits(
    falling: tuple[Ints, Ints, Numbers],
    classes: Ints,
    nodes: Ints,
    totals: Ints,
    x_log_x: Numbers,
    leaf: int,
    chosen: Ints,
    thresholds: Numbers,
) -> None:
    """Fill in each node's feature and threshold. Rows move to the right side, highest first."""
    starts, rows, values = falling
    width, sizes = len(totals), totals.sum(axis=1)
    right, moved = np.zeros(totals.shape, np.int32), np.zeros(width, np.int32)
    change, last = np.zeros(width), np.zeros(width)  # in the sum of x log x; the value last moved
    gains, touched = np.full(width, _LEAST_GAIN), np.empty(width, np.int32)

    def consider(node: int, column: int, next_value: float) -> None:
        others = sizes[node] - moved[node]
        if min(moved[node], others) >= leaf:
            gain = change[node] + x_log_x[sizes[node]] - x_log_x[moved[node]] - x_log_x[others]
            if gain > gains[node]:
                gains[node], chosen[node] = gain, column
                thresholds[node] = (last[node] + next_value) / 2

    for column in range(len(starts) - 1):
        count = 0
        for cell in range(starts[column], starts[column + 1]):
            node = nodes[rows[cell]]
            if node < 0:
                continue
            if not moved[node]:
                touched[count] = node
                count += 1
            elif values[cell] < last[node]:
                consider(node, column, values[cell])
            label = classes[rows[cell]]
            there = right[node, label]
            here = totals[node, label] - there
            change[node] += x_log_x[there + 1] - x_log_x[there] + x_log_x[here - 1] - x_log_x[here]
            right[node, label], last[node] = there + 1, values[cell]
            moved[node] += 1
        for node in touched[:count]:
            if last[node] > 0:
                consider(node, column, 0)
            right[node], moved[node], change[node] = 0, 0, 0
