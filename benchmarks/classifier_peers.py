"""Classifying with scikit-learn and fastText."""

import random
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import quote, unquote

from product import CORES
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

COSTS = {"logistic": 10, "svm": 0.5}
# For each of the product's models: the same in scikit-learn, and the longest n-grams to try.
RECIPES = {
    "logistic": (LogisticRegression(alpha=1 / COSTS["logistic"], max_iter=1000), [1, 2]),
    "naive_bayes": (MultinomialNB(alpha=0.1), [1, 2]),
    "svm": (LinearSVC(C=COSTS["svm"]), [1, 2]),
    "tree": (DecisionTreeClassifier(max_depth=20, random_state=0), [1]),
}


def tfidf(ngrams: int) -> TfidfVectorizer:
    return TfidfVectorizer(ngram_range=(1, ngrams), min_df=2, sublinear_tf=True)


def scikit_learn(model: BaseEstimator, ngrams: int, texts: list, labels) -> tuple[Pipeline, float]:
    """The fitted pipeline, and its seconds."""
    start = time.perf_counter()
    pipeline = make_pipeline(tfidf(ngrams), clone(model)).fit(texts, labels)
    return pipeline, time.perf_counter() - start


def fasttext_line(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower())) + "\n"


def fasttext_train(
    folder: Path, texts: list[str], labels: list[list[str]], options: str = "-lr 1 -epoch 25"
) -> float:
    """Write `model.bin`, as fastText's own tutorial does, and return the seconds."""
    start = time.perf_counter()
    lines = [
        "".join(f"__label__{quote(label)} " for label in own) + fasttext_line(text)
        for text, own in zip(texts, labels, strict=True)
    ]
    random.Random(0).shuffle(lines)  # which it needs
    (folder / "rows").write_text("".join(lines))
    command = (
        f"fasttext supervised {options} -wordNgrams 2 -thread {CORES} -input rows -output model"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def fasttext_answers(folder: Path, texts: list[str], *options: str) -> list[list[str]]:
    command, asked = ["fasttext", "predict", "model.bin", "-", *options], map(fasttext_line, texts)
    lines = subprocess.check_output(command, cwd=folder, input="".join(asked), text=True)
    return [
        [unquote(word.removeprefix("__label__")) for word in line.split()]
        for line in lines.splitlines()
    ]
