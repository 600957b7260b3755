"""What the driver gives the workers of one attempt."""

from dataclasses import dataclass

from sparknlp_embed.store.location import Location
from sparknlp_embed.training.checkpoints import Checkpoint
from sparknlp_embed.training.plan import Plan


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
