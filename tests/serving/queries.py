"""The small package's tests. test_wheel.py runs them in an environment that has only that.

`answers` is also run by the whole product, whose results they must equal.
"""

import json
import os
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import sparknlp_embed as embed

TEXTS = ["class0word1 common2", "Class1word3, <b>naïve</b> 北京 😍", "class2wordd", ""]


def answers(store):
    vectors, tfidf = embed.Vectors.load(store), embed.Tfidf.load(store)
    classifier, encoder = embed.Classifier.load(store), embed.Encoder.load(store)
    many = classifier.predict([" ".join(TEXTS * 20)] * 3000)  # as the whole product uses Numba for
    return {
        "words": embed.Tokenizer(stemming=True, stop_words="pl", mask="emails").tokenize(TEXTS[1]),
        "similar": [word for word, _ in vectors.most_similar("class0word1")],
        "vectors": vectors.embed(TEXTS).round(4).tolist(),
        "tfidf": tfidf.transform(TEXTS).toarray().round(4).tolist(),
        "found": [[name for name, _ in found] for found in tfidf.search(TEXTS[:2], 3)],
        "nearest": tfidf.most_similar(TEXTS[0], top=1)[0][0],
        "ids": encoder.padded(TEXTS).tolist(),
        "hot": encoder.multi_hot(TEXTS).indices.tolist(),
        "labels": [classifier.predict(TEXTS, top=2), many[-1]],
        "scores": classifier.scores(TEXTS).round(4).tolist(),
    }


@pytest.fixture
def store():
    return Path(os.environ["STORE"])


def test_nothing_heavy_is_there():
    assert not any(map(find_spec, ["pyspark", "tensorflow", "keras", "numba", "sklearn", "pandas"]))


def test_it_answers_as_the_whole_product_does(store):
    assert answers(store) == json.loads((store.parent / "answers.json").read_text())


def test_vector_files_are_written_and_read(store, tmp_path):
    vectors = embed.Vectors.load(store)
    vectors.export(tmp_path / "a.bin", "fasttext-binary")
    assert embed.Vectors.load(tmp_path / "a.bin")["common1"] == pytest.approx(
        vectors["common1"], abs=1e-4
    )
    assert vectors.refreshed() is vectors


@pytest.mark.parametrize(
    ("use", "package"),
    [
        (lambda store: embed.train, "sparknlp-embed,"),
        (lambda store: import_module("sparknlp_embed.ml"), "sparknlp-embed,"),
        (lambda store: embed.Classifier.load(f"{store}@net"), "sparknlp-embed,"),
        (lambda store: embed.Tfidf.load(store).spark_vectors(None), "sparknlp-embed,"),
        (lambda store: embed.Vectors.load("s3://bucket/store"), r"sparknlp-embed-serving\[clouds]"),
        (lambda store: embed.Vectors.load("hdfs:///store"), r"sparknlp-embed-serving\[hdfs]"),
        (lambda store: embed.Tokenizer(lemmatization=True), r"sparknlp-embed-serving\[lemmas]"),
    ],
)
def test_anything_else_names_what_to_install(store, use, package):
    with pytest.raises(ImportError, match=f"Install the package {package}"):
        use(store)


def test_so_does_the_command():
    program = Path(sys.executable).with_name("sparknlp-embed")
    done = subprocess.run([program, "info"], capture_output=True, text=True)
    assert done.returncode == 2 and "Install the package sparknlp-embed," in done.stderr
