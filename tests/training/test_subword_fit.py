from collections import Counter

import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes

from sparknlp_embed.training import subword_fit
from sparknlp_embed.training.subword_table import buckets_for

WORDS = [stem + end for stem in ("walk", "talk", "jump", "a" * 40) for end in ("", "s", "ed")]


def random_vectors(dimensions):
    return np.random.default_rng(0).normal(size=(len(WORDS), dimensions)).astype(np.float32)


def test_the_table_is_near_that_of_exact_ridge_regression(monkeypatch):
    monkeypatch.setattr(subword_fit, "_DAMPING", 0)
    vectors, design = random_vectors(40), np.zeros((len(WORDS), 512))
    for row, word in enumerate(WORDS):
        for bucket, count in Counter(own := ft_ngram_hashes(word, 3, 6, 512)).items():
            design[row, bucket] = count / len(own) ** 0.5
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    kernel = design @ design.T + subword_fit._PENALTY * np.eye(len(WORDS))
    exact = (design.T @ np.linalg.solve(kernel, vectors / lengths)).ravel()
    table = subword_fit.add_subwords(WORDS, np.full(len(WORDS), 10**6), vectors, 512, 2).table
    assert np.corrcoef(table.ravel(), exact)[0, 1] > 0.9
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1, keepdims=True), lengths, rtol=1e-5)


def test_rare_words_lean_more_on_spelling_and_an_untrained_one_has_nothing_else():
    def kept(count):
        before, after = random_vectors(100), random_vectors(100)
        after[-1] = 0
        subwords = subword_fit.add_subwords(WORDS, np.array([count] + [1000] * 11), after, 4096, 1)
        np.testing.assert_array_equal(after[-1], subwords.vectors(WORDS[-1:])[0])
        assert after[-1].any()
        return before[0] @ after[0]

    assert kept(100_000) > kept(10)


@pytest.mark.parametrize(
    ("words", "earlier", "buckets"),
    [(1000, 0, 2**13), (75_000, 0, 2**18), (75_000, 2**17, 2**17), (75_000, 2**16, 2**18)],
)
def test_the_table_follows_the_vocabulary_and_a_night_keeps_its_size(words, earlier, buckets):
    assert buckets_for(words, earlier) == buckets
