"""A loss that any vectors can be given, whatever method made them and however they are turned.

It is the chance that a word is no nearer, by cosine, to its neighbour in a text than to a negative
sample: 0.5 for random vectors, and for any vectors on words in random order.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.store.holdout import HELD_OUT_ONE_IN, Dictionary
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import PartRecord
from sparknlp_embed.store.parts import read_tokens, stretches_of
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.vectors.vectors import Vectors

CHANCE = 0.5

_PAIRS = 25_000
_TOKENS, _MOST_PARTS = 5_000_000, 64  # the most that is read, however large the corpus
_FEWEST_PAIRS = 100
_FAR = (7, 8, 9)  # words further on, and so beyond the usual window
_NOTHING = np.zeros((2 + len(_FAR), 0), np.int64)


@dataclass(frozen=True)
class Sample:
    """Pairs of neighbours in stored text, in its order, as rows of `vectors`."""

    vectors: Vectors
    rows: NDArray[np.int64]  # words; neighbours; and then words further on in the document, or -1

    @classmethod
    def draw(
        cls, vectors: Vectors, root: Location, parts: Sequence[PartRecord], held_out: bool
    ) -> Sample:
        """Sample the held-out passages of some of `parts`, or else their training passages."""
        generator = np.random.default_rng(0)
        picked = [parts[n] for n in generator.permutation(len(parts))[:_MOST_PARTS]]
        tokens = np.cumsum([0, *(sum(part.row_group_tokens) for part in picked)])
        parts = picked[: np.searchsorted(tokens, _TOKENS)]
        parts.sort(key=lambda part: part.name)
        stride = max(1, tokens[len(parts)] // (HELD_OUT_ONE_IN if held_out else 1) // _PAIRS)
        index = WordIndex(pa.chunked_array([vectors.words], pa.string()))
        found = [_neighbours(root, part.name, index, held_out, stride) for part in parts]
        # A sentence that is repeated says no more than it did once.
        rows = np.hstack([_NOTHING, *found])
        return cls(vectors, rows[:, np.sort(np.unique(rows, axis=1, return_index=True)[1])])

    def losses(self, versions: Sequence[Vectors]) -> NDArray[np.float64] | None:
        """(versions, pairs), for the pairs that all know; None if those are too few."""
        columns = self.rows[:2, np.random.default_rng(0).permutation(self.rows.shape[1])]
        distinct, places = np.unique(columns, return_inverse=True)
        spelled = [self.vectors.words[row] for row in distinct]
        rows = np.stack([vectors.rows(spelled, exact=True)[places] for vectors in versions])
        rows = rows[:, :, rows.min(axis=(0, 1)) >= 0]
        if rows.shape[2] < _FEWEST_PAIRS:
            return None
        return np.stack(list(map(pair_losses, versions, rows, strict=True)))


def standard_error(values: NDArray[np.float64]) -> float:
    return float(values.std() / np.sqrt(len(values)))


def _neighbours(
    root: Location, part: str, words: WordIndex, held_out: bool, stride: int
) -> NDArray[np.int64]:
    dictionary = Dictionary.read(root, part, words)
    ids, documents = read_tokens(root, part, stretches_of(root, part)[0])
    if not len(ids):
        return _NOTHING
    chosen = np.flatnonzero(dictionary.held_out(ids, documents) == held_out)[::stride]
    rows = following_words(dictionary.rows.take(ids), documents, chosen)
    return rows[:, is_pair(rows)]


def following_words(
    words: NDArray[np.int32], documents: NDArray[np.int32], chosen: NDArray[np.int64]
) -> NDArray[np.int64]:
    """As `Sample.rows`, for the `chosen` positions among `words`. Unknown ones are -1."""

    def after(distance: int) -> NDArray[np.int32]:
        places = np.minimum(chosen + distance, len(words) - 1)
        within = (documents[places] == documents[chosen]) & (places == chosen + distance)
        return np.where(within, words[places], -1)

    rows = np.array([after(distance) for distance in (0, 1, *_FAR)], np.int64)
    rows[2:][rows[2:] == rows[0]] = -1
    return rows


def is_pair(rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which columns of `following_words` have two known words that differ."""
    return (rows[:2].min(axis=0) >= 0) & (rows[0] != rows[1])


def pair_losses(vectors: Vectors, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each pair's loss. Negatives are any further rows, or else other pairs' neighbours."""
    words, neighbours, *far = map(vectors.unit, rows)
    negatives = far or [np.roll(neighbours, shift + 1, axis=0) for shift in range(len(_FAR))]
    positive, *others = (np.einsum("pd,pd->p", words, other) for other in [neighbours, *negatives])
    return np.mean((1 + np.sign(np.array(others) - positive)) / 2, axis=0, dtype=np.float64)
