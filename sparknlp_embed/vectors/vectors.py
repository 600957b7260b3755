"""Word vectors, and the questions that they answer."""

import difflib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Literal, overload

import numpy as np
import regex
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.text.token_lists import Text, Token, as_token
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors import neighbours
from sparknlp_embed.vectors.loading import Statistics, load
from sparknlp_embed.vectors.neighbours import Matrix, Rows, unit_rows

log = logging.getLogger(__name__)

Scores = list[tuple[str, float]]
Weighting = Literal["mean", "idf"]

_SPELLING_CANDIDATES = 50_000
_PLAIN = regex.compile(r"[\p{L}\p{N}\p{M}]+(['’ ][\p{L}\p{N}\p{M}]+)*")
_UNDECODED = regex.compile(r"\p{Cs}")
_COSMUL_EPSILON = 1e-6


class Vectors:
    """Word vectors, commonest word first. Queries pass through the model's own tokenizer."""

    def __init__(
        self,
        words: Sequence[str],
        matrix: Matrix,
        tokenizer: Tokenizer,
        statistics: Statistics | None = None,
        as_written: bool = False,
    ):
        self.words = words
        self.matrix = np.asarray(matrix)  # (words, dimensions)
        self.tokenizer = tokenizer
        self.statistics = statistics  # which only a store has
        self.as_written = as_written  # whether the words came from elsewhere than the tokenizer

    @classmethod
    def load(cls, source: str | os.PathLike[str], limit: int | None = None) -> Vectors:
        """The first `limit` words of a vector file, a store, or `STORE@VERSION`."""
        return cls(*load(source, limit))

    def first(self, words: int) -> Vectors:
        """Only the commonest `words`."""
        if words < 1:
            raise InputError(f"the limit on words must be at least 1, but got {words}.")
        if words >= len(self):
            return self
        known = self.statistics
        statistics = known and replace(known, vocabulary=known.vocabulary[:words])
        return Vectors(
            self.words[:words], self.matrix[:words], self.tokenizer, statistics, self.as_written
        )

    @cached_property
    def text_tokenizer(self) -> Tokenizer:
        """For whole texts: it leaves a word such as `x-ray` whole, if that has a vector."""
        return self.tokenizer.knowing(self.words) if self.as_written else self.tokenizer

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: Token) -> bool:
        return self._query_row(word) >= 0

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __getitem__(self, word: Token) -> Matrix:
        return np.array(self.matrix[self.known_rows([word])[0]])

    def similarity(self, first: Token, second: Token) -> float:
        """The cosine."""
        one, other = self.unit(self._meaningful_rows([first, second]))
        return float(one @ other)

    def distance(self, first: Token, second: Token) -> float:
        """The Euclidean distance."""
        one, other = self.matrix[self._meaningful_rows([first, second])]
        return float(np.linalg.norm(one - other))

    @overload
    def most_similar(self, words: Token, top: int = 10) -> Scores: ...  # type: ignore[overload-overlap]
    @overload
    def most_similar(self, words: Sequence[Token], top: int = 10) -> list[Scores]: ...
    def most_similar(self, words: Token | Sequence[Token], top: int = 10) -> Scores | list[Scores]:
        """The `top` other words nearest to a word, with their cosines; or a list for each word."""
        is_one = isinstance(words, str) or not isinstance(words, Iterable)
        rows = self._meaningful_rows([words] if is_one else words)  # type: ignore[arg-type, list-item]
        found = self._spelled(*self.nearest(self.matrix[rows], rows[:, None], top))
        return found[0] if is_one else found

    def analogy(
        self, a: Token, b: Token, c: Token, top: int = 10, method: Literal["add", "mul"] = "add"
    ) -> Scores:
        """`a` is to `b` as `c` is to what? By 3CosAdd or 3CosMul, among the other words."""
        rows = self._meaningful_rows([a, b, c])
        asked = self.unit(rows)
        if method == "add":
            target = asked[1:2] - asked[0] + asked[2]
            return self._spelled(*self.nearest(target, rows[None], top))[0]
        if method != "mul":
            raise InputError(f'there is no method "{method}". Use add or mul.')

        def products(block: slice) -> Matrix:
            shifted = (1 + asked @ self.matrix[block].T * self._scales[block]) / 2
            return shifted[1:2] * shifted[2] / (shifted[0] + _COSMUL_EPSILON)

        return self._spelled(*neighbours.best_rows(products, len(self), rows[None], top))[0]

    def odd_one_out[T: Token](self, words: Sequence[T]) -> T:
        """The word that is farthest from the mean of all."""
        if isinstance(words, str) or len(words) < 3:
            raise InputError(f"the odd one out needs a list of 3 or more words, but got {words!r}.")
        unit = self.unit(self._meaningful_rows(words))
        return list(words)[int(np.argmin(unit @ unit.mean(axis=0)))]

    def embed(self, texts: str | Sequence[Text], weighting: Weighting = "mean") -> Matrix:
        """The mean vector of a text's known words, or a row for each text. Zeros if it has none."""
        tokens = self.text_tokenizer.encode([texts] if isinstance(texts, str) else texts)
        vectors, _ = self.embed_tokens(tokens, weighting)
        return vectors[0] if isinstance(texts, str) else vectors

    def embed_tokens(self, tokens: Tokenized, weighting: Weighting) -> tuple[Matrix, Rows]:
        """Each text's vector, and how many of its tokens are known."""
        from scipy.sparse import csr_matrix

        rows = self.rows(tokens.words.to_pylist(), exact=True)
        weights = np.where(rows >= 0, self.word_weights(weighting)[rows], 0).astype(np.float32)
        shape = len(tokens), len(rows)
        texts = csr_matrix((weights[tokens.ids], tokens.ids.copy(), tokens.offsets), shape)
        texts.sum_duplicates()  # which also keeps a very long text's sum exact enough
        totals = np.maximum(np.asarray(texts.sum(axis=1)), np.float32(1e-12))
        known = np.bincount(tokens.owners()[rows[tokens.ids] >= 0], minlength=len(tokens))
        return texts @ self.matrix[np.maximum(rows, 0)] / totals, known

    def word_weights(self, weighting: Weighting) -> Matrix:
        """How much each word counts in the vector of a text."""
        if weighting not in ("mean", "idf"):
            raise InputError(f'there is no weighting "{weighting}". Use mean or idf.')
        if weighting == "mean":
            return np.broadcast_to(np.float32(1), len(self))
        if not (self.statistics and self.statistics.documents):
            raise InputError("idf needs a corpus's counts, and these vectors came from a file.")
        return self.statistics.idf

    def embedding_matrix(self, vocabulary: Iterable[Token]) -> tuple[Matrix, float]:
        """A row for each word, of zeros if it has no vector; and the share that have one."""
        if isinstance(vocabulary, Mapping):  # its numbers, not its order, would be meant
            raise InputError("give the vocabulary as a list with the word of each row, not a dict.")
        rows = self.rows(vocabulary)
        matrix = self.matrix[np.maximum(rows, 0)]
        matrix[rows < 0] = 0
        return matrix, float(np.count_nonzero(rows >= 0) / max(len(rows), 1))

    def export(self, path: str | os.PathLike[str], file_format: str | None = None) -> None:
        """Write the vectors, commonest word first; packed if `path` ends in `.gz` or `.zip`."""
        from sparknlp_embed.vectors.files.writing import write_file

        write_file(path, file_format, self.words, self.matrix)

    def rows(self, words: Iterable[Token], exact: bool = False) -> Rows:
        """Each word's row of `matrix`, or -1. Unless `exact`, the tokenizer may respell a word.

        One with symbols is never respelled here: `c++` is not `c`, nor `[UNK]` `unk`.
        """
        texts = [word if isinstance(word, str) else _as_text(word) for word in words]
        rows = np.array([self._rows.get(text, -1) for text in texts], np.int64)
        if not exact:
            plain = [n for n in np.flatnonzero(rows < 0).tolist() if _PLAIN.fullmatch(texts[n])]
            rows[plain] = self._tokenized_rows([texts[n] for n in plain])
        return rows

    def unit(self, rows: Rows) -> Matrix:
        """The vectors of `rows`, scaled to length 1."""
        return unit_rows(self.matrix[rows])

    def nearest(self, queries: Matrix, excluded: Rows, top: int) -> tuple[Rows, Matrix]:
        """For each query vector the `top` nearest rows but its `excluded`, and their cosines."""
        return neighbours.nearest(self.matrix, self._scales, unit_rows(queries), excluded, top)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @cached_property
    def _scales(self) -> Matrix:
        return neighbours.inverse_lengths(self.matrix)

    def _spelled(self, rows: Rows, scores: NDArray[np.float32]) -> list[Scores]:
        return [
            [(self.words[row], score) for row, score in zip(*found, strict=True) if score > -np.inf]
            for found in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    @cached_property
    def _caseless_rows(self) -> dict[str, int]:
        """The commonest word for each other spelling in capitals: `STRASSE` is `straße`."""
        if not self.tokenizer.settings.lowercase:
            return {}
        folded = (
            (word.casefold(), row) for row, word in enumerate(self.words) if not word.isascii()
        )
        return dict(reversed([pair for pair in folded if pair[0] != self.words[pair[1]]]))

    def _tokenized_rows(self, words: list[str]) -> list[int]:
        if not words or self.tokenizer.for_token_lists:
            return [-1] * len(words)

        def row_of(word: str) -> int:
            row = self._rows.get(word)
            return self._caseless_rows.get(word.casefold(), -1) if row is None else row

        spelled = self.tokenizer.encode(words).to_lists()
        return [row_of(tokens[0]) if len(tokens) == 1 else -1 for tokens in spelled]

    def _query_row(self, word: Token) -> int:
        text = _as_text(word)
        return self._rows[text] if text in self._rows else self._tokenized_rows([text])[0]

    def _meaningful_rows(self, words: Iterable[Token]) -> Rows:
        rows = self.known_rows(words)
        if len(zeros := rows[~self.matrix[rows].any(axis=1)]):
            word = self.words[zeros[0]]
            raise InputError(f'"{word}" was in no pair of words, so its vector is zero.')
        return rows

    def known_rows(self, words: Iterable[Token]) -> Rows:
        """The rows of a query's words, of which none may be unknown."""
        rows = []
        for word in map(_as_text, words):
            if (row := self._query_row(word)) < 0:
                raise self._unknown(word)
            if word != self.words[row] and not _PLAIN.fullmatch(word):
                log.warning(f'the tokenizer reads "{word}" as "{self.words[row]}".')
            rows.append(row)
        return np.array(rows, np.int64)

    def _unknown(self, word: str) -> UnknownWordError:
        tokens = [word] if self.tokenizer.for_token_lists else self.tokenizer.tokenize(word)
        if len(tokens) != 1:
            return UnknownWordError(
                f'"{word}" is not one word: the tokenizer makes {tokens} of it.'
            )
        near = difflib.get_close_matches(tokens[0], self.words[:_SPELLING_CANDIDATES], cutoff=0.75)
        hint = f" Near spellings: {', '.join(near)}." if near else ""
        return UnknownWordError(
            f'"{word}" is not among the {len(self):,} words with a vector.{hint}'
        )


def _as_text(word: Token) -> str:
    """A query's word. An integer, such as an item's id, stands for its digits."""
    with suppress(TypeError):
        if not isinstance(word, float) and not _UNDECODED.search(text := as_token(word)):
            return text
    raise InputError(f"a word must be text, in UTF-8, or an integer, but got {word!r}.")
