"""Training, of vectors or of a network, in as many attempts as it takes."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import count

from sparknlp_embed.errors import EmbedError, WorkerLostError
from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.runtime.launch import check_slots
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.location import Location

log = logging.getLogger(__name__)


def train_until_done[AnySpec: JobSpec](
    spec: AnySpec,
    cluster: Cluster,
    in_tasks: bool,
    retries: int,
    follow: Callable[[AnySpec], AbstractContextManager[None]],
) -> tuple[AnySpec, Status]:
    """The attempt that finished, and worker 0's status. A new checkpoint renews the `retries`."""
    spec, folder, failures, numbers = spec.resumed() or spec, spec.staging, 0, count()
    while True:
        spec = replace(spec, staging=folder / f"attempt-{next(numbers)}")
        try:
            with follow(spec):
                cluster.launch(spec, in_tasks)
            return spec, _final_status(spec.staging)
        except WorkerLostError as error:
            further = spec.resumed()
            spec, failures = (further, 1) if further else (spec, failures + 1)
            if failures > retries:
                raise EmbedError(
                    f"{error}\nThat was failure {failures} in a row, and training.retries is "
                    f"{retries}."
                ) from None
            log.warning(f"{error}\nTrying again ({failures} of {retries}).")
        if in_tasks:
            check_slots(cluster.context, spec.plan.workers, spec.timeout)


def _final_status(folder: Location) -> Status:
    status = Status.read(folder, 0)
    if status is None or not status.finished:
        raise EmbedError(f"the workers' model is not in {folder}. Do all machines share the store?")
    return status
