"""Scoring vectors on an evaluation set. A score never goes without its coverage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.next_items import as_rows
from sparknlp_embed.evaluation.sets import EvaluationSet, read_sets
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.version_records import Score, VersionManifest
from sparknlp_embed.vectors.loading import find_vectors, is_vector_file
from sparknlp_embed.vectors.neighbours import unit_rows
from sparknlp_embed.vectors.vectors import Vectors

EVALUATED_WORDS = 300_000  # as in gensim
_RUNNERS_UP = 5


@dataclass(frozen=True)
class Answers:
    """The result of each question of a set, and whether all its words have a vector."""

    questions: EvaluationSet
    known: NDArray[np.bool_]
    values: NDArray[np.float64]  # a pair's cosine, or 1 for a right answer
    spelled: NDArray[np.bool_]  # whether a known question has a vector from spelling alone

    @classmethod
    def of(cls, vectors: Vectors, questions: EvaluationSet) -> Answers:
        """Answer `questions` with `vectors`, ignoring letter case."""
        words = [word for question in questions.questions for word in question.words]
        rows, first_spellings = _rows_ignoring_case(vectors, words)
        looked_up = vectors.lookup(words)
        matrix = np.where(rows[:, None] >= 0, vectors.matrix[rows], looked_up.matrix)
        shape = len(questions.questions), -1
        rows, is_spelled = rows.reshape(shape), ((rows < 0) & looked_up.is_spelled).reshape(shape)
        is_spelled[:, 3:] = False  # an analogy's answer is sought in the vocabulary
        known, values = ((rows >= 0) | is_spelled).all(axis=1), np.zeros(len(rows))
        asked, units = rows[known], unit_rows(matrix).reshape(*rows.shape, -1)[known]
        first, second, *others = units.swapaxes(0, 1)
        if not others:
            values[known] = np.einsum("qd,qd->q", first, second)
        elif known.any():
            # Another spelling of a question's own word is no answer either.
            top = 1 if (np.diff(first_spellings) == 1).all() else _RUNNERS_UP
            nearest, _ = vectors.nearest(second - first + others[0], asked[:, :3], top)
            found = first_spellings[nearest]
            best = (found[:, :, None] != asked[:, None, :3]).all(axis=2).argmax(axis=1)
            values[known] = found[np.arange(len(found)), best] == asked[:, 3]
        return cls(questions, known, values, known & is_spelled.any(axis=1))

    def score(self, among: NDArray[np.bool_] | None = None) -> Score:
        """Accuracy or Spearman's correlation, on all questions or those that `among` marks."""
        among = np.ones(len(self.known), bool) if among is None else among
        asked, known = int(among.sum()), int((among & self.known).sum())
        return Score(
            questions=asked,
            known=known,
            spelled=int((among & self.spelled).sum()),
            coverage=known / asked,
            score=self._measure(among & self.known),
            score_all=self._measure(among),
        )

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


def evaluate(
    source: PathLike | Vectors,
    files: PathLike | Sequence[PathLike] = (),
    *,
    limit: int = EVALUATED_WORDS,
) -> list[dict[str, Any]]:
    """The scores on each file, and on its sections, among the `limit` commonest words.

    Without files, those of a version of sessions on its held-out next items.
    """
    if isinstance(files, Sequence) and not isinstance(files, str) and not files:
        return _on_next_items(source)
    sets = read_sets(files)
    vectors = source.first(limit) if isinstance(source, Vectors) else Vectors.load(source, limit)
    return [
        {"file": answers.questions.name, "kind": answers.questions.kind}
        | answers.score().model_dump()
        | {"sections": {name: score.model_dump() for name, score in answers.sections().items()}}
        for answers in (Answers.of(vectors, questions) for questions in sets)
    ]


def _on_next_items(source: PathLike | Vectors) -> list[dict[str, Any]]:
    version = None
    if not isinstance(source, Vectors) and not is_vector_file(source):
        version = find_vectors(*Store.named_by(source))
    if not isinstance(version, VersionManifest) or not version.corpus.rows.are_sessions:
        raise InputError(
            "name a similarity or analogy file. Only a store of token lists has a score of its own."
        )
    if not version.next_items or not version.next_items.scores:
        raise InputError(
            f"version {version.version} has too few held-out next items for a score. That takes "
            "about 20,000 tokens, skipgram or cbow, and training.hold_out since the last training "
            "from scratch."
        )
    return as_rows(version.next_items)


def scores_of(vectors: Vectors, sets: Sequence[EvaluationSet]) -> dict[str, Score]:
    """Each set's score by its name, among the commonest words."""
    return {each.name: Answers.of(vectors.first(EVALUATED_WORDS), each).score() for each in sets}


def compare(versions: Sequence[Vectors], questions: EvaluationSet) -> list[Score]:
    """Each version's score, on the questions that all of them know."""
    answers = [Answers.of(vectors, questions) for vectors in versions]
    known = np.logical_and.reduce([version.known for version in answers])
    return [
        Answers(questions, known, each.values * known, each.spelled & known).score()
        for each in answers
    ]


def _rows_ignoring_case(
    vectors: Vectors, words: list[str]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows of `words`; and for every row, that of its word's commonest spelling."""
    firsts: dict[str, int] = {}
    spellings = [firsts.setdefault(word.upper(), row) for row, word in enumerate(vectors.words)]
    rows = np.array([firsts.get(word.upper(), -1) for word in words])
    missing = np.flatnonzero(rows < 0)
    rows[missing] = vectors.rows([words[place] for place in missing])
    return rows, np.array(spellings)
