"""Default settings on a rare class, and on texts with several labels, beside the peers.

python benchmarks/real_labels.py rare TRAIN TEST [--seeds N] [--models MODEL...]
python benchmarks/real_labels.py several TRAIN TEST [--label-column NAME] [--models MODEL...]
"""

import argparse
import json
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
from classifier_peers import RECIPES, fasttext_answers, fasttext_train, scikit_learn
from labelled import read_labelled
from scores import print_row
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import sparknlp_embed as embed

Rows = list[tuple[str, object]]


def trained(folder: Path, rows: Rows, model: str) -> embed.Classifier:
    folder = Path(tempfile.mkdtemp(dir=folder))
    lines = (json.dumps({"text": text, "label": label}) + "\n" for text, label in rows)
    (folder / "rows.jsonl").write_text("".join(lines))
    settings = embed.Settings(classifier={"model": model})
    embed.train_classifier(folder / "store", folder / "rows.jsonl", settings)
    return embed.Classifier.load(folder / "store")


def rare(options: argparse.Namespace, folder: Path, *sides: Rows) -> None:
    """The last label is thinned to a share of the rows, in both files. A cell is its F1."""
    positive, is_first = max(label for _, label in sides[0]), True

    def thinned(rows: Rows, share: float, seed: int) -> Rows:
        others = [row for row in rows if row[1] != positive]
        own = [row for row in rows if row[1] == positive]
        return others + random.Random(seed).sample(own, round(len(others) * share / (1 - share)))

    for share, seed in ((share, seed) for share in (0.1, 0.03) for seed in range(options.seeds)):
        training, test = (thinned(rows, share, seed) for rows in sides)
        new, right = map(list, zip(*test, strict=True))
        found = {model: trained(folder, training, model).predict(new) for model in options.models}
        for ngrams, cost in (1, 1), (1, 10), (2, 1), (2, 10):
            peer = LogisticRegression(alpha=1 / cost, class_weight="balanced", max_iter=1000)
            pipeline, _ = scikit_learn(peer, ngrams, *zip(*training, strict=True))
            found[f"scikit-learn, {ngrams}-grams, C {cost}"] = pipeline.predict(new)
        cells = {
            name: f"{f1_score(right, labels, labels=[positive], average='macro'):.3f}"
            for name, labels in found.items()
        }
        print_row({"Share": f"{share:.0%}", "Seed": seed} | cells, header=is_first)
        is_first = False


def several(options: argparse.Namespace, folder: Path, *sides: Rows) -> None:
    """The rows of each file are joined in ones, twos and threes, each row once."""

    def joined(rows: Rows) -> Rows:
        rows, groups = random.Random(0).sample(rows, len(rows)), []
        while rows:
            groups.append([rows.pop() for _ in range(min(len(groups) % 3 + 1, len(rows)))])
        return [(" ".join(t for t, _ in own), sorted({k for _, k in own})) for own in groups]

    training, test = map(joined, sides)
    (texts, labels), (new, right) = (
        map(list, zip(*rows, strict=True)) for rows in (training, test)
    )
    binarizer = MultiLabelBinarizer().fit(labels)

    def tell(name: str, answers: list[list[str]], header: bool = False) -> None:
        both = binarizer.transform(right), binarizer.transform(answers)
        means = {k: f1_score(*both, average=k.lower(), zero_division=0) for k in ("Micro", "Macro")}
        print_row({"Model": name} | {f"{k} F1": f"{v:.3f}" for k, v in means.items()}, header)

    for model in options.models:
        tell(model, trained(folder, training, model).predict(new), model == options.models[0])
    for ngrams in RECIPES["svm"][1]:
        for svm in LinearSVC(), LinearSVC(C=10), LinearSVC(class_weight="balanced"):
            targets = binarizer.transform(labels)
            pipeline, _ = scikit_learn(OneVsRestClassifier(svm), ngrams, texts, targets)
            answers = binarizer.inverse_transform(np.asarray(pipeline.predict(new)))
            tell(f"scikit-learn, {ngrams}-grams, {svm}", answers)
    for epochs in (25, 100) if shutil.which("fasttext") else ():
        fasttext_train(folder, texts, labels, f"-loss ova -lr 0.5 -epoch {epochs}")
        for threshold in "0.5", "0.2", "0.05":
            answers = fasttext_answers(folder, new, "-1", threshold)
            tell(f"fastText ova, {epochs} epochs, threshold {threshold}", answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["rare", "several"])
    parser.add_argument("files", type=Path, nargs=2)
    parser.add_argument("--label-column", default="label")
    parser.add_argument("--models", nargs="+", default=["linear"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    sides = (read_labelled(file, options.label_column) for file in options.files)
    with tempfile.TemporaryDirectory() as folder:
        experiment = rare if options.experiment == "rare" else several
        experiment(options, Path(folder), *([*zip(*side, strict=True)] for side in sides))


if __name__ == "__main__":
    main()
