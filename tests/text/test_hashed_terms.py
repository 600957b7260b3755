from collections import Counter
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.text import hashed_terms
from sparknlp_embed.text.hashed_terms import count_terms, text_keys, words_in

texts = st.lists(st.text("abé ", max_size=14), min_size=1, max_size=6)


def spelled_out(words, longest):
    terms = [
        (n, *words[i : i + n]) for n in range(1, longest + 1) for i in range(len(words) - n + 1)
    ]
    for word in (f" {word} " for word in words):
        terms += [(0, word[i : i + n]) for n in range(2, 6) for i in range(len(word) - n + 1)]
    return Counter(terms)


@given(texts, st.integers(1, 4))
def test_each_term_has_one_column_with_the_counts_of_a_plain_loop(texts, longest):
    with patch.object(hashed_terms, "_CACHED", 3):
        keys, counts = count_terms(Tokenizer().encode(texts), longest, characters=True)
    rows = [spelled_out(text.split(), longest) for text in texts]
    expected = [(term[0], [row[term] for row in rows]) for term in set().union(*rows)]
    assert sorted(zip(words_in(keys), counts.T.toarray().tolist(), strict=True)) == sorted(expected)
    assert keys.tolist() == sorted(set(keys.tolist()))


@given(texts)
def test_texts_have_the_same_key_only_if_they_have_the_same_words(texts):
    keys, words = text_keys(Tokenizer().encode(texts)), [tuple(text.split()) for text in texts]
    assert len(set(keys)) == len(set(words)) == len(set(zip(keys, words, strict=True)))


def test_the_keys_are_those_that_stored_classifiers_hold():
    keys, _ = count_terms(Tokenizer().encode(["é b"]), 2, characters=True)
    assert (len(keys), sum(keys.tolist())) == (9, 91404348337780432396)
