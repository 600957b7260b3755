"""The settings of classifiers."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from sparknlp_embed.config.section import Section, Shapes, When
from sparknlp_embed.config.values import File
from sparknlp_embed.errors import InputError

ModelName = Literal[
    "linear", "logistic", "naive_bayes", "svm", "tree", "pooled", "flatten", "bilstm"
]
FeatureKind = Literal["counts", "tfidf", "ratios", "vectors"]

NEURAL = ("pooled", "flatten", "bilstm")


def _only_if(condition: Callable[[ClassifierSettings], bool]) -> When:
    return When(lambda settings: condition(settings.classifier), Shapes.CLASSIFIER)


OF_NETWORKS = _only_if(lambda chosen: chosen.is_neural)
_OF_CLASSICAL = _only_if(lambda chosen: not chosen.is_neural)
_OF_TERMS = _only_if(lambda chosen: not chosen.is_neural and not chosen.uses_vectors)


def _of(*models: ModelName) -> When:
    return _only_if(lambda chosen: chosen.model in models)


class ClassifierSettings(Section):
    """How `classify train` makes a classifier."""

    shapes = Shapes.CLASSIFIER

    model: ModelName = "linear"
    """`linear`, `logistic`, `naive_bayes`, `svm` or `tree`; or Keras' `pooled`, `flatten` or
    `bilstm`."""
    embeddings: Annotated[File | None, _only_if(lambda chosen: chosen.uses_vectors)] = None
    """A store or a vector file: a neural model's embedding, or a classical model's features."""
    validation_share: float = Field(default=0.2, gt=0, lt=1)
    """The share of each class that is set aside for validation."""
    similar_labels: Literal["refuse", "merge", "keep"] = "refuse"
    """What to do with labels such as `Spam` and `spam`, or `1` and `1.0`: `refuse`, `merge` or
    `keep`."""
    multilabel: bool | None = None
    """Whether a text can have any number of labels. By default it can if some row has several."""
    class_weights: Literal["auto", "balanced", "none"] = "auto"
    """How much a rare label is favoured: as far as that raises the F1 on the validation rows
    (`auto`), as if all labels were equally common (`balanced`), or not at all (`none`)."""
    features: Annotated[Literal["auto"] | FeatureKind, _OF_CLASSICAL] = "auto"
    """For a classical model: `counts`, `tfidf`, `ratios`, `vectors`, or `auto` to choose on the
    validation rows."""
    ngrams: Annotated[int | None, _OF_TERMS] = Field(default=None, ge=1, le=5)
    """The longest word n-gram. By default it is chosen on the validation rows."""
    characters: Annotated[bool | None, _OF_TERMS] = None
    """Add each word's character 2- to 5-grams. By default `linear` and `svm` do for short texts."""
    max_terms: Annotated[int, _OF_TERMS] = Field(default=2_000_000, ge=1, le=20_000_000)
    """Keep at most this many terms, the commonest."""
    cost: Annotated[float | None, _of("linear", "logistic", "svm")] = Field(
        default=None, ge=1e-6, le=1e6
    )
    """scikit-learn's `C`, for `linear`, `logistic` and `svm`: lower regularizes more. By default it
    follows from the model and the features."""
    smoothing: Annotated[float, _of("naive_bayes")] = Field(default=0.1, gt=0, le=1e6)
    """What `naive_bayes` adds to each term's count."""
    depth: Annotated[int, _of("tree")] = Field(default=20, ge=1, le=30)
    """The greatest depth of a `tree`."""
    learning_curve: Annotated[bool | None, _OF_CLASSICAL] = None
    """Also fit a classical model to a quarter and a half of the training rows, for the report. By
    default that is done when features are chosen on the validation rows."""
    fine_tune: Annotated[
        bool, _only_if(lambda chosen: chosen.is_neural and chosen.uses_vectors)
    ] = False
    """Let a neural model change `classifier.embeddings`, which are otherwise frozen."""
    max_words: Annotated[int | None, OF_NETWORKS] = Field(default=None, ge=1, le=2_000_000)
    """The words that a neural model knows. By default 10,000, or 100,000 with frozen vectors."""
    dimensions: Annotated[
        int | None, _only_if(lambda chosen: chosen.is_neural and not chosen.uses_vectors)
    ] = Field(default=None, ge=1, le=4096)
    """The width of a learned embedding. By default 50 (`pooled`), 100 (`bilstm`), or for `flatten`
    the number of classes, from 8 to 50."""
    length: Annotated[int | None, OF_NETWORKS] = Field(default=None, ge=1, le=10_000)
    """A neural model reads this many last words of a text. By default 500, or 200 for `bilstm`."""
    epochs: Annotated[int, OF_NETWORKS] = Field(default=50, ge=1, le=10_000)
    """The most passes that a neural model makes."""
    patience: Annotated[int, OF_NETWORKS] = Field(default=2, ge=1, le=10_000)
    """Stop after this many epochs that improve neither the validation F1 nor the loss."""
    batch_size: Annotated[int | None, OF_NETWORKS] = Field(default=None, ge=1, le=8192)
    """Texts in each worker's step. By default 128 (64 for `bilstm`), and fewer for a small set."""
    learning_rate: Annotated[float | None, OF_NETWORKS] = Field(default=None, gt=0, le=1000)
    """Adam's learning rate. By default it follows from the model."""

    def check(self) -> None:
        if self.features == "vectors" and not (self.embeddings or self.is_neural):
            raise InputError(
                "classifier.features=vectors needs word vectors.\n"
                "Name a store or a file with --set classifier.embeddings=PATH"
            )

    @property
    def is_neural(self) -> bool:
        return self.model in NEURAL

    @property
    def uses_vectors(self) -> bool:
        return bool(self.embeddings) and (self.is_neural or self.features in ("auto", "vectors"))
