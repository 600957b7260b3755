import gzip
import os
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sparknlp_embed import Tokenizer, Vectors
from sparknlp_embed.errors import InputError
from sparknlp_embed.vectors.files import reading

WORDS = ["null", "nan", "007", "école", "don't"]
FORMATS = {
    "word2vec": {},
    "fasttext": {},
    "glove": {"no_header": True},
    "word2vec-binary": {"binary": True},
}
matrices = arrays(
    np.float32, (5, 3), elements=st.floats(allow_nan=False, allow_infinity=False, width=32)
)


@given(
    matrices,
    st.sampled_from(list(FORMATS)),
    st.sampled_from(["a", "a.gz", "a.bz2", "a.xz"]),
)
def test_gensim_reads_an_export_exactly(tmp_path, matrix, file_format, name):
    Vectors(WORDS, matrix, Tokenizer()).export(tmp_path / name, file_format)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / name, **FORMATS[file_format])
    assert loaded.index_to_key == WORDS
    assert np.array_equal(loaded.vectors, matrix)


@given(
    matrices, st.sampled_from([{}, {"binary": True}, {"write_header": False}]), st.integers(1, 6)
)
def test_what_gensim_writes_loads_exactly(tmp_path, monkeypatch, matrix, options, limit):
    monkeypatch.setattr(reading, "_CHUNK_BYTES", 70)
    written = KeyedVectors(3)
    written.add_vectors(WORDS, matrix)
    written.save_word2vec_format(tmp_path / "a.gz", **options)
    loaded = Vectors.load(tmp_path / "a.gz", limit)
    assert loaded.words == WORDS[:limit]
    assert np.array_equal(loaded.matrix, matrix[:limit])


@pytest.mark.parametrize(
    "content",
    [
        "2 2\nNA 1 2\nnew york 3e0 -.5\n",
        "2 2\rNA 1 2\rnew york 3 -0.5\r",
        "NA 1 2 \nnew york 3 -0.5 ",
        "\ufeff2 2\r\nNA\t1\t2\r\n\r\nnew york  3  -0.5\r\n\r\n",
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.zip"])
@pytest.mark.parametrize("space", [" ", "\N{NO-BREAK SPACE}"])
def test_the_ways_that_text_files_come(tmp_path, content, name, space):
    content = content.replace("new york", f"new{space}york").encode()
    (tmp_path / "a.txt").write_bytes(content)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("README", "About")
        archive.writestr("a/a.vec", content)
    loaded = Vectors.load(tmp_path / name)
    assert (loaded.words, loaded.matrix.tolist()) == (
        ["NA", f"new{space}york"],
        [[1, 2], [3, -0.5]],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"3 2\na 1 2\nb 3 4\n", "line 1: the header says 3 words, but the file has 2"),
        (b"1 2\na 1 2\nb 3 4\n", "line 1: the header says 1 words, but the file has 2"),
        (b"2 3\na 1 2\nb 3 4\n", "line 1: the header says 3 dimensions"),
        (b"3 2\na 1 2\n\nb 3\nc 5 6\n", "line 4: expected a word and 2 numbers"),
        (b"a 1 2\nb c 3\nc 5 6\n", "line 2: expected 2 numbers .* 'c'"),
        (b"a 1 2\nb 0.125 3 4\nc 5 6\n", "line 2: the line has more than 2"),
        (b"a 1 2\nb 0.5 0.25c 3 4\nd 5 6\n", "line 2: the line has more than 2"),
        (b"a 1 2\rb 3 4\r\n", "line 1: .* lacks its line feed"),
        (b"0 a 1 2\n1 b 3 4\n", "has a number before each word"),
        (b"0.5 1 2\n0.25 3 4\n", "has numbers but no words"),
        (b"2 2\na 0,1 0,2\nb 0,3 0,4\n", "is not a vector file"),
        (b"a 1 2\nb nan 4\n", 'line 2: the vector of "b" is not finite'),
        (b"2 1\na \0\0\x80?\nb \0\0", "word 2: the file is cut short"),
        (b"Some prose.\nMore of it.\n", "is not a vector file"),
        (b"\x80\x04\x95...", "is a pickle"),
        (b"", "holds no vectors"),
    ],
)
def test_a_damaged_file_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "a.vec").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.vec,? {message}"):
        Vectors.load(tmp_path / "a.vec")


