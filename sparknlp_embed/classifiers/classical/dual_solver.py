"""Support vector machines and logistic regression, by dual coordinate descent.

The method is LIBLINEAR's (Hsieh et al. 2008). LIBLINEAR reads all rows once for each class, whereas
this reads a row once and updates the weights of all classes with vector instructions.
"""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.compiling import compiled
from sparknlp_embed.vectors.neighbours import Matrix

Ints = NDArray[np.integer]
Numbers = NDArray[np.float32]
Truth = NDArray[np.bool_]


class Loss(IntEnum):
    SQUARED_HINGE = 0  # an SVM for each label against the rest
    SIGMOID = 1  # logistic regression for each label against the rest
    SOFTMAX = 2  # logistic regression for all labels together


# A fit has converged when no row's gradient is larger.
TOLERANCES = {Loss.SQUARED_HINGE: 0.1, Loss.SIGMOID: 0.02, Loss.SOFTMAX: 0.02}
_JOINT_PASSES, _MOST_PASSES = 25, 1000  # for all labels at once, and then for each alone
_SOFTMAX_PASSES = 200
_LANES = 8  # of a vector instruction. Repeating labels to fill them is faster than a remainder


def fit_weights(features: csr_matrix, truth: Truth, loss: Loss, cost: float, seed: int) -> Matrix:
    """For each column of `truth`, (rows, labels), a column: its weights, and its intercept."""
    (count, labels), generator = truth.shape, np.random.default_rng(seed)
    cells = features.indptr, features.indices, features.data.astype(np.float32, copy=False)

    def solve(lanes: Ints | tuple[int], weights: Matrix, duals: Matrix, passes: int) -> bool:
        rows, slack = np.arange(count), np.zeros(count, np.float32)
        for _ in range(passes):
            generator.shuffle(rows)
            worst = _descend(cells, truth, lanes, rows, int(loss), cost, weights, duals, slack)
            if worst > TOLERANCES[loss]:
                rows = rows[slack[rows] < worst]  # the others sit out until these have converged
            elif len(rows) < count:
                rows = np.arange(count)
            else:
                return True
        return False

    lanes = np.resize(np.arange(labels), math.ceil(labels / _LANES) * _LANES if labels > 1 else 1)
    weights = np.zeros((features.shape[1] + 1, len(lanes)), np.float32)
    # For logistic regression these are probabilities, which start at the truth.
    duals = np.ascontiguousarray(truth[:, lanes] & (loss != Loss.SQUARED_HINGE), np.float32)
    if loss == Loss.SOFTMAX:
        solve(lanes, weights, duals, _SOFTMAX_PASSES)
    elif labels == 1 or not solve(lanes, weights, duals, _JOINT_PASSES):
        # A slow SVM has few rows that still matter, but several SVMs have many between them.
        # A tuple's length is known when compiling, which spares a lone one the loops over labels.
        for label in range(labels):
            alone = weights[:, [label]].copy(), duals[:, [label]].copy()
            solve((label,), *alone, _MOST_PASSES)
            weights[:, [label]] = alone[0]
    return weights[:, :labels]


