"""What a classifier makes of labelled documents. The findings of parts add up."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack

from sparknlp_embed.classifiers.answers import answers, best_labels, label_matrix
from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.examples import Part
from sparknlp_embed.classifiers.split import VALIDATION
from sparknlp_embed.store.manifests import Record
from sparknlp_embed.store.parts import Documents
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.vectors.neighbours import Matrix

THRESHOLDS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)

_LIMITS = np.array(THRESHOLDS, np.float32)
_MISTAKES, _SHOWN_WORDS = 20, 80
_TELLING, _TRIED_WORDS = 12, 3000


class Mistake(Record):
    document_id: str
    labels: list[str]
    predicted: list[str]
    score: float  # how sure it was
    text: str  # as the tokenizer left it, so that masks hold


class Findings(Record):
    rows: int = 0
    right_rows: int = 0  # that got all their labels, and no other
    # For each label, the rows that rightly got it, have it, got it, and have it alone.
    counts: dict[str, tuple[int, int, int, int]] = {}
    confusions: list[tuple[str, str, int]] = []  # a missed label, one given instead, and the rows
    answered: list[tuple[float, int, int]] = []  # a threshold, the rows answered, and those right
    recalled: dict[
        str, list[int]
    ] = {}  # for each label and threshold, the rows that rightly got it
    mistakes: list[Mistake] = []  # those that it was surest of
    telling: dict[str, dict[str, float]] = {}  # for each class, the words that favour it most
    given: dict[str, tuple[str, str]] = {}  # by part: `label_matrix`'s arrays, in hexadecimal

    def answers_to(self, parts: Iterable[Part], labels: int) -> csr_matrix:
        """The labels that each validation row of `parts` got."""
        packed = (map(bytes.fromhex, self.given[part.place[1]]) for part in parts)
        arrays = ([np.frombuffer(content, np.int16) for content in pair] for pair in packed)
        return vstack([label_matrix(own, lengths, labels) for own, lengths in arrays], "csr")


def judge(
    classifier: Classifier, documents: Documents, truth: csr_matrix, names: list[str]
) -> tuple[Findings, csr_matrix]:
    """The findings, and the answers. `truth` has a column for each of `names`.

    Those are the classifier's labels, and then any that it does not know.
    """
    tokens, known = documents.tokens, len(classifier.labels)
    blocks, sureness = [csr_matrix((0, known), dtype=np.int32)], np.empty(len(tokens))
    answered = np.zeros((len(THRESHOLDS), 2), np.int64)
    recalled = np.zeros((known, len(THRESHOLDS)), np.int64)
    for rows, scores in classifier.score_blocks(tokens):
        blocks.append(answers(scores, classifier.calibration))
        is_true = truth[rows].toarray() > 0
        sureness[rows], at_thresholds = _at_thresholds(classifier, scores, is_true)
        answered += at_thresholds
        is_found = is_true[:, :known] & (classifier.multilabel | (blocks[-1].toarray() > 0))
        np.add.at(recalled, np.nonzero(is_found)[1], scores[is_found][:, None] >= _LIMITS)
    given = vstack(blocks, "csr")
    given.resize(truth.shape)
    right = truth.multiply(given)
    missed, extra = truth - right, given - right
    is_wrong = np.diff(missed.indptr) + np.diff(extra.indptr) > 0
    alone = truth[np.diff(truth.indptr) == 1]
    counts = np.vstack([np.asarray(cells.sum(axis=0)) for cells in (right, truth, given, alone)])
    confused = (missed.T @ extra).tocoo()

    def named(cells: csr_matrix, row: int) -> list[str]:
        return [names[n] for n in cells.indices[cells.indptr[row] : cells.indptr[row + 1]]]

    findings = Findings(
        rows=len(tokens),
        right_rows=int((~is_wrong).sum()),
        counts={name: own for name, own in zip(names, counts.T.tolist(), strict=True) if any(own)},
        confusions=[
            (names[label], names[other], rows)
            for label, other, rows in np.transpose([*confused.coords, confused.data]).tolist()
        ],
        answered=_by_threshold(answered),
        recalled=dict(zip(classifier.labels, recalled.tolist(), strict=True)),
        mistakes=[
            Mistake(
                document_id=documents.places["document_id"][row].as_py(),
                labels=named(truth, row),
                predicted=named(given, row),
                score=sureness[row],
                text=_start_of(tokens, row),
            )
            for row in nlargest(_MISTAKES, np.flatnonzero(is_wrong).tolist(), sureness.__getitem__)
        ],
        telling=_telling(classifier, tokens),
    )
    return findings, given


def validate(classifier: Classifier, part: Part) -> Findings:
    """`judge`, on a part's validation rows."""
    chosen = part.levels == VALIDATION
    documents, truth = part.read().select(chosen), part.targets[chosen]
    findings, given = judge(classifier, documents, truth, classifier.labels)
    packed = (
        own.astype(np.int16).tobytes().hex() for own in (given.indices, np.diff(given.indptr))
    )
    return findings.model_copy(update={"given": {part.place[1]: tuple(packed)}})


