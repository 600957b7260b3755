import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import murmurhash3_32

from sparknlp_embed import Encoder, Settings, features
from tests.corpora import query, write_lines

LINES = ["a a a b b c", "b a rare", "?"]
sides = st.sampled_from(["pre", "post"])


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequences")
    settings = Settings(vocabulary={"min_count": 2}, sequences={"length": 4, "padding": "pre"})
    corpus = write_lines(folder / "a.txt", LINES)
    return folder / "store", features(folder / "store", corpus, settings, spark=spark)


def test_the_table_and_python_agree_with_a_worked_example(store):
    folder, summary = store
    expected = [[2, 2, 2, 3], [0, 3, 2, 1], [0, 0, 0, 0]]
    rows = query(summary, "select token_ids, hot_ids from sequences order by document_id")
    assert rows == list(zip(expected, [[2, 3], [1, 2, 3], []], strict=True))
    encoder = Encoder.load(folder)
    assert encoder.sequences(LINES) == encoder.padded(LINES).tolist() == expected
    assert encoder.multi_hot(LINES).toarray().tolist() == [[0, 0, 1, 1], [0, 1, 1, 1], [0] * 4]
    assert np.array_equal(encoder.one_hot(LINES[1]).toarray(), np.eye(4)[expected[1]])


def test_a_cap_makes_rarer_words_unknown(store):
    encoder = Encoder.load(store[0], max_words=1, length=None)
    assert (encoder.sequences(["b A zebra", None]), encoder.size) == ([[1, 2, 1], []], 3)
    assert encoder.padded(["a", "a a"]).tolist() == [[0, 2], [2, 2]]


@given(st.lists(st.text("abé", max_size=7), min_size=1), st.integers(1, 5), sides, sides)
def test_hashing_and_padding_equal_scikit_learns_and_keras(texts, length, padding, truncating):
    ids = [[2 + abs(murmurhash3_32(word)) % 50 for word in text] for text in texts]
    expected = keras.utils.pad_sequences(ids, length, padding=padding, truncating=truncating)
    encoder = Encoder.hashing(50, length=length, padding=padding, truncating=truncating)
    assert np.array_equal(encoder.padded(list(map(" ".join, texts))), expected)
