"""Scoring vectors on an evaluation set. A score never goes without its coverage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.evaluation.sets import EvaluationSet
from sparknlp_embed.vectors.vectors import Vectors


@dataclass(frozen=True)
class Score:
    questions: int
    known: int  # those whose words all have a vector
    coverage: float
    score: float | None  # over the known: Spearman's correlation, or the share of right answers
    score_all: float | None  # an unknown pair has the cosine 0, and an unknown analogy is wrong


@dataclass(frozen=True)
class Answers:
    """What a set of vectors made of each question."""

    questions: EvaluationSet
    known: NDArray[np.bool_]
    values: NDArray[np.float64]  # a pair's cosine, or 1 for a right answer

    @classmethod
    def of(cls, vectors: Vectors, questions: EvaluationSet) -> "Answers":
        words = [word for question in questions.questions for word in question.words]
        rows = vectors.rows(words).reshape(len(questions.questions), -1)
        known, values = rows.min(axis=1) >= 0, np.zeros(len(rows))
        first, second, *others = (vectors.unit(column) for column in rows[known].T)
        if others:
            found, _ = vectors.nearest(second - first + others[0], rows[known, :3], 1)
            values[known] = found[:, 0] == rows[known, 3]
        else:
            values[known] = np.einsum("qd,qd->q", first, second)
        return cls(questions, known, values)

    def score(self, among: NDArray[np.bool_] | None = None) -> Score:
        among = np.ones(len(self.known), bool) if among is None else among
        asked, known = int(among.sum()), int((among & self.known).sum())
        scores = self._measure(among & self.known), self._measure(among)
        return Score(asked, known, known / max(asked, 1), *scores)

    def sections(self) -> dict[str, Score]:
        names = np.array([question.section for question in self.questions.questions])
        return {str(name): self.score(names == name) for name in dict.fromkeys(names) if name}

    def _measure(self, chosen: NDArray[np.bool_]) -> float | None:
        values = self.values[chosen]
        if self.questions.kind == "analogy":
            return float(values.mean()) if len(values) else None
        given = np.array([question.score for question in self.questions.questions])[chosen]
        if min(len(np.unique(values)), len(np.unique(given))) < 2:
            return None
        from scipy.stats import spearmanr

        return float(spearmanr(values, given).statistic)


def compare(versions: Sequence[Vectors], questions: EvaluationSet) -> list[Score]:
    """Each version's score, on the questions that all of them know."""
    answers = [Answers.of(vectors, questions) for vectors in versions]
    known = np.logical_and.reduce([own.known for own in answers])
    return [Answers(questions, known, own.values * known).score() for own in answers]
