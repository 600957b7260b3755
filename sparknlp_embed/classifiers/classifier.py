"""A trained classifier, and its predictions. It needs no Spark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from sparknlp_embed.classifiers.answers import (
    answers,
    check_selection,
    probabilities,
)
from sparknlp_embed.installation import require_whole_product
from sparknlp_embed.store.classifier_records import Calibration, ClassifierManifest, Fitting
from sparknlp_embed.store.classifiers import DEFAULT_NAME, find_classifier, locate_classifier
from sparknlp_embed.store.layout import Store, read_tokenizer
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.origin import Origin, refreshed
from sparknlp_embed.text.bulk import load_kernels
from sparknlp_embed.text.token_lists import Text
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.neighbours import Matrix

_BLOCK_SCORES, _BLOCK_TOKENS = 1 << 22, 1 << 21
_MANY_TOKENS = 1 << 19  # for which loading the compiled kernels is repaid


class Scorer(Protocol):
    def logits(self, tokens: Tokenized) -> Matrix:
        """(texts, classes): how much the model favours each, before its calibration."""


@dataclass(frozen=True)
class Classifier:
    """Gives each text one of `labels`; or if it is `multilabel`, any number of them."""

    labels: list[str]
    tokenizer: Tokenizer
    model: Scorer
    calibration: Calibration
    origin: Origin[Classifier] | None = None

    @classmethod
    def load(cls, source: PathLike) -> Classifier:
        """From `STORE`, `STORE@NAME` or `STORE@VERSION`."""
        origin = Origin[Classifier].of(source, _manifest_of, cls.load)
        store, manifest = find_classifier(source)
        return replace(cls.read(store.root / manifest.folder, manifest), origin=origin)

    def refreshed(self) -> Classifier:
        """The version that its source names now: this object, unless another is current."""
        return refreshed(self, self.origin)

    @classmethod
    def read(cls, folder: Location, manifest: ClassifierManifest) -> Classifier:
        model = _read_model(folder, manifest.fitting)
        return cls(manifest.labels, read_tokenizer(folder), model, manifest.calibration)

    @property
    def multilabel(self) -> bool:
        return self.calibration.multilabel

    def predict(
        self, texts: str | Sequence[Text], top: int | None = None, threshold: float | None = None
    ) -> Any:
        """The answer for a text, or a list with that for each text.

        An answer is a label, or None if its score is below `threshold`. With `top`, or from a
        `multilabel` classifier, it is a list of labels, the best first.
        """
        check_selection(top, threshold)
        found: list[Any] = []
        for _, scores in self.score_blocks(self._tokens(texts)):
            given = answers(scores, self.calibration, top, threshold)
            named = [self.labels[number] for number in given.indices.tolist()]
            found += [named[start:end] for start, end in pairwise(given.indptr.tolist())]
        if not (top or self.multilabel):
            found = [own[0] if own else None for own in found]
        return found[0] if isinstance(texts, str) else found

    def scores(self, texts: str | Sequence[Text]) -> Matrix:
        """A text's probability for each of `labels`; or a row of them for each text."""
        tokens = self._tokens(texts)
        scores = np.empty((len(tokens), len(self.labels)), np.float32)
        for rows, block in self.score_blocks(tokens):
            scores[rows] = block
        return scores[0] if isinstance(texts, str) else scores

    def score_blocks(self, tokens: Tokenized) -> Iterator[tuple[slice, Matrix]]:
        """The scores of some texts at a time, which bounds the memory."""
        if len(tokens.ids) > _MANY_TOKENS:
            load_kernels()
        by_length = _BLOCK_TOKENS * len(tokens) // max(len(tokens.ids), 1)
        for rows, block in tokens.blocks(max(1, min(by_length, _BLOCK_SCORES // len(self.labels)))):
            yield rows, probabilities(self.model.logits(block), self.calibration)

    def _tokens(self, texts: str | Sequence[Text]) -> Tokenized:
        return self.tokenizer.encode([texts] if isinstance(texts, str) else texts)


def _manifest_of(source: str) -> ClassifierManifest:
    store, wanted = Store.named_by(source)
    return store.classifier(locate_classifier(store, wanted or DEFAULT_NAME)[1])


def _read_model(folder: Location, fitting: Fitting) -> Scorer:
    if fitting.recipe:
        from sparknlp_embed.classifiers.classical.model import ClassicalModel

        return ClassicalModel.read(folder, fitting.recipe)
    require_whole_product("a neural classifier")
    from sparknlp_embed.classifiers.neural.model import NeuralModel

    assert fitting.length
    return NeuralModel.read(folder, fitting.length)
