"""Integer sequences: truncating and padding them."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.config.features import SequenceSettings


def fit_length(
    ids: NDArray[np.int32], offsets: NDArray[np.int64], settings: SequenceSettings
) -> pa.ListArray:
    """A list for each text, cut or padded with 0 to `settings.length` if that is set."""
    if settings.length is None:
        return pa.ListArray.from_arrays(offsets, ids)
    kept = np.minimum(np.diff(offsets), settings.length)
    sources = offsets[1:] - kept if settings.truncating == "pre" else offsets[:-1]
    bounds = np.arange(len(offsets)) * settings.length
    targets = bounds[1:] - kept if settings.padding == "pre" else bounds[:-1]
    steps = np.arange(kept.sum()) - np.repeat(np.cumsum(kept) - kept, kept)
    padded = np.zeros(bounds[-1], np.int32)
    padded[np.repeat(targets, kept) + steps] = ids[np.repeat(sources, kept) + steps]
    return pa.ListArray.from_arrays(bounds, padded)
