"""Word vectors, and the questions that they answer."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Literal, overload

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Artifact
from sparknlp_embed.store.origin import Origin, refreshed
from sparknlp_embed.store.versions import write_lookup
from sparknlp_embed.text.token_lists import Text, Token
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.vectors import neighbours
from sparknlp_embed.vectors.loading import find_vectors, is_vector_file, load
from sparknlp_embed.vectors.lookup import Found, Lookup
from sparknlp_embed.vectors.neighbours import Matrix, Rows, unit_rows

log = logging.getLogger(__name__)

Scores = list[tuple[str, float]]
Weighting = Literal["mean", "idf"]

_COSMUL_EPSILON = 1e-6
_LONG_TEXT = 5000  # tokens


class Vectors(Lookup):
    """Word vectors, commonest word first. Queries pass through the model's own tokenizer."""

    origin: Origin[Vectors] | None = None

    @classmethod
    def load(cls, source: str | os.PathLike[str], limit: int | None = None) -> Vectors:
        """The first `limit` words of a vector file, a store, or `STORE@VERSION`."""
        origin, again = None, partial(cls.load, limit=limit)
        if not is_vector_file(source):
            origin = Origin[Vectors].of(source, _manifest_of, again)
        vectors = cls(*load(source, limit))
        vectors.origin = origin
        return vectors

    def refreshed(self) -> Vectors:
        """The version that their source names now: this object, unless another is current."""
        return refreshed(self, self.origin)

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

    def similar_to_vector(self, vector: Matrix, top: int = 10) -> Scores:
        """The `top` words nearest to any vector, such as that of a text."""
        query = np.asarray(vector, np.float32)
        if query.shape != (size := self.matrix.shape[1:]):
            raise InputError(f"a vector must have {size[0]} numbers, but got {query.size}.")
        if not np.isfinite(query).all():
            raise InputError("a vector must have finite numbers, but got NaN or infinity.")
        if not query.any():  # as a text of unknown words has, and which has no direction
            return []
        return self._listed(*self.nearest(query[None], np.full((1, 1), -1), top))[0]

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
        vectors = self._means(tokens, self.lookup_tokens(tokens.words), weighting)
        return vectors[0] if isinstance(texts, str) else vectors

    def embed_tokens(self, tokens: Tokenized, weighting: Weighting) -> tuple[Matrix, Rows, Rows]:
        """Each text's vector; how many of its tokens are known; and how many only spelled."""
        found, owners = self.lookup_tokens(tokens.words), tokens.owners()
        known, spelled = (
            np.bincount(owners[chosen[tokens.ids]], minlength=len(tokens))
            for chosen in (found.rows >= 0, found.is_spelled)
        )
        return self._means(tokens, found, weighting), known, spelled

    def _means(self, tokens: Tokenized, found: Found, weighting: Weighting) -> Matrix:
        from scipy.sparse import csr_matrix

        # An unknown word's row is -1, so it weighs as much as the rarest word.
        weights = self.word_weights(weighting)[found.rows] * found.has_vector
        shape = len(tokens), len(weights)
        texts = csr_matrix((weights.take(tokens.ids), tokens.ids.copy(), tokens.offsets), shape)
        if tokens.lengths.max(initial=0) > _LONG_TEXT:
            texts.sum_duplicates()  # which keeps its sum exact enough
        totals = np.maximum(texts @ np.ones(len(weights), np.float32), np.float32(1e-12))
        return texts @ found.matrix / totals[:, None]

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
    def _scales(self) -> Matrix:
        return neighbours.inverse_lengths(self.matrix)

    def _listed(self, rows: Rows, scores: NDArray[np.float32]) -> list[Scores]:
        return [
            [(self.words[row], score) for row, score in zip(*found, strict=True) if score > -np.inf]
            for found in zip(rows.tolist(), scores.tolist(), strict=True)
        ]

    def _meaningful(self, words: Iterable[Token]) -> Found:
        found = self._asked(words)
        if len(zeros := found.rows[~found.matrix.any(axis=1)]):
            word = self.words[zeros[0]]
            raise InputError(f'"{word}" was in no pair of words, so its vector is zero.')
        return found


def _manifest_of(source: str) -> Artifact:
    return find_vectors(*Store.named_by(source))
