import os

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sparknlp_embed import Tokenizer, Vectors
from sparknlp_embed.errors import UnknownWordError

WORDS = ["null", "nan", "007", "école", "don't"]
numbers = st.floats(allow_nan=False, allow_infinity=False, width=32)


@given(arrays(np.float32, (5, 3), elements=numbers), st.sampled_from(["a.txt", "a.txt.gz"]))
def test_gensim_reads_an_export_exactly(tmp_path, matrix, name):
    Vectors(WORDS, matrix, Tokenizer()).export(tmp_path / name)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / name)
    assert loaded.index_to_key == WORDS
    assert np.array_equal(loaded.vectors, matrix)


def test_neighbours_equal_gensims(trained_store, tmp_path):
    vectors = Vectors.load(trained_store)
    vectors.export(tmp_path / "a.txt")
    expected = KeyedVectors.load_word2vec_format(tmp_path / "a.txt").most_similar("t3w4", topn=40)
    found = vectors.most_similar("t3w4", 40)
    assert dict(found) == pytest.approx(dict(expected), abs=1e-5)
    assert [score for _, score in found] == sorted(dict(found).values(), reverse=True)


def test_queries_pass_through_the_tokenizer():
    vectors = Vectors(WORDS, np.eye(5, dtype=np.float32), Tokenizer())
    assert vectors["E\u0301COLE!"].tolist() == [0, 0, 0, 1, 0]
    assert ("DON’T" in vectors, "cat" in vectors, "null nan" in vectors) == (True, False, False)
    assert len(vectors.most_similar("nan", 99)) == 4
    with pytest.raises(UnknownWordError, match="Near spellings: école"):
        vectors["écoles"]


def test_an_export_writes_through_a_link_and_into_a_pipe(tmp_path):
    vectors = Vectors(["a"], np.float32([[0.5]]), Tokenizer())
    (tmp_path / "link").symlink_to(tmp_path / "target")
    vectors.export(tmp_path / "link")
    assert (tmp_path / "target").read_text() == "1 1\na 0.5\n"
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        vectors.export(tmp_path / "pipe")
        assert reader.read() == "1 1\na 0.5\n"
