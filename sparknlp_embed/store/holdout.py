"""The holdout: what training leaves out, so that the gate can measure how well it is predicted.

Of text, it is one passage in 200: a document, or 256 tokens of a longer one. Its hash comes from
its words alone, so it stays on its side whatever file it is in, and so does every copy of it.

Of sessions, it is the last item of some. They are chosen by their row and length, since holding
out every copy of a common session would hide its pair for good. Even a small corpus holds them out,
or a warm start would know their answers once it has grown.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import part_file, read_dictionary, tokens_of
from sparknlp_embed.text.repeats import numbers_among
from sparknlp_embed.text.word_index import WordIndex, string_hashes

HELD_OUT_ONE_IN = 200
FEWEST_TOKENS = 500_000  # a smaller corpus needs all its text, and would hold out too little

_MIXER = np.uint64(0x9E3779B97F4A7C15)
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


def read_sessions(
    root: Location, part: str, row_groups: list[int]
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64]]:
    """As `read_tokens`, and then the positions of the held-out items.

    A session's chance grows with its length, so that at most one pair of neighbours in 200 is lost.
    """
    file = part_file(root, "documents", part)
    table = file.read_table(["row", "piece", "token_ids"], row_groups)
    lengths = pc.list_value_length(table["token_ids"]).to_numpy().astype(np.int64)
    hashes = (table["row"].to_numpy() << 16 | lengths).astype(np.uint64)
    for _ in range(3):
        hashes = (hashes ^ hashes >> 29) * _MIXER
    is_chosen = hashes / 2.0**64 < (lengths - 1) / HELD_OUT_ONE_IN
    return *tokens_of(table), lengths.cumsum()[is_chosen] - 1
