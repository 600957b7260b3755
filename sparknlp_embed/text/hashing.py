"""The hashing trick."""

import mmh3
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

UNKNOWN_ID = 1  # and 0 is padding, as in Keras
FIRST_ID = 2


def hash_ids(terms: pa.Array, buckets: int) -> NDArray[np.int32]:
    """An id for each term, the same in every process: scikit-learn's column, plus `FIRST_ID`."""
    hashes = np.fromiter(map(mmh3.hash, terms.cast(pa.large_binary()).to_pylist()), np.int64)
    return (np.abs(hashes) % buckets + FIRST_ID).astype(np.int32)
