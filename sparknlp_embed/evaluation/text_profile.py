"""Measuring stored text against trained vectors: what is known, what repeats, and what fits.

Each part is measured alone, so tasks can do it. The figures are sums, and add up across parts.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.evaluation.loss import CHANCE, following_words, is_pair, pair_losses
from sparknlp_embed.store.holdout import Dictionary
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_dictionary, read_files, read_tokens, stretches_of
from sparknlp_embed.store.version_records import Repeated
from sparknlp_embed.text.repeats import Repeats, find_repeats
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.vectors.loading import load_for_the_gate
from sparknlp_embed.vectors.vectors import Vectors

SHOWN_PASSAGES = 5

_PAIRS_A_PART, _PAIRS_A_PIECE = 12_000, 300  # that are sampled; the second for a small file
_PIECES, _LEAST_PIECE = 6, 2000  # of one file in one part; and the fewest tokens in one
_SHOWN_WORDS = 30
_NO_CUTS = np.zeros(0, np.int64)

Sums = NDArray[np.float64]  # the fields of `Profile`, in the last axis


@dataclass(frozen=True)
class Sampled:
    """The sums of a figure over a sample of word pairs, such as a gain on chance."""

    pairs: float
    total: float
    squares: float

    @property
    def mean(self) -> float:
        return self.total / max(self.pairs, 1)

    @property
    def error(self) -> float:
        """The standard error of the mean."""
        pairs = max(self.pairs, 1)
        return float(np.sqrt(max(self.squares / pairs - self.mean**2, 0) / pairs))


@dataclass(frozen=True)
class Profile:
    """The figures of some text."""

    tokens: float
    surplus: float  # tokens in the copies of passages that training leaves out
    known: float  # of the other tokens, those that have a vector
    any_rival: Sampled  # the gain on chance, against other words of the same text
    far_rival: Sampled  # and against the words further on, which tests word order
    sameness: Sampled  # how often a known word is the same as another that is drawn at random

    @classmethod
    def of(cls, pieces: Sums) -> Profile:
        tokens, surplus, known, *gains = pieces.reshape(-1, 12).sum(axis=0).tolist()
        return cls(tokens, surplus, known, *(Sampled(*gains[n : n + 3]) for n in (0, 3, 6)))


@dataclass(frozen=True)
class Measured:
    """A part's figures: for each file, a row of sums for each piece of it, in the text's order."""

    pieces: dict[str, Sums]
    repeated: list[Repeated]  # the passages with the most surplus tokens


@dataclass(frozen=True)
class Profiler:
    """Measures parts by the commonest words of the model in `folder`, if there is one."""

    folder: Location | None
    bounds_repeats: bool

    @cached_property
    def _model(self) -> tuple[Vectors, WordIndex]:
        if self.folder is None:
            vectors = Vectors([" "], np.zeros((1, 1), np.float32), Tokenizer())  # no token is that
        else:
            vectors = Vectors(*load_for_the_gate(self.folder))
        return vectors, WordIndex(pa.chunked_array([vectors.words], pa.string()))

    def measure(self, root: Location, part: str, cuts: Mapping[str, NDArray[np.int64]]) -> Measured:
        """A piece also begins after each of a file's `cuts`, counted in its tokens in this part."""
        pieces: dict[str, Sums] = {}
        repeated = []
        for stretch in stretches_of(root, part):
            done = {name: int(sums[:, 0].sum()) for name, sums in pieces.items()}
            later = {name: own - done.get(name, 0) for name, own in cuts.items()}
            measured = self._measure(root, part, stretch, later)
            for name, sums in measured.pieces.items():
                pieces[name] = np.vstack([pieces.get(name, sums[:0]), sums])
            repeated += measured.repeated
        return Measured(pieces, repeated)

    def _measure(
        self, root: Location, part: str, stretch: list[int], cuts: Mapping[str, NDArray[np.int64]]
    ) -> Measured:
        vectors, index = self._model
        dictionary = Dictionary.read(root, part, index)
        ids, documents = read_tokens(root, part, stretch)
        if not len(ids):
            return Measured({}, [])
        repeats = find_repeats(ids, documents, dictionary.is_number)
        surplus = repeats.surplus & self.bounds_repeats
        words = np.where(surplus, -1, dictionary.rows.take(ids))
        names, counts = zip(*read_files(root, part, stretch), strict=True)
        bounds = [0, *np.searchsorted(documents, np.cumsum(counts), "right").tolist()]
        pieces = {
            name: _pieces(start, end, cuts.get(name, _NO_CUTS))
            for name, (start, end) in zip(names, pairwise(bounds), strict=True)
            if start < end
        }
        starts = np.concatenate(list(pieces.values()))
        lengths = np.diff(starts, append=len(ids))
        totals = (np.add.reduceat(flags, starts, dtype=np.int64) for flags in (surplus, words >= 0))
        sums = np.column_stack([lengths, *totals, *_gains(vectors, words, documents, starts)])
        ends = np.cumsum([len(piece) for piece in pieces.values()])[:-1]

        repeated = [
            Repeated(text=text, copies=copies, file=names[bisect_right(bounds, start) - 1])
            for start, text, copies in _most_repeated(repeats, ids, read_dictionary(root, part))
        ]
        return Measured(dict(zip(pieces, np.split(sums, ends), strict=True)), repeated)


