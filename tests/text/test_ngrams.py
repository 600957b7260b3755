from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.text.ngrams import find_ngrams


@given(st.lists(st.text("abc", max_size=7), max_size=5), st.integers(1, 3), st.integers(0, 2))
def test_ngrams_equal_a_plain_loop(texts, shortest, more):
    ngrams = find_ngrams(Tokenizer().encode(list(map(" ".join, texts))), shortest, shortest + more)
    spelled = ngrams.spell().to_pylist()
    expected = [
        (number, " ".join(text[start : start + length]))
        for number, text in enumerate(texts)
        for length in range(shortest, shortest + more + 1)
        for start in range(len(text) - length + 1)
    ]
    found = [(owner, spelled[i]) for owner, i in zip(ngrams.owners, ngrams.ids, strict=True)]
    assert sorted(found) == sorted(expected)
    assert len(spelled) == ngrams.distinct == len({ngram for _, ngram in expected})
