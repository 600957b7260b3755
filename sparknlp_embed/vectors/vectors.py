"""Word vectors, and the questions that they answer."""

import difflib
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple, overload

import numpy as np
import pyarrow as pa
import regex
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import write_lookup
from sparknlp_embed.text.token_lists import Text, Token, as_token
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors import neighbours
from sparknlp_embed.vectors.loading import Statistics, load
from sparknlp_embed.vectors.neighbours import Matrix, Rows, unit_rows
from sparknlp_embed.vectors.subwords import Subwords

log = logging.getLogger(__name__)

Scores = list[tuple[str, float]]
Weighting = Literal["mean", "idf"]

_SPELLING_CANDIDATES = 50_000
_PLAIN = regex.compile(r"[\p{L}\p{N}\p{M}]+(['’ ][\p{L}\p{N}\p{M}]+)*")
_UNDECODED = regex.compile(r"\p{Cs}")
_COSMUL_EPSILON = 1e-6


class Found(NamedTuple):
    """The vectors of some words."""

    matrix: Matrix  # with zeros for a word that has none
    rows: Rows  # in the vocabulary, or -1

    @property
    def is_spelled(self) -> NDArray[np.bool_]:
        """Which have a vector from their spelling alone."""
        return (self.rows < 0) & self.matrix.any(axis=1)

    @property
    def has_vector(self) -> NDArray[np.bool_]:
        return (self.rows >= 0) | self.is_spelled


