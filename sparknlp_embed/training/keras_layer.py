"""Saving vectors as a Keras model of one `Embedding` layer."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.runtime.process import Child


def keras_file(matrix: NDArray[np.float32], masks_zero: bool) -> Iterator[bytes]:
    """The content of a `.keras` file. A child makes it, to keep TensorFlow's chatter out."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "embedding.keras"
        child = Child("saving the Keras layer", {"CUDA_VISIBLE_DEVICES": ""}, verbose=False)
        with closing(child):
            child.run(partial(_save, matrix, masks_zero, path))
        with path.open("rb") as file:
            yield from iter(partial(file.read, 1 << 24), b"")


def _save(matrix: NDArray[np.float32], masks_zero: bool, path: Path) -> None:
    import keras

    layer = keras.layers.Embedding(
        *matrix.shape, mask_zero=masks_zero, trainable=False, name="embedding"
    )
    model = keras.Sequential([keras.Input((None,), dtype="int32"), layer])
    layer.set_weights([matrix])
    model.save(path)
