"""fastText's n-grams and its model file, beside fastText itself and gensim."""

import gzip
import os
import shutil
import subprocess

import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes, load_facebook_model, load_facebook_vectors
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer, Vectors, export, import_vectors
from sparknlp_embed.errors import InputError, UnknownWordError
from sparknlp_embed.training.subword_fit import add_subwords
from sparknlp_embed.vectors.character_ngrams import ngrams_of
from tests.corpora import write_lines

KNOWN = ["house", "houses", "straße", "straßen", "улица", "улицы", "a", "हिन्दी"]
UNKNOWN = ["housed", "hauptstraße", "улицами"]


def fasttext(*arguments, words=()):
    if not shutil.which("fasttext") and not os.environ.get("REQUIRE_ALL"):
        pytest.skip("fasttext is missing")
    command, text = ["fasttext", *map(str, arguments)], "\n".join(words).encode()
    return subprocess.run(command, input=text, capture_output=True, check=True).stdout.decode()


def printed_vectors(file, words):
    """fastText prints five digits."""
    lines = fasttext("print-word-vectors", file, words=words).splitlines()
    return np.array([line.split()[1:] for line in lines], float)


def assert_all_agree(vectors, file, words):
    ours = np.array([vectors[word] for word in words])
    np.testing.assert_allclose(load_facebook_vectors(file)[words], ours, atol=1e-6)
    np.testing.assert_allclose(printed_vectors(file, words), ours, atol=1e-5)


@pytest.fixture
def fitted():
    matrix = np.random.default_rng(0).uniform(-0.3, 0.3, (len(KNOWN), 6)).astype(np.float32)
    subwords = add_subwords(KNOWN, np.full(len(KNOWN), 50), matrix, 256, 2)
    return Vectors(KNOWN, matrix, Tokenizer(), subwords=subwords)


@pytest.fixture(scope="module")
def trained_by_fasttext(tmp_path_factory):
    text = write_lines(tmp_path_factory.mktemp("fasttext") / "text", [" ".join(KNOWN)] * 200)
    options = "-dim", 6, "-bucket", 300, "-minn", 2, "-maxn", 4, "-thread", 1, "-epoch", 1
    fasttext("cbow", "-input", text, "-output", text, *options)
    return text.with_suffix(".bin")


@given(st.lists(st.text(max_size=9), max_size=4), st.integers(1, 4), st.integers(0, 3))
def test_ngrams_are_hashed_as_gensim_hashes_them(words, shortest, more):
    hashes, offsets = ngrams_of(words, shortest, shortest + more)
    found = [sorted(own % 1_000_003) for own in np.split(hashes, offsets[1:])[:-1]]
    assert found == [
        sorted(ft_ngram_hashes(w, shortest, shortest + more, 1_000_003)) for w in words
    ]


def test_fasttext_and_gensim_give_our_vectors_from_an_export(tmp_path, fitted):
    fitted.export(file := tmp_path / "a.bin", "fasttext-binary")
    assert_all_agree(fitted, file, KNOWN + UNKNOWN)
    assert load_facebook_model(file).wv.index_to_key == KNOWN


def test_vectors_without_subwords_are_exported_too(tmp_path, fitted):
    plain = Vectors(KNOWN, fitted.matrix, Tokenizer())
    plain.export(file := tmp_path / "a.bin", "fasttext-binary")
    assert_all_agree(plain, file, KNOWN)
    assert Vectors.load(file).subwords is None


def test_we_give_fasttexts_vectors_from_its_file_and_from_an_import(tmp_path, trained_by_fasttext):
    import_vectors(tmp_path / "store", trained_by_fasttext)
    export(tmp_path / "store", again := tmp_path / "again.bin.gz", "fasttext-binary")
    for source in trained_by_fasttext, tmp_path / "store", again:
        assert_all_agree(vectors := Vectors.load(source), trained_by_fasttext, KNOWN + UNKNOWN)
        assert vectors.embedding_matrix(["house-houses", "<house>"])[1] == 0.5
        line_end = printed_vectors(trained_by_fasttext, ["</s>"])[0]
        np.testing.assert_allclose(vectors["</s>"], line_end, atol=1e-5)
    assert_all_agree(Vectors.load(again, limit=3), trained_by_fasttext, UNKNOWN)


@pytest.mark.parametrize("size", [10, 100, 400, 5000])
def test_a_model_that_is_cut_short_is_refused(tmp_path, trained_by_fasttext, size):
    (tmp_path / "a.bin.gz").write_bytes(gzip.compress(trained_by_fasttext.read_bytes()[:size]))
    with pytest.raises(InputError, match="cut short"):
        Vectors.load(tmp_path / "a.bin.gz")


def test_a_classifier_is_refused(tmp_path):
    text = write_lines(tmp_path / "text", ["__label__a one", "__label__b two"])
    fasttext("supervised", "-input", text, "-output", text, "-thread", 1, "-dim", 2)
    with pytest.raises(InputError, match="is a fastText classifier"):
        Vectors.load(text.with_suffix(".bin"))


def test_a_word_without_a_trained_ngram_is_an_error_although_its_buckets_are_filled(fitted):
    assert fitted.subwords.sums(ngrams_of(["xylophon"])).any()
    with pytest.raises(UnknownWordError, match="xylophon"):
        fitted["xylophon"]
    assert not fitted.embed("xylophon").any()