class Vectors:
    """Word vectors, commonest word first. Queries pass through the model's own tokenizer."""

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
        kept = self.words[:words], self.matrix[:words]
        return Vectors(*kept, self.tokenizer, statistics, self.as_written, self.subwords)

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
        return self._asked([word]).matrix[0]

    def similarity(self, first: Token, second: Token) -> float:
        """The cosine."""
        one, other = unit_rows(self._meaningful([first, second]).matrix)
        return float(one @ other)

    def distance(self, first: Token, second: Token) -> float:
        """The Euclidean distance."""
        one, other = self._meaningful([first, second]).matrix
        return float(np.linalg.norm(one - other))

    @overload
    def most_similar(self, words: Token, top: int = 10) -> Scores: ...  # type: ignore[overload-overlap]
    @overload
    def most_similar(self, words: Sequence[Token], top: int = 10) -> list[Scores]: ...
    def most_similar(self, words: Token | Sequence[Token], top: int = 10) -> Scores | list[Scores]:
        """The `top` other words nearest to a word, with their cosines; or a list for each word."""
        is_one = isinstance(words, str) or not isinstance(words, Iterable)
        matrix, rows = self._meaningful([words] if is_one else words)  # type: ignore[arg-type, list-item]
        found = self._listed(*self.nearest(matrix, rows[:, None], top))
        return found[0] if is_one else found

    def analogy(
        self, a: Token, b: Token, c: Token, top: int = 10, method: Literal["add", "mul"] = "add"
    ) -> Scores:
        """`a` is to `b` as `c` is to what? By 3CosAdd or 3CosMul, among the other words."""
        matrix, rows = self._meaningful([a, b, c])
        asked = unit_rows(matrix)
        if method == "add":
            target = asked[1:2] - asked[0] + asked[2]
            return self._listed(*self.nearest(target, rows[None], top))[0]
        if method != "mul":
            raise InputError(f'there is no method "{method}". Use add or mul.')

        def products(block: slice) -> Matrix:
            shifted = (1 + asked @ self.matrix[block].T * self._scales[block]) / 2
            return shifted[1:2] * shifted[2] / (shifted[0] + _COSMUL_EPSILON)

        return self._listed(*neighbours.best_rows(products, len(self), rows[None], top))[0]

    def odd_one_out[T: Token](self, words: Sequence[T]) -> T:
        """The word that is farthest from the mean of all."""
        if isinstance(words, str) or len(words) < 3:
            raise InputError(f"the odd one out needs a list of 3 or more words, but got {words!r}.")
        unit = unit_rows(self._meaningful(words).matrix)
        return list(words)[int(np.argmin(unit @ unit.mean(axis=0)))]

    def embed(self, texts: str | Sequence[Text], weighting: Weighting = "mean") -> Matrix:
        """The mean vector of a text's words, or a row for each text. Zeros if no word has one."""
        tokens = self.text_tokenizer.encode([texts] if isinstance(texts, str) else texts)
        vectors, *_ = self.embed_tokens(tokens, weighting)
        return vectors[0] if isinstance(texts, str) else vectors

    def embed_tokens(self, tokens: Tokenized, weighting: Weighting) -> tuple[Matrix, Rows, Rows]:
        """Each text's vector; how many of its tokens are known; and how many only spelled."""
        from scipy.sparse import csr_matrix

        found = self.lookup(tokens.words.to_pylist(), exact=True)
        # An unknown word's row is -1, so it weighs as much as the rarest word.
        weights = self.word_weights(weighting)[found.rows] * found.has_vector
        shape, owners = (len(tokens), len(weights)), tokens.owners()
        texts = csr_matrix((weights[tokens.ids], tokens.ids.copy(), tokens.offsets), shape)
        texts.sum_duplicates()  # which also keeps a very long text's sum exact enough
        totals = np.maximum(np.asarray(texts.sum(axis=1)), np.float32(1e-12))
        known, spelled = (
            np.bincount(owners[chosen[tokens.ids]], minlength=len(tokens))
            for chosen in (found.rows >= 0, found.is_spelled)
        )
        return texts @ found.matrix / totals, known, spelled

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
        found = self.lookup(vocabulary)
        if spelled := np.count_nonzero(found.is_spelled):
            log.info(f"{spelled:,} word(s) are unknown, and have a vector from spelling alone.")
        return found.matrix, float(np.count_nonzero(found.has_vector) / max(len(found.rows), 1))

    def export(self, path: str | os.PathLike[str], file_format: str | None = None) -> None:
        """Write the vectors, commonest word first; packed if `path` ends in `.gz` or `.zip`."""
        from sparknlp_embed.vectors.files.writing import write_file

        counts = [1] * len(self)
        if self.statistics and self.statistics.documents:
            counts = self.statistics.column("count").tolist()
        write_file(path, file_format, self.words, self.matrix, self.subwords, counts)

    def lookup(self, words: Iterable[Token], exact: bool = False) -> Found:
        """The vectors of many words, of which any may have none. `exact` is as for `rows`."""
        texts = [word if isinstance(word, str) else _as_text(word) for word in words]
        rows = self.rows(texts, exact)
        matrix, unknown = self.matrix[np.maximum(rows, 0)], np.flatnonzero(rows < 0).tolist()
        matrix[unknown] = 0
        if self.subwords and not exact:
            unknown = [place for place in unknown if self._may_be_spelled(texts[place])]
        if self.subwords and unknown:
            asked = [texts[place] for place in unknown]
            matrix[unknown] = self.subwords.vectors(asked if exact else self._spellings(asked))
        return Found(matrix, rows)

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

    def write_lookup(self, folder: Location) -> None:
        """Write what `load_folder` reads, for tasks or a classifier."""
        write_lookup(folder, pa.table({"token": self.words}), self.matrix)
        if self.subwords:
            self.subwords.write(folder)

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

    def _listed(self, rows: Rows, scores: NDArray[np.float32]) -> list[Scores]:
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

    def _meaningful(self, words: Iterable[Token]) -> Found:
        found = self._asked(words)
        if len(zeros := found.rows[~found.matrix.any(axis=1)]):
            word = self.words[zeros[0]]
            raise InputError(f'"{word}" was in no pair of words, so its vector is zero.')
        return found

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

    def known_rows(self, words: Sequence[Token]) -> Rows:
        """The rows of a query's words, which must all be in the vocabulary."""
        if unknown := [word for word in words if word not in self]:
            raise self._unknown(_as_text(unknown[0]))
        return self._asked(words).rows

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
