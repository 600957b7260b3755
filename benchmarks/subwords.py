"""Vectors with subwords beside fastText's skip-gram, both with their default settings.

python benchmarks/subwords.py CORPUS.txt[.gz] EVALUATION_FILE... [--gensim] [--keep FOLDER]

Each is trained twice: on the corpus, and on the corpus without some words of middling frequency.
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import smart_open
from gensim.models.fasttext import load_facebook_vectors
from gensim_peer import run_gensim
from product import CORES, train
from scores import print_row, score, score_cells, typos_of
from timing import timed
from word_vectors import tokenize_in_python

from sparknlp_embed import Vectors
from sparknlp_embed.errors import UnknownWordError

LEFT_OUT, MIDDLING, TOP = 2000, slice(5000, 25_000), 10


@dataclass(frozen=True)
class Model:
    name: str
    seconds: float  # of the whole command
    words: Sequence[str]
    vectors: object  # which takes a word in brackets

    def units(self, words: Sequence[str]) -> np.ndarray:
        """A word that is refused gets zeros, and so finds nothing."""
        matrix = np.zeros((len(words), len(self.vectors[self.words[0]])), np.float32)
        for row, word in enumerate(words):
            try:
                matrix[row] = self.vectors[word]
            except UnknownWordError, KeyError:
                continue
        return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)


def fasttext_model(tokens: Path) -> Model:
    """gensim reads the file, so that the product has no part in fastText's figures."""
    command = ["fasttext", "skipgram", "-input", tokens, "-output", tokens.with_suffix("")]
    command += ["-thread", str(CORES), "-verbose", "0"]
    seconds, _ = timed(lambda: subprocess.run(command, check=True))
    vectors = load_facebook_vectors(tokens.with_suffix(".bin"))
    return Model("fastText", seconds, vectors.index_to_key, vectors)


def product_model(corpus: Path, store: Path) -> Model:
    seconds, vectors = train(store, corpus).seconds, Vectors.load(store)
    return Model("sparknlp-embed", seconds, vectors.words, vectors)


def nearest(queries: np.ndarray, among: np.ndarray) -> np.ndarray:
    blocks = np.array_split(queries, len(queries) // 500 + 1)
    found = np.vstack([np.argpartition(-b @ among.T, TOP, axis=1)[:, :TOP] for b in blocks])
    return np.where(queries.any(axis=1, keepdims=True), found, -1)


def typos_found(model: Model, words: list[str]) -> float:
    typos = typos_of(words)
    found = nearest(model.units([*typos.values()]), model.units(words))
    return float((found == np.array([*typos])[:, None]).any(axis=1).mean())


def neighbours_found(full: Model, without: Model, left_out: list[str], others: list[str]) -> float:
    """The share of the left-out words' neighbours in `full` that `without` finds by spelling."""
    wanted, found = (nearest(m.units(left_out), m.units(others)) for m in (full, without))
    return float((wanted[:, :, None] == found[:, None, :]).sum() / wanted.size)


def semantic_part(sets: list[Path], folder: Path) -> list[Path]:
    """The first five sections of Mikolov's analogies, if they are among `sets`."""
    for path in sets:
        before, found, _ = path.read_text(encoding="utf-8").partition(": gram1-")
        if found and before:
            (folder / "semantic.txt").write_text(before, encoding="utf-8")
            return [folder / "semantic.txt"]
    return []


def compare(options: argparse.Namespace, folder: Path) -> None:
    tokens = folder / "tokens.txt"
    with smart_open.open(options.corpus, encoding="utf-8") as lines:
        tokenize_in_python(lines, tokens)
    models = [fasttext_model(tokens), product_model(options.corpus, folder / "store")]
    if options.gensim:
        peer = run_gensim(tokens, "skipgram", 100)
        peer.vectors.save(str(folder / "gensim.kv"))
        models.append(Model("gensim", peer.whole_seconds, peer.vectors.index_to_key, peer.vectors))
    shared = set.intersection(*(set(model.words) for model in models))
    words = [word for word in models[1].words if word in shared]
    for model in models:
        matrix = model.units(words)
        cells = {"Trainer": model.name, "Whole command": f"{model.seconds:.1f} s"}
        cells |= {"fastText's over that": f"{models[0].seconds / model.seconds:.1f}"}
        cells |= score_cells(score(words, matrix, options.sets))
        parts = score(words, matrix, semantic_part(options.sets, folder))
        print_row(cells | {k: f"{v:.3f}" for k, v in parts.items()}, header=model is models[0])

    if not options.scores_only:
        compare_unknown_words(models, words, folder)


def compare_unknown_words(models: list[Model], words: list[str], folder: Path) -> None:
    tokens, rest = folder / "tokens.txt", folder / "rest.txt"
    middling = words[MIDDLING] or words[len(words) // 2 :]
    left_out = random.Random(0).sample(middling, min(LEFT_OUT, len(middling) // 10))
    dropped = set(left_out)
    with tokens.open(encoding="utf-8") as lines, rest.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(w for w in x.split() if w not in dropped) + "\n" for x in lines)
    others = [word for word in words if word not in dropped]
    retrained = fasttext_model(rest), product_model(rest, folder / "rest-store")
    # The product splits a few of the peers' tokens, and may so come by a word after all.
    left_out = sorted(dropped.difference(*(model.words for model in retrained)))
    for own, without in zip(models, retrained, strict=False):
        cells = {"Trainer": own.name, "Typos": f"{typos_found(own, words):.3f}"}
        for full in models:
            found = neighbours_found(full, without, left_out, others)
            cells[f"Neighbours in {full.name}"] = f"{found:.3f}"
        print_row(cells, header=own is models[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    parser.add_argument("sets", type=Path, nargs="+", help="similarity and analogy files")
    parser.add_argument("--gensim", action="store_true", help="also gensim's skip-gram")
    parser.add_argument("--scores-only", action="store_true", help="train each only once")
    parser.add_argument("--keep", type=Path, help="a new folder, in which the models stay")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if options.keep:
            options.keep.mkdir(parents=True)
        compare(options, options.keep or Path(temporary))


if __name__ == "__main__":
    main()
