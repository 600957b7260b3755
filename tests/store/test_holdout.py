import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed.store.holdout import Dictionary


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=5), min_size=1), st.integers(1, 200)
)
def test_passages_are_held_out_by_their_own_words(documents, repeats):
    hashes = [1000, 2**31, 2**31 + 5, 2**30]
    documents = [words * repeats for words in documents]
    passages = [words[n : n + 256] for words in documents for n in range(0, len(words), 256)]
    expected = [sum(hashes[w] for w in own) % 2**32 < 2**32 // 200 for own in passages for _ in own]
    numbers = np.repeat(np.arange(len(documents)), list(map(len, documents)))
    dictionary = Dictionary(np.arange(4), np.array(hashes, np.uint32), np.zeros(4, bool))
    assert dictionary.held_out(np.concatenate(documents), numbers).tolist() == expected
