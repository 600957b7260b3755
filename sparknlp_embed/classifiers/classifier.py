"""A trained classifier, and its predictions. It needs no Spark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, overload

import numpy as np

from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.classifiers import find_classifier
from sparknlp_embed.store.layout import read_tokenizer
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.text.token_lists import Text
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.neighbours import Matrix

_BLOCK_SCORES, _BLOCK_TOKENS = 1 << 22, 1 << 21


class Scorer(Protocol):
    def logits(self, tokens: Tokenized) -> Matrix:
        """(texts, classes): the logarithms of the probabilities, but for a constant a row."""


@dataclass(frozen=True)
class Classifier:
    """Gives each text one of `labels`."""

    labels: list[str]
    tokenizer: Tokenizer
    model: Scorer

    @classmethod
    def load(cls, source: PathLike) -> Classifier:
        """From `STORE`, `STORE@NAME` or `STORE@VERSION`."""
        store, manifest = find_classifier(source)
        return cls.read(store.root / manifest.folder, manifest)

    @classmethod
    def read(cls, folder: Location, manifest: ClassifierManifest) -> Classifier:
        tokenizer, fitting = read_tokenizer(folder), manifest.fitting
        if fitting.recipe:
            from sparknlp_embed.classifiers.classical.model import ClassicalModel

            return cls(manifest.labels, tokenizer, ClassicalModel.read(folder, fitting.recipe))
        from sparknlp_embed.classifiers.neural.model import NeuralModel

        assert fitting.length
        return cls(manifest.labels, tokenizer, NeuralModel.read(folder, fitting.length))

    @overload
    def predict(self, texts: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Sequence[Text]) -> list[str]: ...
    def predict(self, texts: str | Sequence[Text]) -> str | list[str]:
        """The likeliest label of a text, or of each text."""
        tokens = self.tokenizer.encode([texts] if isinstance(texts, str) else texts)
        blocks = self.score_blocks(tokens)
        labels = [self.labels[best] for _, scores in blocks for best in scores.argmax(axis=1)]
        return labels[0] if isinstance(texts, str) else labels

    def scores(self, texts: str | Sequence[Text]) -> Matrix:
        """A text's probability for each of `labels`; or a row of them for each text."""
        tokens = self.tokenizer.encode([texts] if isinstance(texts, str) else texts)
        scores = np.empty((len(tokens), len(self.labels)), np.float32)
        for rows, block in self.score_blocks(tokens):
            scores[rows] = block
        return scores[0] if isinstance(texts, str) else scores

    def score_blocks(self, tokens: Tokenized) -> Iterator[tuple[slice, Matrix]]:
        """The scores of some texts at a time, which bounds the memory."""
        by_length = _BLOCK_TOKENS * len(tokens) // max(len(tokens.ids), 1)
        for rows, block in tokens.blocks(max(1, min(by_length, _BLOCK_SCORES // len(self.labels)))):
            yield rows, softmax(self.model.logits(block))


def softmax(logits: Matrix) -> Matrix:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
