"""What the driver gives the workers that train word vectors."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.checkpoints import Checkpoint
from sparknlp_embed.training.memory import check_memory
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.plan import Plan


@dataclass(frozen=True)
class WarmStart:
    """A model, laid out as a version is, from which training starts."""

    folder: Location
    inertia: float = 1  # multiplies AdaGrad's sums during training, so known words move less
    kept_squares: float = 1  # the share of those sums that the new version keeps


@dataclass(frozen=True, kw_only=True)
class VectorJobSpec(JobSpec):
    plan: Plan
    checkpoints: Location
    checkpoint_seconds: float
    memory_limit: float | None  # in bytes
    start: Checkpoint | None = None
    warm_start: WarmStart | None = None
    anchor: Location | None = None  # the model that the result is turned onto

    @property
    def module(self) -> str:
        return method_named(self.plan.method).worker

    @property
    def process_settings(self) -> Hashable | None:
        """Those that `set_up_xla` reads. A GPU is given back at once."""
        if self.plan.gpu or not method_named(self.plan.method).is_iterative:
            return None
        return self.plan.cores, self.plan.softmax

    @property
    def result(self) -> Location:
        """The folder of the finished model."""
        return self.staging / "model"

    def check_memory(self, workers_here: int) -> None:
        check_memory(self.plan, workers_here, self.memory_limit)

    def resumed(self) -> Self | None:
        latest = Checkpoint.find(self.checkpoints, self.plan)
        is_same = (latest and latest.folder) == (self.start and self.start.folder)
        return None if is_same else replace(self, start=latest)
