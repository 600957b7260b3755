"""A row of features for each text: `raw` counts or vectors, which `weigh` then scales."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.store.classifier_records import Recipe
from sparknlp_embed.text.hashed_terms import Keys, count_terms, words_in
from sparknlp_embed.text.tokenized import Tokenized


@dataclass(frozen=True)
class Terms:
    """The terms that a model uses as features."""

    keys: Keys  # in order
    scales: NDArray[np.floating]  # each term's idf, or its log-count ratio

    def raw(self, tokens: Tokenized, recipe: Recipe) -> csr_matrix:
        """(texts, terms): how often each text has each of these terms."""
        return count_terms(tokens, recipe.ngrams, recipe.characters, self.keys)[1]

    def weigh(self, counts: csr_matrix, recipe: Recipe) -> csr_matrix:
        """Turn raw `counts` into the recipe's weights."""
        if recipe.features == "counts":
            return counts
        weights = self.scales.take(counts.indices).astype(np.float32, copy=False)
        if recipe.features == "tfidf":
            weights *= 1 + np.log(counts.data)
        if recipe.characters:  # normalize them apart from the words, which they would drown
            characters = weights * (words_in(self.keys.take(counts.indices)) == 0)
            weights = _unit(weights - characters, counts.indptr) + _unit(characters, counts.indptr)
        else:
            weights = _unit(weights, counts.indptr)
        return csr_matrix((weights, counts.indices, counts.indptr), counts.shape)


@dataclass(frozen=True)
class Standardized:
    """Centres and scales each dimension of the document vectors."""

    centre: NDArray[np.float64]
    scales: NDArray[np.float64]

    def weigh(self, vectors: csr_matrix, recipe: Recipe) -> csr_matrix:
        return csr_matrix((vectors.toarray() - self.centre) * self.scales, dtype=np.float32)


def _unit(cells: NDArray[np.float32], starts: NDArray[np.integer]) -> NDArray[np.float32]:
    """The cells of a sparse matrix, with each row scaled to length 1."""
    sizes = np.diff(starts)
    lengths = np.sqrt(np.add.reduceat(cells * cells, starts[:-1][sizes > 0]))
    return cells * np.repeat(1 / np.maximum(lengths, 1e-30), sizes[sizes > 0])
