"""The holdout: one passage in 200, chosen by its hash, on which the gate measures the loss.

A passage is a document, or 256 tokens of a longer one. Its hash comes from its words alone, so it
stays on its side whatever file it is in, and so does every copy of it.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_dictionary
from sparknlp_embed.text.repeats import numbers_among
from sparknlp_embed.text.word_index import WordIndex, string_hashes

HELD_OUT_ONE_IN = 200
FEWEST_TOKENS = 500_000  # a smaller corpus needs all its text, and would hold out too little

_PASSAGE_TOKENS = 256  # divides the length of a document's piece, so row groups agree on the cuts


@dataclass(frozen=True)
class Dictionary:
    """What a part's ids stand for."""

    rows: NDArray[np.int32]  # in a list of words, or -1
    hashes: NDArray[np.uint32]
    is_number: NDArray[np.bool_]

    @classmethod
    def read(cls, root: Location, part: str, words: WordIndex) -> Dictionary:
        tokens = pa.chunked_array([read_dictionary(root, part)])
        hashes = string_hashes(tokens)
        return cls(
            words.positions(tokens, hashes), (hashes >> 32).astype(np.uint32), numbers_among(tokens)
        )

    def held_out(self, ids: NDArray[np.int32], documents: NDArray[np.int32]) -> NDArray[np.bool_]:
        """Which of a row group's tokens are in held-out passages."""
        starts = np.flatnonzero(np.append(True, documents[1:] != documents[:-1]))
        counts = -(-np.diff(starts, append=len(ids)) // _PASSAGE_TOKENS)
        numbers = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        starts = np.repeat(starts, counts) + numbers * _PASSAGE_TOKENS
        sums = np.add.reduceat(self.hashes.take(ids), starts, dtype=np.uint32)
        return np.repeat(sums < 2**32 // HELD_OUT_ONE_IN, np.diff(starts, append=len(ids)))
