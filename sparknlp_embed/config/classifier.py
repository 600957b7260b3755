"""The settings of classifiers."""

from typing import Literal

from pydantic import Field

from sparknlp_embed.config.section import Section
from sparknlp_embed.config.values import File
from sparknlp_embed.errors import InputError

ModelName = Literal[
    "linear", "logistic", "naive_bayes", "svm", "tree", "pooled", "flatten", "bilstm"
]
FeatureKind = Literal["counts", "tfidf", "ratios", "vectors"]

MLLIB = ("logistic", "naive_bayes", "svm", "tree")
NEURAL = ("pooled", "flatten", "bilstm")
LAUNCH = {"workers", "device", "timeout", "retries", "interface", "tensorboard"}  # of `training`

_OF_ALL = {"model", "embeddings", "validation_share", "similar_labels"}
_OF_CLASSICAL = {"features", "ngrams", "characters", "max_terms", "learning_curve"}
_OF_NEURAL = {"fine_tune", "max_words", "dimensions", "length", "epochs", "patience"}
_OF_NEURAL |= {"batch_size", "learning_rate"}
_STRENGTH = {"naive_bayes": "smoothing", "tree": "depth"}


class ClassifierSettings(Section):
    """How `classify train` makes a classifier."""

    model: ModelName = "linear"
    """`linear`; MLlib's `logistic`, `naive_bayes`, `svm` or `tree`; or Keras' `pooled`, `flatten`
    or `bilstm`."""
    embeddings: File | None = None
    """A store or a vector file: a neural model's embedding, or a classical model's features."""
    validation_share: float = Field(default=0.2, gt=0, lt=1)
    """The share of each class that is set aside for validation."""
    similar_labels: Literal["refuse", "merge", "keep"] = "refuse"
    """What to do with labels such as `Spam` and `spam`, or `1` and `1.0`: `refuse`, `merge` or
    `keep`."""
    features: Literal["auto"] | FeatureKind = "auto"
    """For a classical model: `counts`, `tfidf`, `ratios`, `vectors`, or `auto` to choose on the
    validation rows."""
    ngrams: int | None = Field(default=None, ge=1, le=5)
    """The longest word n-gram. By default it is chosen on the validation rows."""
    characters: bool | None = None
    """Add each word's character 2- to 5-grams. By default `linear` and `svm` do for short texts."""
    max_terms: int = Field(default=2_000_000, ge=1, le=20_000_000)
    """Keep at most this many terms, the commonest."""
    cost: float | None = Field(default=None, ge=1e-6, le=1e6)
    """scikit-learn's `C`, for `linear`, `logistic` and `svm`: lower regularizes more. By default it
    follows from the model and the features."""
    smoothing: float = Field(default=0.1, gt=0, le=1e6)
    """What `naive_bayes` adds to each term's count."""
    depth: int = Field(default=20, ge=1, le=30)
    """The greatest depth of a `tree`."""
    learning_curve: bool | None = None
    """Also fit a classical model to a quarter and a half of the training rows, for the report. By
    default all but `svm` with over two classes do."""
    fine_tune: bool = False
    """Let a neural model change `classifier.embeddings`, which are otherwise frozen."""
    max_words: int | None = Field(default=None, ge=1, le=2_000_000)
    """The words that a neural model knows. By default 10,000, or 100,000 with frozen vectors."""
    dimensions: int | None = Field(default=None, ge=1, le=4096)
    """The width of a learned embedding. By default 50 (`pooled`), 100 (`bilstm`), or for `flatten`
    the number of classes, from 8 to 50."""
    length: int | None = Field(default=None, ge=1, le=10_000)
    """A neural model reads this many last words of a text. By default 500, or 200 for `bilstm`."""
    epochs: int = Field(default=50, ge=1, le=10_000)
    """The most passes that a neural model makes."""
    patience: int = Field(default=2, ge=1, le=10_000)
    """Stop after this many epochs that improve neither validation accuracy nor loss."""
    batch_size: int | None = Field(default=None, ge=1, le=8192)
    """Texts in each worker's step. By default 128 (64 for `bilstm`), and fewer for a small set."""
    learning_rate: float | None = Field(default=None, gt=0, le=1000)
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

    def in_effect(self) -> set[str]:
        """The keys that matter to this model."""
        strength = _STRENGTH.get(self.model, "cost")
        keys = _OF_ALL | (_OF_NEURAL if self.is_neural else _OF_CLASSICAL | {strength})
        if self.uses_vectors:
            return keys - {"dimensions", "ngrams", "characters", "max_terms"}
        return keys - {"embeddings", "fine_tune"}
