"""What the driver gives the workers of one attempt, whatever they train."""

from dataclasses import dataclass
from typing import Protocol, Self

from sparknlp_embed.store.location import Location


@dataclass(frozen=True)
class Resources:
    """The workers that a training gets."""

    workers: int
    cores: int  # of each
    gpu: bool = False
    in_tasks: bool = False  # one worker on a local master needs no Spark


class Scale(Protocol):
    """The size of a training."""

    @property
    def workers(self) -> int: ...
    @property
    def gpu(self) -> bool: ...
    @property
    def epochs(self) -> int: ...


@dataclass(frozen=True, kw_only=True)
class JobSpec:
    """What launching and watching need to know, whatever is trained."""

    plan: Scale
    staging: Location  # for the statuses and the finished model
    timeout: int
    interface: str | None
    verbose: bool

    @property
    def module(self) -> str:
        """The name of the module whose `work(spec, rank, reporter)` each worker runs."""
        raise NotImplementedError

    def check_memory(self, workers_here: int) -> None:
        """Refuse a machine that has no room for its workers."""

    def resumed(self) -> Self | None:
        """This spec, starting from the latest checkpoint; None if there is no newer one."""
        return None