@compiled
def _descend(
    cells: tuple[Ints, Ints, Numbers],
    truth: Truth,
    lanes: Ints | tuple[int],
    rows: Ints,
    loss: int,
    cost: float,
    weights: Matrix,
    duals: Matrix,
    slack: Numbers,
) -> float:
    """One step for each of `rows`, in place, and the largest gradient among them.

    A row's `slack` becomes how far it is beyond the margin of every SVM, or else 0.
    """
    starts, columns, values = cells
    width, intercept, worst = len(lanes), len(weights) - 1, 0.0
    labels = min(width, truth.shape[1])  # the other lanes stay at 0
    scores, steps = np.empty(width, np.float32), np.zeros(width, np.float32)
    for row in rows:
        first, end = np.uint64(starts[row]), np.uint64(starts[row + 1])
        squares = np.float32(1)  # the intercept is the weight of a feature that is always 1
        for lane in range(width):
            scores[lane] = weights[intercept, lane]
        for cell in range(first, end):
            column, value = np.uint64(columns[cell]), values[cell]
            squares += value * value
            for lane in range(width):
                scores[lane] += value * weights[column, lane]
        own = scores[:labels], duals[row], steps, squares, np.float32(cost)
        if loss == Loss.SQUARED_HINGE:
            gradient = _hinge_steps(truth[row, lanes[0] :], *own)
        else:
            gradient = _sigmoid_steps(*own) if loss == Loss.SIGMOID else _softmax_steps(*own)
        slack[row], worst = max(-gradient, 0), max(worst, gradient)
        if gradient > 0:
            for lane in range(width):
                weights[intercept, lane] += steps[lane]
            for cell in range(first, end):
                column, value = np.uint64(columns[cell]), values[cell]
                for lane in range(width):
                    weights[column, lane] += value * steps[lane]
    return worst


@compiled
def _hinge_steps(
    truth: Truth,
    scores: Numbers,
    duals: Numbers,
    steps: Numbers,
    squares: np.float32,
    cost: np.float32,
) -> float:
    """Move a row's `duals`, and fill in the weights' `steps`.

    Returns the largest gradient; or, if the row is beyond every margin, less its least distance.
    """
    zero, one = np.float32(0), np.float32(1)
    ridge, worst = np.float32(0.5) / cost, np.float32(-np.inf)
    rate = one / (squares + ridge)
    for lane in range(len(scores)):
        sign, dual = one if truth[lane] else -one, duals[lane]
        gradient = sign * scores[lane] - one + ridge * dual
        duals[lane] = max(dual - gradient * rate, zero)
        steps[lane] = sign * (duals[lane] - dual)
        scores[lane] = abs(gradient) if dual > 0 else -gradient
    for lane in range(len(scores)):
        worst = max(worst, scores[lane])
    return float(worst)


@compiled
def _sigmoid_steps(
    scores: Numbers, duals: Numbers, steps: Numbers, squares: np.float32, cost: np.float32
) -> float:
    """Each dual moves toward the model's probability, by a Newton step that cannot overshoot."""
    worst = 0.0
    for lane in range(len(scores)):
        probability, dual = 1 / (1 + math.exp(min(-scores[lane], 80))), duals[lane]
        steepest = min(max(0.5, min(probability, dual)), max(probability, dual))
        move = (probability - dual) / (1 + cost * squares * steepest * (1 - steepest))
        duals[lane], steps[lane] = dual + move, -cost * move
        worst = max(worst, abs(probability - dual))
    return worst


@compiled
def _softmax_steps(
    scores: Numbers, duals: Numbers, steps: Numbers, squares: np.float32, cost: np.float32
) -> float:
    """As `_sigmoid_steps`. The curvature is the largest at the two ends of the way and halfway."""
    highest, total = scores.max(), np.float32(0)
    for lane in range(len(scores)):
        scores[lane] = np.exp(max(scores[lane] - highest, np.float32(-30)))
        total += scores[lane]
    length = mean = dual_mean = square = dual_square = np.float32(1e-30)
    for lane in range(len(scores)):
        probability, dual = scores[lane] / total, duals[lane]
        scores[lane] = gap = probability - dual
        length += gap * gap
        mean, square = mean + probability * gap, square + probability * gap * gap
        dual_mean, dual_square = dual_mean + dual * gap, dual_square + dual * gap * gap
    halfway = (square + dual_square) / 2 - (mean + dual_mean) ** 2 / 4
    curvature = max(float(square - mean**2), float(dual_square - dual_mean**2), float(halfway), 0)
    share = np.float32(1 / (1 + cost * squares * curvature / length))
    for lane in range(len(scores)):
        duals[lane] += share * scores[lane]
        steps[lane] = -cost * share * scores[lane]
    return math.sqrt(length / 2)
