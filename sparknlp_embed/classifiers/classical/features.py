"""A row of features for each text: `raw` counts or vectors, which `weigh` then scales."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.config.features import TfidfSettings
from sparknlp_embed.corpus.tfidf.weights import cell_weights
from sparknlp_embed.store.classifier_records import Recipe
from sparknlp_embed.text.hashed_terms import Keys, count_terms, words_in
from sparknlp_embed.text.tokenized import Tokenized

WEIGHTING = {
    "counts": TfidfSettings(idf=False, norm="none"),
    "tfidf": TfidfSettings(sublinear_tf=True),
    "ratios": TfidfSettings(binary=True),
}


@dataclass(frozen=True)
class Terms:
    """The terms that a model uses as features."""

    keys: Keys  # in order
    scales: NDArray[np.float64]  # each term's idf, or its log-count ratio

    def raw(self, tokens: Tokenized, recipe: Recipe) -> csr_matrix:
        """(texts, terms): how often each text has each of these terms."""
        return counts_among(self.keys, *count_terms(tokens, recipe.ngrams, recipe.characters))

    def weigh(self, counts: csr_matrix, recipe: Recipe) -> csr_matrix:
        """Turn raw `counts` into the recipe's weights."""
        settings = WEIGHTING[recipe.features]
        owners = np.repeat(np.arange(0, 2 * counts.shape[0], 2), np.diff(counts.indptr))
        if recipe.characters:  # normalize them apart from the words, which they would drown
            owners += (words_in(self.keys) == 0).take(counts.indices)
        values = np.ones(counts.nnz) if settings.binary else counts.data
        weights = cell_weights(values, self.scales.take(counts.indices), owners, settings)
        return csr_matrix((weights, counts.indices, counts.indptr), counts.shape)


@dataclass(frozen=True)
class Standardized:
    """Centres and scales each dimension of the document vectors."""

    centre: NDArray[np.float64]
    scales: NDArray[np.float64]

    def weigh(self, vectors: csr_matrix, recipe: Recipe) -> csr_matrix:
        return csr_matrix((vectors.toarray() - self.centre) * self.scales)


def counts_among(wanted: Keys, keys: Keys, counts: csr_matrix) -> csr_matrix:
    """`counts`, whose columns are `keys`, with the columns `wanted` instead. Both are in order."""
    places = np.searchsorted(wanted[:-1], keys).astype(np.int32)
    known = np.flatnonzero(wanted.take(places) == keys)
    kept = counts[:, known]
    columns = places.take(known).take(kept.indices)
    return csr_matrix((kept.data, columns, kept.indptr), (counts.shape[0], len(wanted)))
