"""What the driver gives the workers of one attempt."""

from dataclasses import dataclass

from sparknlp_embed.store.location import Location
from sparknlp_embed.training.checkpoints import Checkpoint
from sparknlp_embed.training.plan import Plan


@dataclass(frozen=True)
class Origin:
    """A model, laid out as a version is, from which training starts."""

    folder: Location
    inertia: float = 1  # multiplies AdaGrad's sums during training, so known words move less
    kept_squares: float = 1  # the share of those sums that the new version keeps


@dataclass(frozen=True)
class Assignment:
    plan: Plan
    staging: Location  # for the statuses and the finished model
    checkpoints: Location
    start: Checkpoint | None
    checkpoint_seconds: float
    timeout: float
    interface: str | None
    memory_limit: float | None  # in bytes
    verbose: bool
    origin: Origin | None = None
    anchor: Location | None = None  # the model that the result is turned onto
