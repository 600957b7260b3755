"""Support vector machines with the squared hinge loss, by dual coordinate descent.

The method is LIBLINEAR's (Hsieh et al. 2008). LIBLINEAR reads all rows once for each class, whereas
this reads a row once and updates the SVMs of all classes with vector instructions.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.compiling import compiled
from sparknlp_embed.vectors.neighbours import Matrix

Ints = NDArray[np.integer]

_TOLERANCE = 0.1  # an SVM has converged when no row's gradient is larger
_JOINT_PASSES, _MOST_PASSES = 25, 1000  # for all SVMs at once, and then for each alone
_LANES = 8  # of a vector instruction. Repeating SVMs to fill them is faster than a remainder


def fit_machines(
    features: csr_matrix, classes: Ints, group: Ints, cost: float, seed: int
) -> Matrix:
    """For each class of `group` against all others, a column: its weights, and its intercept."""
    count, generator = len(classes), np.random.default_rng(seed)
    cells = features.indptr, features.indices, features.data.astype(np.float32)

    def solve(targets: Ints | tuple[int], weights: Matrix, duals: Matrix, passes: int) -> bool:
        rows, slack = np.arange(count), np.zeros(count, np.float32)
        for _ in range(passes):
            generator.shuffle(rows)
            worst = _descend(cells, classes, targets, rows, 0.5 / cost, weights, duals, slack)
            if worst > _TOLERANCE:
                rows = rows[slack[rows] < worst]  # the others sit out until these have converged
            elif len(rows) < count:
                rows = np.arange(count)
            else:
                return True
        return False

    joint = group if len(group) == 1 else np.resize(group, math.ceil(len(group) / _LANES) * _LANES)
    weights = np.zeros((features.shape[1] + 1, len(joint)), np.float32)
    duals = np.zeros((count, len(joint)), np.float32)
    if len(joint) > 1 and solve(joint, weights, duals, _JOINT_PASSES):
        return weights[:, : len(group)]
    # A slow SVM has few rows that still matter, but several SVMs have many between them.
    # A tuple's length is known when compiling, which spares a lone one the loops over classes.
    for svm, target in enumerate(group):
        alone = weights[:, [svm]].copy(), duals[:, [svm]].copy()
        solve((target,), *alone, _MOST_PASSES)
        weights[:, [svm]] = alone[0]
    return weights[:, : len(group)]


@compiled
def _descend(
    cells: tuple[Ints, Ints, NDArray[np.float32]],
    classes: Ints,
    group: Ints | tuple[int],
    rows: Ints,
    ridge: float,
    weights: Matrix,
    duals: Matrix,
    slack: NDArray[np.float32],
) -> float:
    """One step for each of `rows`, in place, and the largest gradient among them.

    A row's `slack` becomes how far it is beyond the margin of every SVM, or else 0.
    """
    starts, columns, values = cells
    width, intercept, worst = len(group), len(weights) - 1, 0.0
    scores, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    for row in rows:
        first, end = np.uint64(starts[row]), np.uint64(starts[row + 1])
        squares = np.float32(1)  # the intercept is the weight of a feature that is always 1
        for svm in range(width):
            scores[svm] = weights[intercept, svm]
        for cell in range(first, end):
            column, value = np.uint64(columns[cell]), values[cell]
            squares += value * value
            for svm in range(width):
                scores[svm] += value * weights[column, svm]
        least = np.inf
        for svm in range(width):
            sign, dual = 1 if classes[row] == group[svm] else -1, duals[row, svm]
            gradient = sign * scores[svm] - 1 + ridge * dual
            duals[row, svm] = max(dual - gradient / (squares + ridge), 0)
            steps[svm] = sign * (duals[row, svm] - dual)
            weights[intercept, svm] += steps[svm]
            if dual > 0 or gradient < 0:
                least, worst = 0, max(worst, abs(gradient))
            else:
                least = min(least, gradient)
        slack[row] = least
        if least == 0:
            for cell in range(first, end):
                column, value = np.uint64(columns[cell]), values[cell]
                for svm in range(width):
                    weights[column, svm] += value * steps[svm]
    return worst
