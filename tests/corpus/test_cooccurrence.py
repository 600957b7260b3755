"""The kernels against a count that is written out pair by pair."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from sparknlp_embed.config.features import CooccurrenceSettings
from sparknlp_embed.corpus.cooccurrence import counting
from sparknlp_embed.corpus.cooccurrence.job import row_bounds
from sparknlp_embed.vectors import pmi
from tests.corpora import brute_force_cells

SIZE = 400
words = st.integers(2, 7) | st.integers(2, SIZE - 1)
corpora = st.lists(st.lists(words, max_size=40), max_size=12)


def counted(tasks, settings, cuts=(), buffer_tokens=1000, fold_cells=1000, piece=1000):
    """`tasks` each have documents. Gives the cells in the order that they come out."""
    weights, bounds = counting.distance_weights(settings), sorted({2, *cuts, SIZE})
    buckets = [[] for _ in bounds[1:]]
    for documents in tasks:
        tokens = np.array([word for document in documents for word in (*document, 0)], np.int32)
        stream = np.split(tokens, range(piece, len(tokens), piece))
        for bucket, block in counting.count_cells(stream, weights, bounds, buffer_tokens):
            buckets[bucket].append(block)
    return [
        ((row, column), value / weights[0])
        for blocks in buckets
        for rows, ends, columns, values in counting.add_cells(blocks, SIZE, fold_cells)
        for row, column, value in zip(
            np.repeat(rows, np.diff(ends, prepend=0)), columns, values, strict=True
        )
    ]


@given(
    corpora,
    st.integers(1, 20),
    st.sampled_from(["harmonic", "uniform"]),
    st.integers(1, 4),
    st.sets(words, max_size=4),
    st.tuples(*[st.sampled_from([1, 3, 17, 1000])] * 4),
)
def test_cells_are_exact_however_the_work_is_cut(documents, window, weighting, tasks, cuts, sizes):
    settings = CooccurrenceSettings(window=window, weighting=weighting)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "SENT_CELLS", sizes[0])
        patch.setattr(counting, "SUMMED_CELLS", sizes[0])
        cells = counted([documents[n::tasks] for n in range(tasks)], settings, cuts, *sizes[1:])
    assert cells == sorted(brute_force_cells(documents, window, weighting).items())


@given(corpora, st.sampled_from([21, 39, 10_000]))
def test_a_wide_window_is_right_to_the_last_digits(documents, window):
    cells = dict(counted([documents], CooccurrenceSettings(window=window), buffer_tokens=50))
    assert cells == pytest.approx(brute_force_cells(documents, window), rel=1e-12)


def test_a_weight_too_fine_for_32_bits_stays_exact():
    cells = counted([[[2, 3] * 50_001]], CooccurrenceSettings(window=17), buffer_tokens=10**6)
    expected = Counter()
    for distance in range(1, 18):
        for cell in [(2, 3)] if distance % 2 else [(2, 2), (3, 3)]:
            expected[cell] += Fraction(100_002 - distance, distance)
    assert dict(cells) == {cell: float(weight) for cell, weight in expected.items()}


def test_buckets_grow_with_the_corpus_and_cover_every_id():
    ids = np.random.default_rng(0).permutation(np.arange(2, 200_000, 2))
    counts = 10**7 // np.arange(1, len(ids) + 1)
    small, large = (
        row_bounds(pa.table({"id": ids, "count": counts // share}), 10) for share in (100, 1)
    )
    assert (small, large[0], large[-1]) == ([2, 199_999], 2, 199_999)
    assert len(large) == 62 and large == sorted(large)


@given(st.integers(0, 100), st.sampled_from([0.5, 0.75, 1]), st.sampled_from([1, 5, 1000]))
def test_views_follow_their_formulas(seed, smoothing, block_cells):
    weights = np.triu(np.random.default_rng(seed).integers(-6, 5, (8, 8)).clip(0))
    weights = (weights + weights.T).astype(float)
    totals = weights.sum(axis=1)
    with np.errstate(all="ignore"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(pmi, "_BLOCK_CELLS", block_cells)
        shares = np.nan_to_num(weights / totals[:, None])
        expected = np.log(np.nan_to_num(shares / (totals**smoothing / sum(totals**smoothing))))
        np.testing.assert_allclose(pmi.normalize_rows(csr_matrix(weights)).toarray(), shares)
        found = pmi.positive_pmi(csr_matrix(weights), smoothing)
    np.testing.assert_allclose(found.toarray(), expected.clip(0), atol=1e-12)
    assert found.data.all()
