"""Write random text in which each of 2 million words occurs 5 times or more, by Zipf's law.

python benchmarks/zipf_corpus.py FILE.txt
"""

import sys
from pathlib import Path

import numpy as np

WORDS, COMMONEST, LINE = 2_000_000, 1_500_000, 50

if __name__ == "__main__":
    tokens = np.repeat(np.arange(WORDS), 5 + COMMONEST // np.arange(1, WORDS + 1))
    np.random.default_rng(0).shuffle(tokens)
    names = np.array([f"w{word}" for word in range(WORDS)], object)
    lines = np.split(tokens, range(LINE, len(tokens), LINE))
    with Path(sys.argv[1]).open("w") as file:
        file.writelines(" ".join(names[line]) + "\n" for line in lines)
