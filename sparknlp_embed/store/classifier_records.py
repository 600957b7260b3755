"""What the store records of classifiers."""

from sparknlp_embed.config.classifier import FeatureKind, ModelName
from sparknlp_embed.store.manifests import Manifest, Record, RowCounts, SavedSettings
from sparknlp_embed.store.provenance import Fingerprint
from sparknlp_embed.store.version_records import Judged


class Recipe(Record):
    """One way to fit a classical model."""

    features: FeatureKind
    ngrams: int = 1
    characters: bool = False
    cost: float | None = None

    def __str__(self) -> str:
        parts: list[str] = [self.features]
        if self.features != "vectors":
            parts[0] += " of words" if self.ngrams == 1 else f" of 1- to {self.ngrams}-grams"
            parts[0] += " and characters" * self.characters
        return ", ".join([*parts, *([f"cost {self.cost:g}"] if self.cost else [])])


class Attempt(Record):
    recipe: Recipe
    rows: int  # that it was fitted to
    accuracy: float  # on validation rows
    f1: float | None = None


class Epoch(Record):
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float
    validation_f1: float | None = None


class Calibration(Record):
    """How a model's logits become scores and labels. A list has a value for each label, or none."""

    scale: float = 1  # a logit is multiplied by this, and its label's shift is added
    shifts: list[float] = []
    multilabel: bool = False  # whether scores are sigmoids, rather than a softmax
    weights: list[float] = []  # a text's one label has the highest score times weight
    thresholds: list[float] = []  # of several labels, it gets each whose score reaches this
    always_answers: bool = True  # and else the likeliest


class Fitting(Record):
    """How a model came about."""

    recipe: Recipe | None = None
    attempts: list[Attempt] = []
    curve: list[Attempt] = []
    length: int | None = None
    epochs: list[Epoch] = []
    best_epoch: int | None = None


class ClassifierManifest(Judged):
    """A version of a classifier."""

    name: str
    model: ModelName
    labels: list[str]
    majority_label: str
    fitting: Fitting
    calibration: Calibration = Calibration()
    validation: dict[str, float]  # the averages
    rows: RowCounts
    split: dict[str, int]  # training, validation and unlabelled rows
    seconds: dict[str, float]
    memory: SavedSettings  # what the next run of this name starts from
    files: dict[str, Fingerprint]


class Current(Record):
    version: int
    folder: str  # relative to the store


class ClassifierPointers(Manifest):
    """`classifiers.json`: for other systems, the current version of each classifier."""

    current: dict[str, Current]