def test_a_repeated_word_keeps_its_first_vector_and_is_reported(tmp_path, caplog):
    (tmp_path / "a.vec").write_text("a 1 2\nb 3 4\na 5 6\nc 7 8\n")
    loaded = Vectors.load(tmp_path / "a.vec")
    assert (loaded.words, loaded.matrix[:, 0].tolist()) == (["a", "b", "c"], [1, 3, 7])
    assert 'repeats 1 word(s), such as "a"' in caplog.text


def test_a_zip_reads_back_and_binary_refuses_a_space(tmp_path):
    vectors = Vectors(["a b"], np.float32([[0.5, 2]]), Tokenizer())
    vectors.export(tmp_path / "a.txt.zip")
    assert zipfile.ZipFile(tmp_path / "a.txt.zip").read("a.txt") == b"1 2\na b 0.5 2\n"
    with pytest.raises(InputError, match="cannot hold the word 'a b'"):
        vectors.export(tmp_path / "a.bin", "word2vec-binary")


def test_an_export_writes_through_a_link_and_into_a_pipe(tmp_path):
    vectors = Vectors(["a"], np.float32([[0.5]]), Tokenizer())
    (tmp_path / "link").symlink_to(tmp_path / "target")
    vectors.export(tmp_path / "link")
    assert (tmp_path / "target").read_text() == "1 1\na 0.5\n"
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        vectors.export(tmp_path / "pipe")
        assert reader.read() == "1 1\na 0.5\n"


@pytest.mark.parametrize(
    ("content", "places"),
    [
        (b"4 2\na 1 2\n\t 3 4\ncaf\xc3 5 6\n  b 7 8\n", "line 3; line 4"),
        (b"3 2\na \0\0\x80?\0\0\0@\ncaf\xc3 \0\0\0\0\0\0\0\0\nb \0\0\xe0@\0\0\0A\n", "word 2"),
    ],
)
def test_a_few_words_that_are_no_text_are_left_out_and_named(tmp_path, caplog, content, places):
    (tmp_path / "a.vec").write_bytes(content)
    loaded = Vectors.load(tmp_path / "a.vec")
    assert (loaded.words, loaded.matrix.tolist()) == (["a", "b"], [[1, 2], [7, 8]])
    assert f"are left out: {places}\n" in caplog.text


def test_a_file_in_another_encoding_is_refused(tmp_path):
    lines = "".join(f"{'éa'[number % 2]}{number} 1 2\n" for number in range(40))
    (tmp_path / "a.vec").write_text(lines, "latin-1")
    with pytest.raises(InputError, match=r"(?s)20 of 40 words .*Save the file as UTF-8"):
        Vectors.load(tmp_path / "a.vec")


def test_a_files_words_are_looked_up_before_any_tokenizing(tmp_path):
    persian = "می\u200cخواهم"
    words = ["x", "ray", "x-ray", persian, "</s>", "new york", "straße", "9007199254740993"]
    Vectors(words, np.eye(8, dtype=np.float32), Tokenizer()).export(tmp_path / "a.vec")
    loaded = Vectors.load(tmp_path / "a.vec")
    assert np.array_equal(loaded.embed(words), np.eye(8))
    assert loaded.embed(f"“X-ray”, {persian}، x/ray").tolist() == [0.25] * 4 + [0] * 4
    assert loaded.rows(["STRASSE", 2**53 + 1, np.int64(2**53 + 1), 2**53]).tolist() == [6, 7, 7, -1]
    assert loaded["STRASSE"][6] == loaded[2**53 + 1][7] == 1


def test_a_files_word_is_found_beside_punctuation(tmp_path):
    words = ["u.s.", "#tag", "-5", "❤", "u", "tag", "5"]
    Vectors(words, np.eye(7, dtype=np.float32), Tokenizer()).export(tmp_path / "a.vec")
    found = Vectors.load(tmp_path / "a.vec").embed("(U.S.), #tag! a\xa0-5. ❤️")
    assert found.tolist() == [0.25] * 4 + [0] * 3


@pytest.mark.parametrize("word", ["a\nb", " a", "a\t"])
def test_a_token_that_would_not_read_back_is_refused(tmp_path, word):
    with pytest.raises(InputError, match="cannot hold the word"):
        Vectors([word], np.float32([[1]]), Tokenizer()).export(tmp_path / "a.vec")
