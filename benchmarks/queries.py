"""Loading, neighbours and analogies beside gensim, on 400,000 words by 100 dimensions."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from product import BIN
from scores import print_row
from timing import timed

from sparknlp_embed import Vectors, evaluate, import_vectors

DIMENSIONS = 100


def write_vectors(trained: Vectors, size: int, file: Path) -> None:
    """The trained words, and then noisy copies of the rarer half, with GloVe's five decimals."""
    generator = np.random.default_rng(0)
    copied = generator.integers(len(trained) // 2, len(trained), size - len(trained))
    noise = generator.normal(0, trained.matrix.std(), (len(copied), DIMENSIONS))
    matrix = np.vstack([trained.matrix, trained.matrix[copied] + noise]).round(5)
    words = [*trained.words, *(f"extra_{number}" for number in range(len(copied)))]
    Vectors(words, matrix.astype(np.float32), trained.tokenizer).export(file)


def compare(name: str, ours, theirs, same, repeats: int = 1):
    (own, result), (peer, expected) = timed(ours, repeats), timed(theirs, repeats)
    cells = {"Work": name, "Ours, s": f"{own:.3g}", "gensim, s": f"{peer:.3g}"}
    cells |= {"Times as fast": f"{peer / own:.1f}", "Same result": same(result, expected)}
    print_row(cells, header=name == "Load a text file")
    return result, expected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="of 100 dimensions")
    parser.add_argument("analogies", type=Path)
    parser.add_argument("--words", type=int, default=400_000, help="at least 2,000")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file, store = Path(folder) / "vectors.txt", Path(folder) / "store"
        write_vectors(Vectors.load(options.store), options.words, file)
        ours, theirs = compare(
            "Load a text file",
            lambda: Vectors.load(file),
            lambda: KeyedVectors.load_word2vec_format(file),
            lambda a, b: a.words == b.index_to_key and np.array_equal(a.matrix, b.vectors),
        )
        compare(
            "One query",
            lambda: ours.most_similar("king"),
            lambda: theirs.most_similar("king"),
            lambda a, b: list(dict(a)) == list(dict(b)),
            repeats=101,
        )
        asked = ours.words[1000:2000]
        compare(
            "Neighbours of 1,000 words",
            lambda: ours.most_similar(asked),
            lambda: [theirs.most_similar(word) for word in asked],
            lambda a, b: [set(dict(own)) for own in a] == [set(dict(own)) for own in b],
        )
        compare(
            "Analogy evaluation",
            lambda: evaluate(ours, options.analogies)[0]["score"],
            lambda: theirs.evaluate_word_analogies(options.analogies)[0],
            lambda a, b: a == b,
        )
        import_vectors(store, file)
        for word in "king", "King":
            command = [BIN / "sparknlp-embed", "similar", store, word]
            seconds, _ = timed(
                lambda c=command: subprocess.run(c, check=True, capture_output=True), 7
            )
            print(f"\n`similar STORE {word}` from the shell: {seconds:.2f} s")


if __name__ == "__main__":
    main()
