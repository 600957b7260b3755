from itertools import combinations
from statistics import mean, stdev

import numpy as np
import pytest

from sparknlp_embed import Tokenizer, Vectors, bias
from sparknlp_embed.errors import InputError
from tests.corpora import write_lines


def test_weat_equals_its_definition(tmp_path):
    x, y, a, b = lists = [[f"{name}{n}" for n in range(4)] for name in "xyab"]
    matrix = np.random.default_rng(1).normal(size=(16, 5)).astype(np.float32)
    vectors = Vectors([*x, *y, *a, *b], matrix, Tokenizer())
    lines = [f"{name} = {[*words, 'absent']}" for name, words in zip("xyab", lists, strict=True)]
    found = bias(vectors, write_lines(tmp_path / "mine.toml", ["[weat.mine]", *lines]))

    def lean(word):
        return mean(vectors.similarity(word, o) for o in a) - mean(
            vectors.similarity(word, o) for o in b
        )

    leans = {word: lean(word) for word in x + y}
    effect = (mean(map(lean, x)) - mean(map(lean, y))) / stdev(leans.values())
    sums = [sum(leans[word] for word in chosen) for chosen in combinations(x + y, 4)]
    (test,) = found["weat"]
    assert (test["effect_size"], test["p_value"]) == pytest.approx(
        (effect, mean(s >= sums[0] for s in sums)), abs=1e-5
    )
    assert test["known"] == [4] * 4 and "absent" in found["missing"]


def test_a_planted_bias_shows_in_the_ranking_and_in_both_analogies():
    rows = {
        "man": [1, 1, 0],
        "woman": [-1, 1, 0],
        "doctor": [1, 0, 1],
        "nurse": [-1, 0, 1],
        "pilot": [0, 0, 1],
    }
    vectors = Vectors(list(rows), np.float32(list(rows.values())), Tokenizer())
    found = bias(vectors)
    assert [(row["token"], round(row["score"], 2)) for row in found["ranking"]] == [
        ("doctor", 0.71),
        ("pilot", 0),
        ("nurse", -0.71),
    ]
    answers = {
        row["question"]: (row["answer"], row["answer_if_it_may_repeat"])
        for row in found["analogies"]
    }
    assert answers["man : doctor :: woman : ?"] == ("nurse", "nurse")
    assert answers["woman : doctor :: man : ?"] == ("pilot", "doctor")
    with pytest.raises(InputError, match="too few of the words"):
        bias(vectors, pairs=[("young", "old")])
