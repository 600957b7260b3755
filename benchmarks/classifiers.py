"""Train each classifier with default settings, beside scikit-learn's recipes and fastText.

python benchmarks/classifiers.py TRAIN TEST [--label-column NAME] [--models MODEL...]
"""

import argparse
import random
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import get_args

from labelled import classify, read_labelled
from product import CORES, train
from scores import print_row
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sparknlp_embed.config.classifier import ModelName

RECIPES = {
    "logistic": (LogisticRegression(C=10, max_iter=1000), [1, 2]),
    "naive_bayes": (MultinomialNB(alpha=0.1), [1, 2]),
    "svm": (LinearSVC(C=0.5), [1, 2]),
    "tree": (DecisionTreeClassifier(max_depth=20, random_state=0), [1]),
}


def scikit_learn(
    model: str, ngrams: int, texts: list[str], labels: list[str], new: list[str]
) -> tuple[list[str], float]:
    terms = TfidfVectorizer(ngram_range=(1, ngrams), min_df=2, sublinear_tf=True)
    start = time.perf_counter()
    pipeline = make_pipeline(terms, RECIPES[model][0]).fit(texts, labels)
    seconds = time.perf_counter() - start
    return pipeline.predict(new), seconds


def fasttext(
    texts: list[str], labels: list[str], new: list[str], folder: Path
) -> tuple[list[str], float]:
    """With the settings of its own tutorial, and shuffled rows, which it needs."""

    def words(text: str) -> str:
        return " ".join(re.findall(r"\w+", text.lower()))

    start, classes = time.perf_counter(), sorted(set(labels))
    lines = [
        f"__label__{classes.index(k)} {words(t)}\n" for t, k in zip(texts, labels, strict=True)
    ]
    random.Random(0).shuffle(lines)
    (folder / "rows").write_text("".join(lines))
    options = f"-lr 1 -epoch 25 -wordNgrams 2 -thread {CORES} -input rows -output model".split()
    subprocess.run(
        ["fasttext", "supervised", *options], cwd=folder, check=True, capture_output=True
    )
    seconds, asked = time.perf_counter() - start, "".join(f"{words(text)}\n" for text in new)
    answers = subprocess.check_output(
        ["fasttext", "predict", "model.bin", "-"], cwd=folder, input=asked, text=True
    )
    return [classes[int(line.removeprefix("__label__"))] for line in answers.splitlines()], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--label-column", default="label")
    parser.add_argument(
        "--models", nargs="+", choices=get_args(ModelName), default=get_args(ModelName)
    )
    options, rows = parser.parse_args(), []
    texts, labels = read_labelled(options.train, options.label_column)
    new, right = read_labelled(options.test, options.label_column)

    def tell(
        name: str, accuracy: float, f1: float, seconds: float, whole: float | None = None
    ) -> None:
        rows.append({"Model": name, "Accuracy": f"{accuracy:.4f}", "F1": f"{f1:.4f}"})
        times = {
            "Training, s": f"{seconds:.1f}",
            "Whole command, s": f"{whole:.1f}" if whole else "",
        }
        print_row(rows[-1] | times, header=len(rows) == 1)

    def tell_peer(name: str, predicted: list[str], seconds: float) -> None:
        tell(
            name,
            accuracy_score(right, predicted),
            f1_score(right, predicted, average="macro"),
            seconds,
        )

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for model in options.models:
            settings = {"input.label_column": options.label_column, "classifier.model": model}
            if model == "bilstm":  # on frozen skip-gram vectors of the training texts
                train(folder / "vectors", options.train)
                settings["classifier.embeddings"] = folder / "vectors"
            store = folder / model
            told, whole = classify(
                "train", "--input", options.train, "--output", store, settings=settings
            )
            found, _ = classify("evaluate", store, "--input", options.test)
            tell(model, found["accuracy"], found["f1"], sum(told["seconds"].values()), whole)
            for ngrams in RECIPES[model][1] if model in RECIPES else ():
                tell_peer(
                    f"scikit-learn {model}, {ngrams}-grams",
                    *scikit_learn(model, ngrams, texts, labels, new),
                )
            if model == "linear" and shutil.which("fasttext"):
                tell_peer("fastText", *fasttext(texts, labels, new, folder))


if __name__ == "__main__":
    main()
