"""Looking up word vectors and their neighbours."""

import difflib
import os
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.store.layout import Store, read_tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import read_model
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.word2vec import word2vec_text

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
        scores = self.matrix @ self.matrix[row] / (self._lengths * self._lengths[row])
        scores[row] = -np.inf
        top = min(top, len(self) - 1)
        nearest = np.sort(np.argpartition(-scores, top)[:top])
        nearest = nearest[np.argsort(-scores[nearest], kind="stable")]
        return [(self.words[other], float(scores[other])) for other in nearest]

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
    def _lengths(self) -> NDArray[np.float32]:
        return np.maximum(np.sqrt(np.einsum("wd,wd->w", self.matrix, self.matrix)), 1e-12)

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
