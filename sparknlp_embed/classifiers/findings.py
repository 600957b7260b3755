"""What a classifier makes of labelled documents. The findings of parts add up."""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparknlp_embed.classifiers.classifier import Classifier
from sparknlp_embed.classifiers.examples import Part
from sparknlp_embed.classifiers.split import VALIDATION
from sparknlp_embed.store.manifests import Record
from sparknlp_embed.store.parts import Documents
from sparknlp_embed.text.tokenized import Tokenized

_MISTAKES, _SHOWN_WORDS = 20, 80
_TELLING, _TRIED_WORDS = 12, 3000


class Mistake(Record):
    document_id: str
    label: str
    predicted: str
    score: float  # of the predicted label
    text: str  # as the tokenizer left it, so that masks hold


class Findings(Record):
    pairs: list[tuple[str, str, int]] = []  # a label, a prediction, and the rows that have both
    mistakes: list[Mistake] = []  # those that it was surest of
    telling: dict[str, dict[str, float]] = {}  # for each class, the words that favour it most
    right: dict[str, str] = {}  # by part: a bit for each row, packed and in hexadecimal

    def right_answers(self, parts: Iterable[Part]) -> NDArray[np.bool_]:
        """For each validation row of `parts`, whether it got its label."""
        unpacked = [
            np.unpackbits(
                np.frombuffer(bytes.fromhex(self.right[part.place[1]]), np.uint8),
                count=np.count_nonzero(part.levels == VALIDATION),
            )
            for part in parts
        ]
        return np.concatenate(unpacked).astype(bool)


def judge(classifier: Classifier, documents: Documents, labels: list[str], part: str) -> Findings:
    """Predict the documents of a `part`. `labels` has the right one for each."""
    tokens = documents.tokens
    predicted, sureness = np.empty(len(tokens), np.int64), np.empty(len(tokens))
    for rows, scores in classifier.score_blocks(tokens):
        predicted[rows], sureness[rows] = scores.argmax(axis=1), scores.max(axis=1)
    answers = [classifier.labels[number] for number in predicted.tolist()]
    right = np.array(labels, object) == np.array(answers, object)
    mistakes = [
        Mistake(
            document_id=documents.places["document_id"][row].as_py(),
            label=labels[row],
            predicted=answers[row],
            score=sureness[row],
            text=_start_of(tokens, row),
        )
        for row in nlargest(_MISTAKES, np.flatnonzero(~right).tolist(), sureness.__getitem__)
    ]
    pairs = [(*pair, rows) for pair, rows in Counter(zip(labels, answers, strict=True)).items()]
    bits = {part: np.packbits(right).tobytes().hex()}
    return Findings(
        pairs=pairs, mistakes=mistakes, telling=_telling(classifier, tokens), right=bits
    )


def validate(classifier: Classifier, part: Part) -> Findings:
    """`judge`, on a part's validation rows."""
    chosen = part.levels == VALIDATION
    labels = [classifier.labels[number] for number in part.classes[chosen].tolist()]
    return judge(classifier, part.read().select(chosen), labels, part.place[1])


def combined(findings: Iterable[Findings]) -> Findings:
    pairs: Counter[tuple[str, str]] = Counter()
    mistakes: list[Mistake] = []
    telling: dict[str, dict[str, float]] = {}
    right: dict[str, str] = {}
    for found in findings:
        right |= found.right
        pairs.update({(label, predicted): rows for label, predicted, rows in found.pairs})
        mistakes = nlargest(_MISTAKES, mistakes + found.mistakes, lambda mistake: mistake.score)
        for label, words in found.telling.items():
            both = telling.get(label, {}) | words
            telling[label] = dict(nlargest(_TELLING, both.items(), lambda entry: entry[1]))
    counted = [(*pair, rows) for pair, rows in sorted(pairs.items())]
    return Findings(pairs=counted, mistakes=mistakes, telling=telling, right=right)


def _telling(classifier: Classifier, tokens: Tokenized) -> dict[str, dict[str, float]]:
    """Each common word is scored as a text of its own, beside an empty text."""
    counts = np.bincount(tokens.ids, minlength=len(tokens.words))
    words: pa.Array = tokens.words.take(np.argsort(-counts, kind="stable")[:_TRIED_WORDS])
    offsets = np.append(0, np.arange(len(words) + 1))
    logits = classifier.model.logits(
        Tokenized(words, np.arange(len(words), dtype=np.int32), offsets)
    )
    gains = logits[1:] - logits[0]
    gains -= gains.mean(axis=1, keepdims=True)
    best = np.argsort(-gains, axis=0, kind="stable")[:_TELLING]
    return {
        label: {words[row].as_py(): float(gains[row, n]) for row in best[:, n] if gains[row, n] > 0}
        for n, label in enumerate(classifier.labels)
    }


def _start_of(tokens: Tokenized, row: int) -> str:
    ids = tokens.ids[tokens.offsets[row] : tokens.offsets[row + 1]]
    words = tokens.words.take(ids[:_SHOWN_WORDS]).to_pylist()
    return " ".join(word[:100] for word in words) + " …" * (len(ids) > _SHOWN_WORDS)
