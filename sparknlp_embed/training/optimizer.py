"""AdaGrad with one number a row, applied only to the rows that a batch touches."""

from typing import NamedTuple

from keras import ops

from sparknlp_embed.training.objectives import Tensor

INITIAL_SQUARES = 0.1


class Table(NamedTuple):
    vectors: Tensor  # (words, dimensions)
    squares: Tensor  # (words,): each row's sum of mean squared gradients so far


def apply_gradients(table: Table, rows: Tensor, gradients: Tensor, rate: Tensor) -> Table:
    """Descend along `gradients`, one for each of `rows`. A row that repeats gets them all."""
    rows = ops.reshape(rows, (-1, 1))
    gradients = ops.reshape(gradients, (-1, table.vectors.shape[1]))
    new_squares = ops.mean(gradients * gradients, axis=1)
    squares = ops.scatter_update(table.squares, rows, new_squares, reduction="add")
    steps = gradients * (-rate * ops.rsqrt(ops.take(squares, rows, axis=0)))
    return Table(ops.scatter_update(table.vectors, rows, steps, reduction="add"), squares)
