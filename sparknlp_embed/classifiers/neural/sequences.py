"""Texts as the ids that a network reads, and those ids as batches."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.config.features import SequenceSettings
from sparknlp_embed.text.hashing import FIRST_ID, UNKNOWN_ID
from sparknlp_embed.text.padding import fit_length
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.word_index import WordIndex

Ids = NDArray[np.int32]


def encode(tokens: Tokenized, words: WordIndex, length: int) -> pa.ListArray:
    """The ids of each text's last `length` words."""
    positions = words.positions(pa.chunked_array([tokens.words]))
    ids = np.where(positions < 0, UNKNOWN_ID, positions + FIRST_ID).astype(np.int32)
    ends = np.repeat(tokens.offsets[1:], tokens.lengths)
    kept = tokens.ids[ends - np.arange(len(ends)) <= length]
    offsets = np.append(0, np.minimum(tokens.lengths, length).cumsum())
    return pa.ListArray.from_arrays(offsets, ids.take(kept))


def lengths_of(sequences: pa.ListArray) -> NDArray[np.int64]:
    return np.diff(sequences.offsets.to_numpy())


def padded(sequences: pa.ListArray, width: int) -> Ids:
    """(texts, width). An empty text is one unknown word, since a mean of none would be 0 / 0."""
    offsets = sequences.offsets.to_numpy().astype(np.int64)
    lists = fit_length(sequences.values.to_numpy(), offsets, SequenceSettings(length=width))
    ids = np.array(lists.values).reshape(len(sequences), width)
    ids[:, 0] = np.maximum(ids[:, 0], UNKNOWN_ID)
    return ids
