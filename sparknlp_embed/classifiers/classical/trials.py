"""What one fit is given: its rows, and features that are scaled by those rows alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.classical.features import Standardized, Terms
from sparknlp_embed.classifiers.classical.table import CountTable
from sparknlp_embed.classifiers.examples import Examples
from sparknlp_embed.classifiers.split import UNLABELLED
from sparknlp_embed.config.features import TfidfSettings
from sparknlp_embed.corpus.tfidf.weights import inverse_frequencies
from sparknlp_embed.store.classifier_records import Recipe
from sparknlp_embed.text.hashed_terms import words_in

_SMALLEST_RATIO = 1e-6  # so that no text's weights are all 0


@dataclass(frozen=True)
class Trial:
    """One fit: a recipe, the rows up to `level`, and the columns and scaling for those rows."""

    recipe: Recipe
    level: int
    rows: int
    cells: int
    columns: NDArray[np.int32]  # of the table
    scaling: Terms | Standardized

    def features(self, raw: csr_matrix) -> csr_matrix:
        """This trial's columns of the table's `raw` rows, weighted."""
        own = raw if len(self.columns) == raw.shape[1] else raw[:, self.columns]
        return self.scaling.weigh(own, self.recipe)


def make_trial(
    table: CountTable, examples: Examples, recipe: Recipe, level: int, most_terms: int | None = None
) -> Trial:
    """A trial on the rows up to `level`. `most_terms` keeps only the best terms by chi-squared."""
    rows = examples.count(level)
    if recipe.features == "vectors":
        totals = table.totals.reshape(2, UNLABELLED, -1)
        mean, squares = totals[:, : level + 1].sum(axis=1) / rows
        variances = squares - mean**2  # each row then has a length of about 1
        scales = np.where(variances > 1e-12, np.maximum(variances * len(mean), 1e-12) ** -0.5, 0)
        dimensions = np.arange(len(mean), dtype=np.int32)
        return Trial(recipe, level, rows, rows * len(mean), dimensions, Standardized(mean, scales))
    frequencies, lengths = table.frequencies(level), words_in(table.keys)
    allowed = (lengths <= recipe.ngrams) & ((lengths > 0) | recipe.characters)
    columns = np.flatnonzero(allowed & (frequencies >= table.fewest_documents))
    columns = columns if len(columns) else np.zeros(1, np.int64)  # the model learns only the priors
    if most_terms and len(columns) > most_terms:
        shares = examples.sizes[: level + 1].sum(axis=0) / rows
        scores = (1 / shares) @ table.by_label(level).astype(np.float64).power(2)[:, columns]
        scores = scores / frequencies[columns] - frequencies[columns]  # chi-squared
        columns = np.sort(columns[np.argsort(-scores, kind="stable")[:most_terms]])
    if recipe.features == "ratios":
        scales = _ratios(table.by_label(level)[:, columns], frequencies[columns])
    else:
        weighting = TfidfSettings(idf=recipe.features == "tfidf")
        scales = inverse_frequencies(frequencies[columns], rows, weighting)
    terms, cells = Terms(table.keys[columns], scales.astype(np.float32)), frequencies[columns].sum()
    return Trial(recipe, level, rows, int(cells), columns.astype(np.int32), terms)


def _ratios(by_class: csr_matrix, frequencies: NDArray[np.int64]) -> NDArray[np.float64]:
    """The root of each term's largest Naive Bayes log-count ratio (Wang and Manning 2012).

    Without the root, accuracy depends much more on the cost.
    """
    cells, terms = by_class.tocoo(), len(frequencies)
    totals = np.bincount(cells.row, cells.data)
    within = (cells.data + 1) / (totals[cells.row] + terms)
    others = frequencies.sum() - totals
    outside = (frequencies[cells.col] - cells.data + 1) / (others[cells.row] + terms)
    ratios = np.full(terms, _SMALLEST_RATIO)
    np.maximum.at(ratios, cells.col, np.abs(np.log(within / outside)))
    return np.sqrt(ratios)
