"""AdaGrad with one number a row, applied only to the rows that a batch touches."""

from typing import NamedTuple

from keras import ops

from sparknlp_embed.training.objectives import Tensor

INITIAL_SQUARES = 0.1
_ROWS_A_CAPPED_ROW = 16


class Table(NamedTuple):
    vectors: Tensor  # (words, dimensions), commonest word first
    squares: Tensor  # (words,): each row's sum of mean squared gradients so far


def apply_gradients(
    table: Table, rows: Tensor, gradients: Tensor, rate: Tensor, cap: float | None = None
) -> Table:
    """Descend along `gradients`, one for each of `rows`. A row that repeats gets them all."""
    rows = ops.reshape(rows, (-1, 1))
    gradients = ops.reshape(gradients, (-1, table.vectors.shape[1]))
    new_squares = ops.mean(gradients * gradients, axis=1)
    squares = ops.scatter_update(table.squares, rows, new_squares, reduction="add")
    steps = gradients * (-rate * ops.rsqrt(ops.take(squares, rows, axis=0)))
    if cap:
        steps *= _shares_within(cap, rows, steps, table.vectors.shape[0])
    return Table(ops.scatter_update(table.vectors, rows, steps, reduction="add"), squares)


def _shares_within(cap: float, rows: Tensor, steps: Tensor, words: int) -> Tensor:
    """How much of each step to take, so that a row's summed step has a root mean square of `cap`.

    A frequent word occurs hundreds of times in a large batch, and uncapped it overshoots. Only the
    commonest words can, so only their steps are summed: the cost follows the batch.
    """
    common = min(words, max(1024, rows.shape[0] // _ROWS_A_CAPPED_ROW))
    # All other rows share one more, whose share is then set to 1.
    places = ops.minimum(rows, common)
    sums = ops.segment_sum(steps, ops.where(rows < common, rows, -1)[:, 0], common + 1)
    sizes = ops.sqrt(ops.mean(sums * sums, axis=1))
    return ops.take(cap / ops.maximum(sizes, cap), places, axis=0)