def combined(findings: Iterable[Findings]) -> Findings:
    parts = list(findings)
    confusions: Counter[tuple[str, str]] = Counter()
    answered = np.zeros((len(THRESHOLDS), 2), np.int64)
    telling: dict[str, dict[str, float]] = {}
    for found in parts:
        confusions.update({(label, other): rows for label, other, rows in found.confusions})
        answered += [rows for _, *rows in found.answered]
        for label, words in found.telling.items():
            both = telling.get(label, {}) | words
            telling[label] = dict(nlargest(_TELLING, both.items(), lambda entry: entry[1]))
    mistakes = (mistake for found in parts for mistake in found.mistakes)
    return Findings(
        rows=sum(found.rows for found in parts),
        right_rows=sum(found.right_rows for found in parts),
        counts=_summed(found.counts for found in parts),
        recalled=_summed(found.recalled for found in parts),
        confusions=[(*pair, rows) for pair, rows in sorted(confusions.items())],
        answered=_by_threshold(answered),
        mistakes=nlargest(_MISTAKES, mistakes, lambda mistake: mistake.score),
        telling=telling,
        given={name: packed for found in parts for name, packed in found.given.items()},
    )


def _summed(parts: Iterable[Mapping[str, Sequence[int]]]) -> dict[str, Any]:
    sums: dict[str, Any] = {}
    for part in parts:
        sums |= {label: np.add(own, sums.get(label, 0)).tolist() for label, own in part.items()}
    return sums


def _by_threshold(answered: NDArray[np.int64]) -> list[tuple[float, int, int]]:
    return list(zip(THRESHOLDS, *answered.T.tolist(), strict=True))


def _at_thresholds(
    classifier: Classifier, scores: Matrix, is_true: NDArray[np.bool_]
) -> tuple[Matrix, NDArray[np.int64]]:
    """How sure it is of each row; and for each threshold, the rows answered and those right."""
    thresholds, known = _LIMITS[:, None], is_true[:, : scores.shape[1]]
    if classifier.calibration.multilabel:
        sureness, is_answered = np.abs(scores - known).max(axis=1), scores.max(1) >= thresholds
        has_all = np.where(known, scores, 1).min(axis=1) >= thresholds
        is_right = has_all & (np.where(known, -1, scores).max(axis=1) < thresholds)
        is_right &= known.sum(axis=1) == is_true.sum(axis=1)
    else:
        best = np.arange(len(scores)), best_labels(scores, classifier.calibration)
        sureness, is_answered = scores[best], scores[best] >= thresholds
        is_right = known[best] & (is_true.sum(axis=1) == 1)
    return sureness, np.transpose([is_answered.sum(axis=1), (is_answered & is_right).sum(axis=1)])


def _telling(classifier: Classifier, tokens: Tokenized) -> dict[str, dict[str, float]]:
    """Each common word is scored as a text of its own, beside an empty text."""
    counts = np.bincount(tokens.ids, minlength=len(tokens.words))
    words: pa.Array = tokens.words.take(np.argsort(-counts, kind="stable")[:_TRIED_WORDS])
    offsets = np.append(0, np.arange(len(words) + 1))
    logits = classifier.model.logits(
        Tokenized(words, np.arange(len(words), dtype=np.int32), offsets)
    )
    gains = logits[1:] - logits[0]
    if len(classifier.labels) > 1:
        gains -= gains.mean(axis=1, keepdims=True)
    gains = np.ascontiguousarray(gains.T)
    best, spelled = np.argsort(-gains, axis=1)[:, :_TELLING], words.to_pylist()
    return {
        label: {spelled[row]: float(gains[n, row]) for row in best[n] if gains[n, row] > 0}
        for n, label in enumerate(classifier.labels)
    }


def _start_of(tokens: Tokenized, row: int) -> str:
    ids = tokens.ids[tokens.offsets[row] : tokens.offsets[row + 1]]
    words = tokens.words.take(ids[:_SHOWN_WORDS]).to_pylist()
    return " ".join(word[:100] for word in words) + " …" * (len(ids) > _SHOWN_WORDS)
