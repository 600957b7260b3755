"""Looking up word vectors and their neighbours."""

import difflib
import os
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.store.layout import Store, read_tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import MATRIX, read_model, read_words
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.files.writers import word2vec_text
from sparknlp_embed.vectors.neighbours import inverse_lengths, nearest, unit_rows

_WRITERS = {"word2vec": word2vec_text}
_SPELLING_CANDIDATES = 50_000


class Vectors:
    """Word vectors, commonest word first. Queries pass through the model's own tokenizer."""

    def __init__(self, words: Sequence[str], matrix: NDArray[np.float32], tokenizer: Tokenizer):
        self.words = words
        self.matrix = matrix  # (words, dimensions)
        self.tokenizer = tokenizer
        self._rows = {word: row for row, word in enumerate(words)}

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> "Vectors":
        """The current vectors of a store, or those of `STORE@VERSION`."""
        store, version = Store.open(source)
        number = store.version(version).version
        return cls(*read_model(store, number), read_tokenizer(store.version_folder(number)))

    @classmethod
    def commonest(cls, folder: Location, tokenizer: Tokenizer, words: int) -> "Vectors":
        """The first `words` of the model in `folder`. The others are not read."""
        return cls(
            read_words(folder)[:words].to_pylist(), (folder / MATRIX).read_array(words), tokenizer
        )

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return self._find(word) is not None

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        return np.array(self.matrix[self._row(word)])

    def most_similar(self, word: str, top: int = 10) -> list[tuple[str, float]]:
        """The `top` other words nearest to `word`, each with its cosine similarity."""
        if top < 1:
            raise InputError(f"top must be at least 1, but got {top}.")
        row = self._row(word)
        if not self.matrix[row].any():
            raise InputError(f'"{word}" was in no pair of words, so it has no neighbours.')
        rows, scores = self.nearest(self.matrix[[row]], np.array([[row]]), min(top, len(self) - 1))
        return [(self.words[other], float(s)) for other, s in zip(rows[0], scores[0], strict=True)]

    def rows(self, words: Sequence[str], exact: bool = False) -> NDArray[np.int64]:
        """Each word's row of `matrix`, or -1. Unless `exact`, the tokenizer may respell it."""
        find = self._rows.get if exact else cache(self._find)
        return np.array([-1 if (row := find(word)) is None else row for word in words], np.int64)

    def unit(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """The vectors of `rows`, scaled to length 1."""
        return unit_rows(self.matrix[rows])

    def nearest(
        self, queries: NDArray[np.float32], excluded: NDArray[np.int64], top: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """For each query vector the `top` nearest rows but its `excluded`, and their cosines."""
        return nearest(self.matrix, self._scales, unit_rows(queries), excluded, top)

    def export(self, path: str | os.PathLike[str], file_format: str = "word2vec") -> None:
        """Write the vectors, commonest word first; compressed if `path` ends in `.gz`."""
        if file_format not in _WRITERS:
            raise InputError(f'there is no format "{file_format}". Use {", ".join(_WRITERS)}.')
        target = Location.parse(path)
        try:
            target.write_blocks(_WRITERS[file_format](self.words, self.matrix))
        except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"cannot write {target}: {os.strerror(error.errno or 0)}.") from None

    @cached_property
    def _scales(self) -> NDArray[np.float32]:
        return inverse_lengths(self.matrix)

    def _find(self, word: str) -> int | None:
        if word in self._rows:
            return self._rows[word]
        tokens = self.tokenizer.tokenize(word)
        return self._rows.get(tokens[0]) if len(tokens) == 1 else None

    def _row(self, word: str) -> int:
        row = self._find(word)
        if row is not None:
            return row
        tokens = self.tokenizer.tokenize(word)
        if len(tokens) != 1:
            raise UnknownWordError(f'"{word}" is not one word: the tokenizer makes {tokens} of it.')
        near = difflib.get_close_matches(tokens[0], self.words[:_SPELLING_CANDIDATES], cutoff=0.75)
        hint = f" Near spellings: {', '.join(near)}." if near else ""
        raise UnknownWordError(
            f'"{word}" is not among the {len(self):,} words with a vector.{hint}'
        )
