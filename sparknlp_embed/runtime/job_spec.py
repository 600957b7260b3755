"""What the driver gives the workers of one attempt, whatever they train."""

import math
from collections.abc import Hashable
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
    spare_bytes: float = math.inf  # up to which each may grow for the sake of speed
    most_replicas: int | None = None  # that fit in those, once the model's size is known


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

    @property
    def process_settings(self) -> Hashable | None:
        """What the work fixes for good in its process, which other work with the same may then use.

        None if the process must end with the work.
        """
        return None

    def check_memory(self, workers_here: int) -> None:
        """Refuse a machine that has no room for its workers."""

    def resumed(self) -> Self | None:
        """This spec, starting from the latest checkpoint; None if there is no newer one."""
        return None
