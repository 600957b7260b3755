"""From a word, however a user has typed it, to its vector."""

import difflib
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.text.token_lists import Token, as_token
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.vectors.loading import Statistics
from sparknlp_embed.vectors.neighbours import Matrix, Rows
from sparknlp_embed.vectors.subwords import Subwords

log = logging.getLogger(__name__)

_SPELLING_CANDIDATES = 50_000
_MANY_TOKENS = 5000  # which Arrow looks up sooner than a dictionary does
_PLAIN = regex.compile(r"[\p{L}\p{N}\p{M}]+(['’ ][\p{L}\p{N}\p{M}]+)*")
_UNDECODED = regex.compile(r"\p{Cs}")


class Found(NamedTuple):
    """The vectors of some words."""

    matrix: Matrix  # with zeros for a word that has none
    rows: Rows  # in the vocabulary, or -1

    @property
    def is_spelled(self) -> NDArray[np.bool_]:
        """Which have a vector from their spelling alone."""
        is_spelled = self.rows < 0
        is_spelled[is_spelled] = self.matrix[is_spelled].any(axis=1)
        return is_spelled

    @property
    def has_vector(self) -> NDArray[np.bool_]:
        return (self.rows >= 0) | self.is_spelled


class Lookup:
    """Word vectors, commonest word first. Words pass through the model's own tokenizer."""

    def __init__(
        self,
        words: Sequence[str],
        matrix: Matrix,
        tokenizer: Tokenizer,
        statistics: Statistics | None = None,
        as_written: bool = False,
        subwords: Subwords | None = None,
    ):
        self.words = words
        self.matrix = np.asarray(matrix)  # (words, dimensions)
        self.tokenizer = tokenizer
        self.statistics = statistics  # which only a store has
        self.as_written = as_written  # whether the words came from elsewhere than the tokenizer
        self.subwords = subwords  # which give vectors to words that are not in `words`

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: Token) -> bool:
        return self._query_row(word) >= 0

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __getitem__(self, word: Token) -> Matrix:
        return self._asked([word]).matrix[0]

    @cached_property
    def text_tokenizer(self) -> Tokenizer:
        """For whole texts: it leaves a word such as `x-ray` whole, if that has a vector."""
        return self.tokenizer.knowing(self.words) if self.as_written else self.tokenizer

    def lookup(self, words: Iterable[Token], exact: bool = False) -> Found:
        """The vectors of many words, of which any may have none. `exact` is as for `rows`."""
        texts = [word if isinstance(word, str) else _as_text(word) for word in words]
        rows = self.rows(texts, exact)
        asked = [texts[place] for place in np.flatnonzero(rows < 0).tolist()]
        if self.subwords and not exact:
            asked = self._spellings([word * self._may_be_spelled(word) for word in asked])
        return self._found(rows, asked)

    def lookup_tokens(self, tokens: pa.Array) -> Found:
        """As `lookup` with `exact`, for a tokenizer's words."""
        if len(tokens) < _MANY_TOKENS:
            return self.lookup(tokens.to_pylist(), exact=True)
        rows = self._index.positions(pa.chunked_array([tokens])).astype(np.int64)
        return self._found(rows, tokens.filter(rows < 0).to_pylist())

    def _found(self, rows: Rows, spellings: list[str]) -> Found:
        """`spellings` are those of the words whose row is -1."""
        matrix = self.matrix.take(np.maximum(rows, 0), axis=0)
        matrix[rows < 0] = self.subwords.vectors(spellings) if self.subwords else 0
        return Found(matrix, rows)

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(pa.chunked_array([self.words], pa.large_string()))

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

    def known_rows(self, words: Sequence[Token]) -> Rows:
        """The rows of a query's words, which must all be in the vocabulary."""
        if unknown := [word for word in words if word not in self]:
            raise self._unknown(_as_text(unknown[0]))
        return self._asked(words).rows

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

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

    def _may_be_spelled(self, word: str) -> bool:
        """In a list of words, one such as `[UNK]` or `<pad>` stands for no word."""
        if self.tokenizer.for_token_lists or (self.as_written and word[:1].isalnum()):
            return True
        return bool(_PLAIN.fullmatch(word))

    def _spellings(self, words: list[str]) -> list[str]:
        """The token that each unknown word stands for; or "", which has no n-grams."""
        if not words or self.tokenizer.for_token_lists:
            return words
        return [
            tokens[0] if len(tokens) == 1 else word * (self.as_written and len(word.split()) == 1)
            for word, tokens in zip(words, self.tokenizer.encode(words).to_lists(), strict=True)
        ]

    def _asked(self, words: Iterable[Token]) -> Found:
        """The vectors of a query's words, which must all have one."""
        texts = list(map(_as_text, words))
        rows = np.array(list(map(self._query_row, texts)), np.int64)
        matrix, unknown = self.matrix[np.maximum(rows, 0)], np.flatnonzero(rows < 0).tolist()
        spellings = dict(zip(unknown, self._spellings([texts[n] for n in unknown]), strict=True))
        if unknown:
            matrix[unknown] = self.subwords.vectors([*spellings.values()]) if self.subwords else 0
        for place, (word, row) in enumerate(zip(texts, rows.tolist(), strict=True)):
            if row < 0 and not (spellings[place] and matrix[place].any()):
                raise self._unknown(word)
            token = spellings[place] if row < 0 else self.words[row]
            if word != token and not _PLAIN.fullmatch(word):
                log.warning(f'the tokenizer reads "{word}" as "{token}".')
            if row < 0:
                log.info(f'"{word}" is not in the vocabulary: its vector is from spelling alone.')
        return Found(matrix, rows)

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
