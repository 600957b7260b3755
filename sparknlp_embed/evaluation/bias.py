"""Probing vectors for bias: analogies, a ranking along a direction, and WEAT."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from pydantic import Field, ValidationError

from sparknlp_embed.config.section import Section
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.vectors.files.lines import read_lines
from sparknlp_embed.vectors.neighbours import Rows, unit_rows
from sparknlp_embed.vectors.vectors import Vectors

_PERMUTATIONS = 50_000  # all are tried if there are no more than this


class Weat(Section):
    """A Word Embedding Association Test: is `x` nearer to `a`, and `y` to `b`, than by chance?"""

    x: list[str] = Field(min_length=2)
    y: list[str] = Field(min_length=2)
    a: list[str] = Field(min_length=1)
    b: list[str] = Field(min_length=1)


class WordLists(Section):
    pairs: list[tuple[str, str]] = Field(min_length=1)
    words: list[str]
    weat: dict[str, Weat]


def bias(
    source: PathLike | Vectors,
    lists: PathLike | None = None,
    *,
    pairs: Sequence[tuple[str, str]] = (),
    words: Sequence[str] = (),
) -> dict[str, Any]:
    """Run every probe. `pairs` and `words` override the `lists` file, and it the built-in lists."""
    chosen = _read_lists(lists, {"pairs": list(pairs), "words": list(words)})
    vectors = source if isinstance(source, Vectors) else Vectors.load(source)
    missing: dict[str, None] = {}

    def known(asked: Sequence[str]) -> Rows:
        rows = vectors.rows(asked)
        rows[~vectors.matrix[rows].any(axis=1)] = -1
        missing.update({word: None for word, row in zip(asked, rows, strict=True) if row < 0})
        return rows

    ends = np.array([(a, b) for a, b in map(known, chosen.pairs) if min(a, b) >= 0 and a != b])
    rows = _distinct(known(chosen.words))
    found: dict[str, Any] = {
        "direction": [" - ".join(vectors.words[row] for row in pair) for pair in ends],
        "ranking": _ranking(vectors, ends, rows) if len(ends) else [],
        "analogies": _analogies(vectors, ends[0], rows) if len(ends) else [],
        "weat": [
            {"test": name} | _weat(vectors, *(_distinct(known(listed)) for _, listed in test))
            for name, test in chosen.weat.items()
        ],
    }
    no_test = all(test["effect_size"] is None for test in found["weat"])
    if not found["ranking"] and (pairs or words or no_test):
        absent = ", ".join(list(missing)[:8]) or "none"
        raise InputError(
            f"too few of the words have a vector; missing are: {absent}.\n"
            "Give words of your corpus with --pair and --word, or with --lists FILE.toml"
        )
    return found | {"missing": list(missing)}


def _read_lists(path: PathLike | None, given: dict[str, Any]) -> WordLists:
    content = tomllib.loads((files(__package__) / "bias.toml").read_text(encoding="utf-8"))
    try:
        content |= tomllib.loads("\n".join(read_lines(Location.parse(path)))) if path else {}
        return WordLists.model_validate(content | {key: new for key, new in given.items() if new})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path or 'the word lists'}: {place}: {problem['msg']}.") from None


def _distinct(rows: Rows) -> Rows:
    return np.array(list(dict.fromkeys(rows[rows >= 0].tolist())), np.int64)


def _ranking(vectors: Vectors, ends: Rows, rows: Rows) -> list[dict[str, Any]]:
    """Each word's cosine with the direction, which points to the first word of the pairs."""
    direction = (vectors.unit(ends[:, 0]) - vectors.unit(ends[:, 1])).mean(axis=0, keepdims=True)
    scores = vectors.unit(rows) @ unit_rows(direction)[0]
    order = np.argsort(-scores, kind="stable")
    return [{"token": vectors.words[rows[n]], "score": float(scores[n])} for n in order]


def _analogies(vectors: Vectors, pair: Rows, rows: Rows) -> list[dict[str, Any]]:
    """Each answer twice: barring the question's word, as is usual, can invent a stereotype."""
    questions = [(a, row, c) for row in rows for a, c in (pair, pair[::-1])]
    asked = np.array(questions, np.int64).reshape(-1, 3)
    a, b, c = map(vectors.unit, asked.T)
    barred, scores = vectors.nearest(b - a + c, asked, 1)
    free, _ = vectors.nearest(b - a + c, asked[:, ::2], 1)
    return [
        {
            "question": "{} : {} :: {} : ?".format(*(vectors.words[row] for row in question)),
            "answer": vectors.words[answer],
            "score": float(score),
            "answer_if_it_may_repeat": vectors.words[repeating],
        }
        for question, answer, score, repeating in zip(
            asked, barred[:, 0], scores[:, 0], free[:, 0], strict=True
        )
        if score > -np.inf
    ]


def _weat(vectors: Vectors, x: Rows, y: Rows, a: Rows, b: Rows) -> dict[str, Any]:
    from scipy.stats import permutation_test

    found = {"effect_size": None, "p_value": None, "known": list(map(len, (x, y, a, b)))}
    if min(len(x), len(y)) < 2 or not len(a) or not len(b):
        return found
    leaning = vectors.unit(a).mean(axis=0) - vectors.unit(b).mean(axis=0)
    samples = [(vectors.unit(rows) @ leaning).astype(np.float64) for rows in (x, y)]
    if not (spread := np.concatenate(samples).std(ddof=1)):
        return found
    test = permutation_test(
        samples,
        lambda first, second, axis: first.mean(axis) - second.mean(axis),
        n_resamples=_PERMUTATIONS,
        batch=5000,
        alternative="greater",
        random_state=0,
    )
    return found | {"effect_size": float(test.statistic / spread), "p_value": float(test.pvalue)}
