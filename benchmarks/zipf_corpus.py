"""Write random text in which each of 2 million words occurs 5 times or more, by Zipf's law.

python benchmarks/zipf_corpus.py FILE.txt [--words N]
"""

import argparse
from pathlib import Path

import numpy as np

LINE = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--words", type=int, default=2_000_000, help="in the vocabulary")
    options = parser.parse_args()
    words, commonest = options.words, options.words * 3 // 4
    tokens = np.repeat(np.arange(words), 5 + commonest // np.arange(1, words + 1))
    np.random.default_rng(0).shuffle(tokens)
    names = np.array([f"w{word}" for word in range(words)], object)
    lines = np.split(tokens, range(LINE, len(tokens), LINE))
    with options.file.open("w") as file:
        file.writelines(" ".join(names[line]) + "\n" for line in lines)


if __name__ == "__main__":
    main()