def _most_repeated(
    repeats: Repeats, ids: NDArray[np.int32], words: pa.Array
) -> Iterator[tuple[int, str, int]]:
    """The start, text and copies of the passages of several words that have the most tokens."""
    passages = [passage for passage in repeats.passages.tolist() if passage[1] - passage[0] > 1]
    for start, end, copies in nlargest(SHOWN_PASSAGES, passages, lambda p: (p[1] - p[0]) * p[2]):
        shown = words.take(ids[start:end][:_SHOWN_WORDS]).to_pylist()
        yield start, " ".join(word[:40] for word in shown), copies


def _pieces(start: int, end: int, cuts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each piece of a file's tokens begins."""
    count = min(max((end - start) // _LEAST_PIECE, 1), _PIECES)
    starts = np.linspace(start, end, count, endpoint=False, dtype=np.int64)
    return np.union1d(starts, start + cuts[(cuts > 0) & (cuts < end - start)])


def _gains(
    vectors: Vectors,
    words: NDArray[np.int32],
    documents: NDArray[np.int32],
    starts: NDArray[np.int64],
) -> list[Sums]:
    """The columns of a `Profile`'s samples, with a row for each piece."""
    lengths = np.diff(starts, append=len(words))
    sampled = np.minimum(lengths, max(_PAIRS_A_PART // len(starts), _PAIRS_A_PIECE))
    pieces = np.repeat(np.arange(len(starts)), sampled)
    numbers = np.arange(len(pieces)) - (np.cumsum(sampled) - sampled)[pieces]
    rows = following_words(
        words, documents, starts[pieces] + numbers * lengths[pieces] // sampled[pieces]
    )
    # In random order within each piece, so that the next pair's words are any of that piece.
    order = np.lexsort([np.random.default_rng(0).random(len(pieces)), pieces])
    rows, columns = rows[:, order], []
    usable = is_pair(rows)
    for chosen, height in (usable, 2), (usable & (rows.min(axis=0) >= 0), len(rows)):
        gains = CHANCE - pair_losses(vectors, rows[:height, chosen])
        columns += [np.bincount(pieces[chosen], gains**power, len(starts)) for power in range(3)]
    drawn, owners = rows[0, rows[0] >= 0], pieces[rows[0] >= 0]
    is_same = drawn == np.roll(drawn, 1)
    return columns + [np.bincount(owners, is_same**power, len(starts)) for power in range(3)]
