"""Vectors from spelling: a word's is the mean of its character n-grams' rows, as in fastText."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import SUBWORDS
from sparknlp_embed.vectors.character_ngrams import LONGEST, SHORTEST, Ngrams, ngrams_of
from sparknlp_embed.vectors.neighbours import Matrix

_BLOCK_WORDS = 1 << 12
_MANY_NGRAMS, _MOST_WIDENED = 50_000, 1 << 25


@dataclass(frozen=True)
class Subwords:
    """A model's n-gram table."""

    table: NDArray[np.floating[Any]]  # (buckets, dimensions); an n-gram's row is hash % buckets
    trained: NDArray[np.uint32]  # the sorted hashes of the n-grams that trained words have
    shortest: int = SHORTEST
    longest: int = LONGEST
    least_share: float = 0  # of a word's n-grams that must be trained; one is needed in any case

    @classmethod
    def read(cls, model: Location) -> Subwords | None:
        """Those in a model's folder, if it has any."""
        folder = model / SUBWORDS
        if not (folder / "table.npy").exists():
            return None
        table, trained = ((folder / f"{name}.npy").map_array() for name in ("table", "ngrams"))
        return cls(table, trained, **json.loads((folder / "settings.json").read_bytes()))

    def write(self, model: Location) -> None:
        folder, names = model / SUBWORDS, ("shortest", "longest", "least_share")
        (folder / "table.npy").write_array(self.table)
        (folder / "ngrams.npy").write_array(self.trained)
        (folder / "settings.json").write_text(json.dumps({n: getattr(self, n) for n in names}))

    def vectors(self, words: Sequence[str]) -> Matrix:
        """A row for each word. It is zero if too few of the word's n-grams were trained.

        The others' buckets hold only what other n-grams have left in them, which is noise.
        """
        vectors = np.zeros((len(words), self.table.shape[1]), np.float32)
        for start in range(0, len(words) if len(self.trained) else 0, _BLOCK_WORDS):
            block = slice(start, start + _BLOCK_WORDS)
            hashes, offsets = ngrams = self.ngrams(words[block])
            found = self.trained.take(np.searchsorted(self.trained, hashes), mode="clip") == hashes
            known, counts = np.diff(np.append(0, np.cumsum(found))[offsets]), np.diff(offsets)
            shares = (known >= np.maximum(self.least_share * counts, 1)) / np.maximum(counts, 1)
            vectors[block] = self.sums(ngrams) * shares[:, None]
        return vectors

    def ngrams(self, words: Sequence[str]) -> Ngrams:
        return ngrams_of(words, self.shortest, self.longest)

    def sums(self, ngrams: Ngrams) -> Matrix:
        """For each word, the sum of its n-grams' rows."""
        from scipy.sparse import csr_matrix

        columns: NDArray[np.integer] = ngrams.hashes % len(self.table)
        if len(columns) >= _MANY_NGRAMS and self.table.size <= _MOST_WIDENED:
            table = self._widened
        else:
            rows, columns = np.unique(columns, return_inverse=True)
            table = self.table[rows].astype(np.float32, copy=False)
        shape = len(ngrams.offsets) - 1, len(table)
        counts = csr_matrix((np.ones(len(columns), np.float32), columns, ngrams.offsets), shape)
        return counts @ table

    @cached_property
    def _widened(self) -> Matrix:
        """The table has 16 bits a number, and converting those again and again is slow."""
        return np.asarray(self.table, np.float32)


def distinct(hashes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """As `np.unique`, which takes many times as long for these."""
    ordered = np.sort(hashes)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))
