"""The classical models beside scikit-learn's same recipe, and prediction beside fastText's.

python benchmarks/classifier_speed.py training TRAIN TEST [--label-column NAME] [--copies N]
python benchmarks/classifier_speed.py prediction TRAIN TEXT [--copies N...]
"""

import argparse
import gzip
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from classifier_peers import COSTS, RECIPES, fasttext_line, fasttext_train, tfidf
from labelled import classify, read_labelled
from product import BIN, CORES
from scores import print_row
from sklearn.base import clone
from sklearn.metrics import accuracy_score

import sparknlp_embed as embed
from sparknlp_embed.runtime.spark import spark_cluster


def training(options: argparse.Namespace, folder: Path) -> None:
    """In a warm application. scikit-learn has the texts in memory; the product reads a file."""
    texts, labels = (
        own * options.copies[0] for own in read_labelled(options.train, options.column)
    )
    new, right = read_labelled(options.other, options.column)
    rows = (json.dumps({"text": t, "label": k}) + "\n" for t, k in zip(texts, labels, strict=True))
    (file := folder / "rows.jsonl").write_text("".join(rows))

    def ours(model: str, ngrams: int) -> tuple[float, Path]:
        cost = {"cost": COSTS[model]} if model in COSTS else {}
        fixed = {"model": model, "features": "tfidf", "ngrams": ngrams, "characters": False}
        store = Path(tempfile.mkdtemp(dir=folder))
        told = embed.train_classifier(store, file, embed.Settings(classifier=fixed | cost))
        return sum(told["seconds"].values()), store

    with spark_cluster(None, 1, None) as cluster:
        cluster.context.setLogLevel("OFF")
        ours("svm", 1)  # the imports, in the driver and the tasks
        for ngrams in options.ngrams:
            start, terms = time.perf_counter(), tfidf(ngrams)
            features, counting = terms.fit_transform(texts), [time.perf_counter() - start]
            asked = terms.transform(new)
            for model in (model for model, recipe in RECIPES.items() if ngrams in recipe[1]):
                fitting, seconds = [], []
                for turn in range(options.turns):
                    start = time.perf_counter()
                    peer = clone(RECIPES[model][0]).fit(features, labels)
                    fitting.append(time.perf_counter() - start)
                    if turn:
                        start = time.perf_counter()
                        tfidf(ngrams).fit_transform(texts)
                        counting.append(time.perf_counter() - start)
                    own, store = ours(model, ngrams)
                    seconds.append(own)
                own = statistics.median(seconds)
                theirs = statistics.median(counting) + statistics.median(fitting)
                answers = embed.Classifier.load(store).predict(new)
                cells = {"Model": model, "n-grams": ngrams, "Seconds": f"{own:.2f}"}
                cells |= {"scikit-learn's": f"{theirs:.2f}", "Ratio": f"{theirs / own:.1f}"}
                cells["Accuracy"] = f"{accuracy_score(right, answers):.4f}"
                cells["Theirs"] = f"{accuracy_score(right, peer.predict(asked)):.4f}"
                print_row(cells, header=(model, ngrams) == ("logistic", options.ngrams[0]))


def prediction(options: argparse.Namespace, folder: Path) -> None:
    """Whole commands. fastText has a process on each core, and its text cleaned beforehand."""
    store, column = folder / "store", {"input.label_column": options.column}
    classify("train", "--input", options.train, "--output", store, settings=column)
    texts, labels = read_labelled(options.train, options.column)
    fasttext_train(folder, texts, [[label] for label in labels], "-epoch 1")  # as fast as with more
    with (gzip.open if options.other.suffix == ".gz" else open)(options.other, "rt") as file:
        lines = file.readlines()
    shares = ["".join(map(fasttext_line, lines[core::CORES])) for core in range(CORES)]
    for copies in options.copies:
        for name, content in [("text.txt", "".join(lines)), *enumerate(shares)]:
            with (folder / str(name)).open("w") as file:
                file.writelines([content] * copies)
        start = time.perf_counter()
        command = "fasttext predict model.bin {0} > {0}.out"
        for peer in [
            subprocess.Popen(command.format(n), shell=True, cwd=folder) for n in range(CORES)
        ]:
            peer.wait()
        theirs, start = time.perf_counter() - start, time.perf_counter()
        arguments = ["predict", store, "--input", folder / "text.txt", "--output", folder / "out"]
        peak = peak_of([BIN / "sparknlp-embed", "classify", *arguments])
        own, size = time.perf_counter() - start, (folder / "text.txt").stat().st_size
        shutil.rmtree(folder / "out")
        cells = {"MB": f"{size / 1e6:,.0f}", "Seconds": f"{own:.1f}", "fastText's": f"{theirs:.1f}"}
        cells |= {"Ratio": f"{theirs / own:.1f}", "Peak of a process, MB": f"{peak / 1e6:,.0f}"}
        print_row(cells, header=copies == options.copies[0])


def peak_of(command: list) -> int:
    """Run a command, and return the most memory that any one of its processes held."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        try:
            peak = max(peak, *(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.Error:
            continue
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(process.returncode)
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=["training", "prediction"])
    parser.add_argument("train", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--label-column", dest="column", default="label")
    parser.add_argument("--copies", type=int, nargs="+", default=[1])
    parser.add_argument("--ngrams", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (training if options.experiment == "training" else prediction)(options, Path(folder))


if __name__ == "__main__":
    main()
