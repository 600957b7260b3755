"""Saving and restoring training in progress. After a merge all workers agree, so one writes."""

import json
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError, WorkerLostError
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.schedule import Schedule

if TYPE_CHECKING:
    from sparknlp_embed.training.model import Model

_POINTER = "checkpoint.json"


@dataclass(frozen=True)
class Progress:
    """How far training has come, and its losses so far."""

    schedule: Schedule
    losses: tuple[float, ...] = ()  # of the finished epochs
    sums: tuple[float, float, float] = (0, 0, 0)  # of this epoch so far, as the model gives them


@dataclass(frozen=True)
class Checkpoint:
    """A saved state, with its arrays in `folder`. The driver picks one for all workers."""

    folder: Location
    progress: Progress

    @classmethod
    def find(cls, run_folder: Location, plan: Plan) -> Checkpoint | None:
        """The latest, if any. If work is now shared out differently, finished units are skipped."""
        if not (run_folder / _POINTER).exists():
            return None
        try:
            saved = json.loads((run_folder / _POINTER).read_bytes())
            schedule = Schedule(plan, saved["epoch"], tuple(saved["finished"]))
            if saved["sharing"] == _sharing(plan):
                schedule = Schedule(plan, saved["epoch"], tuple(saved["skipped"]), saved["round"])
            progress = Progress(schedule, tuple(saved["losses"]), tuple(saved["sums"]))
            return cls(run_folder / saved["folder"], progress)
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(run_folder, error) from None


class Checkpoints:
    """Restores a worker from `start`, and saves to `folder` about every `seconds`."""

    def __init__(self, plan: Plan, folder: Location, start: Checkpoint | None, seconds: float):
        self._plan, self._folder, self._start, self._seconds = plan, folder, start, seconds
        self._due = math.inf

    def restore(self, model: Model) -> Progress:
        """Set the `model` from the checkpoint to start from, if any."""
        self._due = time.monotonic() + self._seconds
        if self._start is None:
            return Progress(Schedule(self._plan))
        for name in model.state_names:
            try:
                model.write(name, (self._start.folder / f"{name}.npy").read_array())
            except (OSError, ValueError, EOFError) as error:
                latest = Checkpoint.find(self._folder, self._plan)
                if latest and latest.folder != self._start.folder:
                    raise WorkerLostError("the last attempt saved once more as it ended.") from None
                if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
                    raise
                raise _damaged(self._folder, error) from None
        return self._start.progress

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, progress: Progress, state: Iterable[tuple[str, NDArray[np.float32]]]) -> None:
        """Write the arrays, then the pointer, then delete the old one, so one is always whole."""
        folder, schedule = self._folder / uuid4().hex, progress.schedule
        for name, array in state:
            (folder / f"{name}.npy").write_array(array, durable=True)
        saved = {
            "folder": folder.name,
            "epoch": schedule.epoch,
            "round": schedule.first_round,
            "sharing": _sharing(self._plan),
            "skipped": schedule.skipped,
            "finished": schedule.finished_units(),
            "losses": progress.losses,
            "sums": progress.sums,
        }
        (self._folder / _POINTER).write_text(json.dumps(saved))
        for entry in self._folder.children():
            if entry.name not in (folder.name, _POINTER):
                entry.delete()
        self._due = time.monotonic() + self._seconds


def _sharing(plan: Plan) -> list[int]:
    """The settings that cut an epoch into rounds. A saved round number holds only for these."""
    return [plan.workers, plan.replicas, plan.merge_tokens, plan.buffer_units]


def _damaged(folder: Location, error: Exception) -> EmbedError:
    return EmbedError(
        f"the checkpoint in {folder} is damaged: {error}\nDelete that folder to start again."
    )
