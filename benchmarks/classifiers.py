"""Train each classifier with default settings, beside scikit-learn's recipes and fastText.

python benchmarks/classifiers.py TRAIN TEST [--label-column NAME] [--models MODEL...]
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import get_args

from classifier_peers import RECIPES, fasttext_answers, fasttext_train, scikit_learn
from labelled import classify, read_labelled
from product import train
from scores import print_row
from sklearn.metrics import accuracy_score, f1_score

from sparknlp_embed.config.classifier import ModelName


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--label-column", default="label")
    parser.add_argument(
        "--models", nargs="+", choices=get_args(ModelName), default=get_args(ModelName)
    )
    parser.add_argument("--no-peers", dest="peers", action="store_false")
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
            for ngrams in RECIPES[model][1] if model in RECIPES and options.peers else ():
                pipeline, seconds = scikit_learn(RECIPES[model][0], ngrams, texts, labels)
                tell_peer(f"scikit-learn {model}, {ngrams}-grams", pipeline.predict(new), seconds)
            if model == "linear" and options.peers and shutil.which("fasttext"):
                seconds = fasttext_train(folder, texts, [[label] for label in labels])
                tell_peer("fastText", [own[0] for own in fasttext_answers(folder, new)], seconds)


if __name__ == "__main__":
    main()
