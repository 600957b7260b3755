"""Setting a model's weights from an earlier one's, instead of from random numbers."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.store.versions import STATE, read_words
from sparknlp_embed.training.job_spec import WarmStart
from sparknlp_embed.training.model import Model
from sparknlp_embed.training.optimizer import INITIAL_SQUARES
from sparknlp_embed.vectors.alignment import shared_rows

_UNTRAINED = np.float32(INITIAL_SQUARES)


def start_from(warm_start: WarmStart, model: Model, words: pa.ChunkedArray) -> Callable[[], None]:
    """Copy the rows of the words that `warm_start` has; new words keep their random start.

    Call the result after training: it takes the inertia out of AdaGrad's sums again.
    """
    rows, earlier_rows = shared_rows(words, read_words(warm_start.folder))
    sums: dict[str, tuple[NDArray[np.float32], NDArray[np.float32]]] = {}
    for name, values in model.state():
        values[rows] = (warm_start.folder / STATE / f"{name}.npy").read_array()[earlier_rows]
        if name.endswith("_squares"):
            kept = _scaled(values, warm_start.kept_squares)
            values = _scaled(values, warm_start.inertia)
            sums[name] = kept, values
        model.write(name, values)

    def remove_inertia() -> None:
        for name, (kept, started) in sums.items():
            model.write(name, kept + (model.read(name) - started))

    return remove_inertia


def _scaled(squares: NDArray[np.float32], factor: float) -> NDArray[np.float32]:
    """Scale what training added to `squares`. The initial value stays only for untrained words."""
    least = np.minimum(squares, np.nextafter(_UNTRAINED, np.float32(1)))
    return np.maximum(_UNTRAINED + (squares - _UNTRAINED) * np.float32(factor), least)
