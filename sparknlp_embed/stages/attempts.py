"""Training, of vectors or of a network, in as many attempts as it takes."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import count
from typing import TypeVar

from sparknlp_embed.errors import EmbedError, WorkerLostError
from sparknlp_embed.stages.spark import Cluster
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.assignment import Duty
from sparknlp_embed.training.launch import check_slots
from sparknlp_embed.training.status import Status

log = logging.getLogger(__name__)

AnyDuty = TypeVar("AnyDuty", bound=Duty)


def train_until_done(
    duty: AnyDuty,
    cluster: Cluster,
    in_tasks: bool,
    retries: int,
    follow: Callable[[AnyDuty], AbstractContextManager[None]],
) -> tuple[AnyDuty, Status]:
    """The attempt that finished, and worker 0's status. Each checkpoint resets the failures."""
    duty, folder, failures, numbers = duty.resumed() or duty, duty.staging, 0, count()
    while True:
        duty = replace(duty, staging=folder / f"attempt-{next(numbers)}")
        try:
            with follow(duty):
                cluster.launch(duty, in_tasks)
            return duty, _final_status(duty.staging)
        except WorkerLostError as error:
            further = duty.resumed()
            duty, failures = (further, 1) if further else (duty, failures + 1)
            if failures > retries:
                raise EmbedError(
                    f"{error}\nThat was failure {failures} in a row, and training.retries is "
                    f"{retries}."
                ) from None
            log.warning(f"{error}\nTrying again ({failures} of {retries}).")
        if in_tasks:
            check_slots(cluster.context, duty.plan.workers, duty.timeout)


def _final_status(folder: Location) -> Status:
    status = Status.read(folder, 0)
    if status is None or not status.finished:
        raise EmbedError(f"the workers' model is not in {folder}. Do all machines share the store?")
    return status
