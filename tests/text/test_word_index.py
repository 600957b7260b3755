import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed.text.word_index import WordIndex, string_hashes

words = st.text("abé字", min_size=1, max_size=3)


def positions(known, asked):
    index = WordIndex(pa.chunked_array([known]))
    return index.positions(pa.chunked_array([asked], pa.string())).tolist()


@given(st.lists(words, min_size=1, unique=True), st.lists(words))
def test_each_word_is_found_at_its_place(known, asked):
    assert positions(known, asked) == [known.index(w) if w in known else -1 for w in asked]


def test_words_with_one_hash_are_told_apart():
    left, right = "a", "b"
    for _ in range(11):  # Thue and Morse's words, which any polynomial hash of 64 bits confuses
        left, right = left + right, right + left
    assert len(set(string_hashes(pa.chunked_array([[left, right]])))) == 1
    assert positions([left, "x", right], [right, left]) == [2, 0]
    assert positions([left, "x"], [right, left]) == [-1, 0]
