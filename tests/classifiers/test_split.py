import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from sparknlp_embed import Tokenizer
from sparknlp_embed.classifiers.split import (
    QUARTER,
    UNLABELLED,
    VALIDATION,
    assign_levels,
    strata_of,
    validation_sample,
)
from sparknlp_embed.text.hashed_terms import text_keys


def levels_of(texts, classes, seed=0):
    keys = text_keys(Tokenizer().encode(texts))
    return assign_levels(keys, np.array(classes, np.int32), 0.2, seed)


def test_a_file_sorted_by_label_gives_a_fifth_of_each_class_and_the_seed_decides_which():
    classes = np.repeat([0, 1, 2], [1000, 50, 5])
    texts = [f"text {n}" for n in range(len(classes))]
    chosen = levels_of(texts, classes) == VALIDATION
    assert np.bincount(classes[chosen]).tolist() == [200, 10, 1]
    assert 80 < chosen[:500].sum() < 120
    assert (chosen & (levels_of(texts, classes, seed=1) == VALIDATION)).sum() < 80


def test_a_text_that_many_rows_share_does_not_upset_a_rare_class():
    texts = [*(f"text {n}" for n in range(420)), *[""] * 102]
    classes = np.repeat([0, 1, 0, 1], [400, 20, 101, 1])
    for seed in range(10):
        assert (levels_of(texts, classes, seed)[400:420] == VALIDATION).sum() == 4


@given(
    st.lists(st.tuples(st.text("ab ", max_size=4), st.integers(-1, 3)), min_size=1).filter(
        lambda rows: rows[0][1] >= 0
    ),
    st.randoms(),
)
def test_a_text_stays_on_one_side_each_class_is_trained_on_and_order_is_nothing(rows, random):
    texts, classes = zip(*rows, strict=True)
    levels = levels_of(texts, classes)
    by_text = {}
    for (text, number), level in zip(rows, levels, strict=True):
        assert (level == UNLABELLED) == (number < 0)
        assert number < 0 or by_text.setdefault(tuple(text.split()), level) == level
    assert set(np.array(classes)[levels == QUARTER]) == set(classes) - {-1}
    order = random.sample(range(len(rows)), len(rows))
    assert np.array_equal(levels_of(*zip(*(rows[n] for n in order), strict=True)), levels[order])


def test_a_row_is_split_by_its_rarest_label():
    assert strata_of(csr_matrix([[1, 1, 0], [1, 0, 0], [0, 0, 0], [1, 1, 1]])).tolist() == [
        1,
        0,
        3,
        2,
    ]


def test_a_sample_keeps_every_row_of_a_rare_class_and_stands_for_all_rows():
    classes = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [9000, 990, 10]))
    targets, levels = csr_matrix(np.eye(3, dtype=int)[classes]), np.full(10_000, VALIDATION)
    rows, weights = validation_sample(targets, levels, np.bincount(classes), 10_000, 1000)
    assert len(rows) == pytest.approx(1000, abs=1) and np.sum(classes[rows] == 2) == 10
    assert np.bincount(classes[rows], weights) == pytest.approx([9000, 990, 10], rel=0.1)
