"""Scoring vectors on similarity and analogy sets, independently of the product."""

import random
from pathlib import Path
from statistics import mean

import numpy as np
from scipy.stats import spearmanr

ANALOGY_WORDS = 30_000
COMMON_WORDS = 5000
TOLERANCE = 0.03


def score(words: list[str], matrix: np.ndarray, sets: list[Path]) -> dict[str, float]:
    """Scores among `words`, commonest first. Questions with any other word are left out."""
    unit = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
    index = {word: row for row, word in enumerate(words)}
    scores = {}
    for path in sets:
        lines = path.read_text(encoding="utf-8").lower().splitlines()
        rows = [line.split() for line in lines if line.strip() and line[0] not in "#:"]
        rows = rows[rows[0][-1] == "score" :]  # a header
        rows = [row for row in rows if len(row) == len(rows[0])]  # a phrase has no vector
        measure = _similarity if len(rows[0]) == 3 else _analogy
        scores[path.stem] = measure(rows, index, unit)
    return scores


def is_equal_quality(ours: dict[str, float], peer: dict[str, float]) -> bool:
    """The mean is at least the peer's, and no score is more than `TOLERANCE` below it."""
    near = all(ours[name] >= peer[name] - TOLERANCE for name in peer)
    return near and mean(ours.values()) >= mean(peer.values())


def _similarity(rows: list[list[str]], index: dict[str, int], unit: np.ndarray) -> float:
    known = [row for row in rows if row[0] in index and row[1] in index]
    cosines = [unit[index[left]] @ unit[index[right]] for left, right, _ in known]
    return float(spearmanr(cosines, [float(row[2]) for row in known]).statistic)


def _analogy(rows: list[list[str]], index: dict[str, int], unit: np.ndarray) -> float:
    known = [row for row in rows if all(index.get(w, ANALOGY_WORDS) < ANALOGY_WORDS for w in row)]
    questions = np.array([[index[word] for word in row] for row in known])
    right = 0
    for start in range(0, len(questions), 1000):
        asked = questions[start : start + 1000]
        targets = np.einsum("k,qkd->qd", np.float32([-1, 1, 1]), unit[asked[:, :3]])
        cosines = targets @ unit[:ANALOGY_WORDS].T
        cosines[np.arange(len(asked))[:, None], asked[:, :3]] = -2
        right += np.count_nonzero(cosines.argmax(axis=1) == asked[:, 3])
    return right / len(questions)


def typos_of(words: list[str]) -> dict[int, str]:
    """By row, common words with a letter dropped, added, replaced or swapped, to make no word."""
    generator, known, typos = random.Random(0), set(words), {}
    for row, word in enumerate(words[:COMMON_WORDS]):
        if len(word) >= 5 and word.isalpha():
            place, letter = generator.randrange(len(word) - 1), chr(generator.randint(97, 122))
            start, (first, second), end = word[:place], word[place : place + 2], word[place + 2 :]
            middle = generator.choice(
                [second, letter + first + second, letter + second, second + first]
            )
            typos[row] = start + middle + end
    return {row: typo for row, typo in typos.items() if typo not in known}


def score_cells(scores: dict[str, float]) -> dict[str, str]:
    return {
        name: f"{value:.3f}" for name, value in (scores | {"Mean": mean(scores.values())}).items()
    }


def print_row(cells: dict[str, object], header: bool = False) -> None:
    """A line of a Markdown table, under its header if asked."""
    for line in [[], cells, ["---"] * len(cells), cells.values()] if header else [cells.values()]:
        print(f"| {' | '.join(map(str, line))} |" if line else "", flush=True)
