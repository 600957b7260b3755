"""The compiled hash tables give what the libraries' calls do."""

from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.text import bulk, kernels
from sparknlp_embed.text.hashed_terms import count_terms

PIECES = ["a", "b", "é", "abcdefgh", "1", "\0", "\x1f", "-", " ", " ", "\n", "\t\v\f\r"]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=8)


@contextmanager
def compiled():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk, "LARGE", 0)
        patch.setattr(kernels, "_FIRST_ROOM", 2)
        yield


@given(texts, st.booleans())
def test_words_are_the_same(texts, pretokenized):
    tokenizer = Tokenizer(pretokenized=pretokenized)
    expected = tokenizer.encode(texts)
    with compiled():
        found = tokenizer.encode(texts)
    assert (found.to_lists(), found.words) == (expected.to_lists(), expected.words)


@given(texts, texts, st.integers(1, 3), st.booleans())
def test_counts_are_the_same(texts, others, ngrams, characters):
    def counted():
        keys, counts = count_terms(Tokenizer().encode(texts), ngrams, characters)
        _, known = count_terms(Tokenizer().encode(others), ngrams, characters, keys)
        return keys.tolist(), counts.toarray().tolist(), known.toarray().tolist()

    expected = counted()
    with compiled():
        assert counted() == expected


@given(st.sets(st.integers(0, 2**64 - 1), min_size=1), st.lists(st.integers(0, 2**64 - 1)))
def test_keys_are_found_however_they_are_spread(wanted, others):
    wanted, keys = sorted(wanted), [*others, *wanted]
    found = kernels.positions_among(np.uint64(wanted), np.uint64(keys))
    assert found.tolist() == [wanted.index(key) if key in wanted else -1 for key in keys]


@given(
    st.text("aB1 \n.'<&é_ßİ½😍北\u00a0", max_size=12),
    st.sampled_from(["drop", "keep"]),
    st.booleans(),
)
def test_one_short_text_takes_a_shorter_way_to_the_same_words_and_counts(
    text, punctuation, lowercase
):
    tokenizer = Tokenizer(punctuation=punctuation, lowercase=lowercase)
    alone, among = tokenizer.encode([text]), tokenizer.encode([text, "a b"])
    assert alone.to_lists() == among.to_lists()[:1]
    keys, counts = count_terms(among, 2, True)
    assert np.array_equal(count_terms(alone, 2, True, keys)[1].toarray(), counts[:1].toarray())
