"""`pooled` and `flatten` beside plain Keras, on the same validation split and the same words.

python benchmarks/networks.py TRAIN [--label-column NAME] [--seeds N...]
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import keras
import numpy as np
from labelled import classify, read_labelled
from scores import print_row

from sparknlp_embed import Tokenizer
from sparknlp_embed.classifiers.split import VALIDATION, assign_levels
from sparknlp_embed.text.hashed_terms import text_keys

WORDS, LENGTH = 10_000, 500


def plain_keras(
    model: str, texts: list[str], classes: np.ndarray, share: float, seed: int
) -> tuple[float, float]:
    """The best epoch's validation accuracy, and the seconds of `fit` alone."""
    tokens = Tokenizer().encode(texts)
    held = assign_levels(text_keys(tokens), classes, share, seed) == VALIDATION
    counts = Counter(word for words in tokens.select(~held).to_lists() for word in words)
    ids = {word: number for number, (word, _) in enumerate(counts.most_common(WORDS), 2)}
    lists = [[ids.get(word, 1) for word in words] for words in tokens.to_lists()]
    rows = keras.utils.pad_sequences(lists, LENGTH)
    keras.utils.set_random_seed(seed)
    layers, is_pooled = keras.layers, model == "pooled"
    network = keras.Sequential(
        [
            layers.Embedding(WORDS + 2, 50 if is_pooled else 8),
            layers.GlobalAveragePooling1D() if is_pooled else layers.Flatten(),
            layers.Dense(classes.max() + 1, "softmax"),
        ]
    )
    network.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    start, validation = time.perf_counter(), (rows[held], classes[held])
    fitted = network.fit(rows[~held], classes[~held], 32, 10, verbose=0, validation_data=validation)
    return max(fitted.history["val_accuracy"]), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("--label-column", default="label")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--flatten-rows", type=int, default=6000, help="to train `flatten` on")
    options = parser.parse_args()
    texts, labels = read_labelled(options.train, options.label_column)
    classes = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    shares = {"pooled": 0.2, "flatten": 1 - options.flatten_rows / len(texts)}
    for number, (model, seed) in enumerate((m, s) for m in shares for s in options.seeds):
        settings = {
            "input.label_column": options.label_column,
            "classifier.model": model,
            "classifier.validation_share": shares[model],
            "training.seed": seed,
            "training.workers": options.workers,
        }
        with tempfile.TemporaryDirectory() as store:
            told, whole = classify(
                "train", "--input", options.train, "--output", store, settings=settings
            )
        accuracy, seconds = plain_keras(model, texts, classes, shares[model], seed)
        cells = {
            "Model": model,
            "Seed": seed,
            "Training rows": told["rows"]["training"],
            "Accuracy": f"{told['validation']['accuracy']:.4f}",
            "Keras'": f"{accuracy:.4f}",
            "Training, s": f"{told['seconds']['classify']:.1f}",
            "Keras' fit, s": f"{seconds:.1f}",
            "Whole command, s": f"{whole:.1f}",
        }
        print_row(cells, header=not number)


if __name__ == "__main__":
    main()
