"""The search by blocks, against sorting every score."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed.store.version_records import Blend
from sparknlp_embed.vectors import neighbours
from sparknlp_embed.vectors.neighbours import Matches, best_rows
from sparknlp_embed.vectors.next_items import Followers, blended


@given(
    st.integers(0, 1000),
    st.integers(1, 60),
    st.integers(1, 8),
    st.sampled_from([1, 20, 1000]),
    st.sampled_from(["tied", "rising", "distinct"]),
)
def test_blocks_give_the_best_rows_and_ties_go_to_the_first(seed, words, top, block, kind):
    generator = np.random.default_rng(seed)
    scores = generator.normal(size=(4, words)).astype(np.float32)
    scores = {"tied": scores.round(), "rising": np.sort(scores), "distinct": scores}[kind]
    excluded = generator.integers(-1, words, (4, 2))
    before, neighbours._SCORES = neighbours._SCORES, block
    try:
        rows, best = best_rows(lambda rows: scores[:, rows].copy(), words, excluded, top)
    finally:
        neighbours._SCORES = before
    for query in range(4):
        others = [row for row in range(words) if row not in excluded[query]]
        expected = sorted(others, key=lambda row: -scores[query, row])[:top]
        assert rows[query][best[query] > -np.inf].tolist() == expected
        assert best[query, : len(expected)].tolist() == scores[query, expected].tolist()


def test_a_blend_adds_up_counts_and_probabilities():
    near = Followers(
        Matches(np.array([0, 0]), np.array([1, 2]), np.float32([3, 1])), np.float32([4, 0])
    )
    after = Followers(Matches(np.array([0]), np.array([1]), np.float32([1])), np.float32([1, 0]))
    odds = Matches(np.array([0, 0, 1]), np.array([2, 3, 0]), np.log(np.float32([3, 1, 7])))
    found = blended(near, after, odds, Blend(next_weight=2, model_weight=4), items=4)
    expected = [[0, 0.5, 0.4, 0.1], [1, 0, 0, 0]]
    np.testing.assert_allclose(found.to_sparse((2, 4)).toarray(), expected, rtol=1e-6)
