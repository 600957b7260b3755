"""What the driver gives the workers of one attempt."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from sparknlp_embed.store.location import Location
from sparknlp_embed.training.checkpoints import Checkpoint
from sparknlp_embed.training.memory import check_memory
from sparknlp_embed.training.plan import Plan


class Scale(Protocol):
    @property
    def workers(self) -> int: ...
    @property
    def gpu(self) -> bool: ...
    @property
    def epochs(self) -> int: ...


@dataclass(frozen=True, kw_only=True)
class Duty:
    """What launching and watching need to know, whatever is trained."""

    plan: Scale
    staging: Location  # for the statuses and the finished model
    timeout: int
    interface: str | None
    verbose: bool

    @property
    def module(self) -> str:
        """The one whose `work(duty, rank, reporter)` each worker runs."""
        raise NotImplementedError

    def check_memory(self, workers_here: int) -> None:
        """Refuse a machine that has no room for its workers."""

    def resumed(self) -> Self | None:
        """The same from the latest checkpoint, if that is not where it starts already."""
        return None


@dataclass(frozen=True)
class Origin:
    """A model, laid out as a version is, from which training starts."""

    folder: Location
    inertia: float = 1  # multiplies AdaGrad's sums during training, so known words move less
    kept_squares: float = 1  # the share of those sums that the new version keeps


@dataclass(frozen=True, kw_only=True)
class Assignment(Duty):
    """Training word vectors."""

    plan: Plan
    checkpoints: Location
    checkpoint_seconds: float
    memory_limit: float | None  # in bytes
    start: Checkpoint | None = None
    origin: Origin | None = None
    anchor: Location | None = None  # the model that the result is turned onto

    @property
    def module(self) -> str:
        return f"{__package__}.{'svd' if self.plan.method == 'svd' else 'worker'}"

    def check_memory(self, workers_here: int) -> None:
        check_memory(self.plan, workers_here, self.memory_limit)

    def resumed(self) -> Self | None:
        latest = Checkpoint.find(self.checkpoints, self.plan)
        is_same = (latest and latest.folder) == (self.start and self.start.folder)
        return None if is_same else replace(self, start=latest)
