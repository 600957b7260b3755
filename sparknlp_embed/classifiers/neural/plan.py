"""What the workers of a neural model are given. What users did not set follows from the data."""

from dataclasses import dataclass

from sparknlp_embed.classifiers.calibration import Task
from sparknlp_embed.classifiers.examples import Examples
from sparknlp_embed.classifiers.split import TRAINING
from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.machine import machine_bytes
from sparknlp_embed.runtime.job_spec import JobSpec, Resources
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.memory import GIGABYTE
from sparknlp_embed.training.plan import Units

WORKER = f"{__package__}.worker"

# Dimensions, length, batch size and learning rate.
_DEFAULTS = {
    "pooled": (50, 500, 128, 0.005),
    "flatten": (8, 500, 128, 0.002),
    "bilstm": (100, 200, 64, 0.002),
}
_WORDS, _FROZEN_WORDS = 10_000, 100_000
_WIDEST = 50  # that the classes make an embedding
_FEWEST_STEPS, _SMALLEST_BATCH = 50, 8  # in an epoch
_WORD_DROPOUT, _LONG_TEXT = 0.5, 150  # a shorter text has fewer words to spare
_LSTM_NUMBERS = 8000  # that a step keeps for each token


@dataclass(frozen=True)
class NetworkPlan:
    model: str
    classes: int
    task: Task
    most_words: int
    dimensions: int
    length: int
    frozen: bool
    starts_from_ratios: bool
    batch_size: int
    learning_rate: float
    word_dropout: float
    mean_length: float
    epochs: int
    patience: int
    seed: int
    workers: int
    cores: int
    gpu: bool


def plan_network(
    settings: ClassifierSettings,
    examples: Examples,
    resources: Resources,
    seed: int,
    width: int | None,
) -> NetworkPlan:
    """Fill in every default. `width` is that of the pretrained vectors, if there are any."""
    dimensions, length, batch_size, rate = _DEFAULTS[settings.model]
    frozen, length = bool(width) and not settings.fine_tune, settings.length or length
    steady = max(_SMALLEST_BATCH, examples.count(TRAINING) // resources.workers // _FEWEST_STEPS)
    mean_length, classes = min(examples.mean_length, length), len(examples.labels)
    drops_words = not frozen and settings.model != "bilstm"
    return NetworkPlan(
        model=settings.model,
        classes=classes,
        task=examples.task(settings.class_weights),
        most_words=settings.max_words or (_FROZEN_WORDS if frozen else _WORDS),
        dimensions=width or settings.dimensions or max(dimensions, min(classes, _WIDEST)),
        length=length,
        frozen=frozen,
        starts_from_ratios=not width and settings.model != "bilstm",
        batch_size=settings.batch_size or min(batch_size, steady),
        learning_rate=settings.learning_rate or rate,
        word_dropout=_WORD_DROPOUT * min(1, mean_length / _LONG_TEXT) if drops_words else 0,
        mean_length=mean_length,
        epochs=settings.epochs,
        patience=settings.patience,
        seed=seed,
        workers=resources.workers,
        cores=resources.cores,
        gpu=resources.gpu,
    )


@dataclass(frozen=True, kw_only=True)
class NetworkJobSpec(JobSpec):
    plan: NetworkPlan
    start: Location  # has the vocabulary, and what the embedding starts from
    words: int
    training: Units  # whose "tokens" are rows
    validation: Units
    examples: Examples

    @property
    def module(self) -> str:
        return WORKER

    @property
    def result(self) -> Location:
        return self.staging / "classifier"

    @property
    def calibration_file(self) -> Location:
        return self.staging / "calibration.json"

    def findings_file(self, rank: int) -> Location:
        return self.staging / f"findings-{rank}.json"

    def check_memory(self, workers_here: int) -> None:
        plan = self.plan
        inputs = plan.dimensions * (plan.length if plan.model == "flatten" else 1)
        weights = self.words * plan.dimensions + inputs * plan.classes
        token = 3 * plan.dimensions + _LSTM_NUMBERS * (plan.model == "bilstm")
        needed = GIGABYTE + 4 * (8 * weights + plan.batch_size * plan.length * token)
        if needed * workers_here > (total := machine_bytes()):
            raise InputError(
                f"a worker needs about {needed / GIGABYTE:.1f} GB, but its machine has "
                f"{total / GIGABYTE:.1f} GB for {workers_here} worker(s).\n"
                "Lower classifier.max_words, dimensions, length or batch_size."
            )
