"""One worker's place in an attempt: a Spark barrier task, or the driver itself."""

import resource
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

from sparknlp_embed.errors import PeerLostError
from sparknlp_embed.training.assignment import Duty
from sparknlp_embed.training.devices import gpu_environment
from sparknlp_embed.training.process import Cancel, Child
from sparknlp_embed.training.status import Reporter

_PROGRESS_SECONDS = 0.5
_REMOTE_PROGRESS_SECONDS = 2
_GRACE_SECONDS = 3
# glibc would otherwise map fresh pages for every batch and message, and fault each one in.
_REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}


@dataclass(frozen=True)
class Seat:
    rank: int = 0
    workers_here: int = 1
    gpu: str = "0"
    environment: dict[str, str] = field(default_factory=dict)


def start_worker(seat: Seat, gpu: bool, verbose: bool, preload: str = "os") -> Child:
    environment = seat.environment | gpu_environment(seat.gpu if gpu else None) | _REUSE_MEMORY
    name = f"training worker {seat.rank} on {socket.gethostname()}"
    return Child(name, environment, verbose, preload)


def run_worker(
    duty: Duty,
    seat: Seat,
    started: Callable[[Cancel], None] | None = None,
    child: Child | None = None,
) -> None:
    """`child` is one that was started ahead for this seat."""
    duty.check_memory(seat.workers_here)
    child = child or start_worker(seat, duty.plan.gpu, duty.verbose)
    try:
        child.run(partial(_work, duty, seat.rank), started)
    except PeerLostError:
        time.sleep(_GRACE_SECONDS)  # Spark reports the first error, and that should be the cause's
        raise


def run_task(duty: Duty, local: bool) -> None:
    from pyspark import BarrierTaskContext

    task, workers = BarrierTaskContext.get(), duty.plan.workers
    seat = Seat(gpu=_task_gpu())
    if workers == 1:
        run_worker(duty, seat)
        return
    from sparknlp_embed.training.rendezvous import rendezvous

    with rendezvous(task, local, duty.interface, duty.timeout) as (slot, environment):
        run_worker(duty, Seat(slot.rank, slot.local_size, seat.gpu, environment))


def check_gpu(in_task: bool, verbose: bool) -> None:
    """Fail as training would, if this worker's GPU is not there."""
    environment = gpu_environment(_task_gpu() if in_task else Seat.gpu)
    Child("the check for a GPU", environment, verbose).run(_find_gpu)


def _task_gpu() -> str:
    """The GPU that Spark gave this task. A local master gives none, and tasks take one each."""
    from pyspark import BarrierTaskContext

    task = BarrierTaskContext.get()
    given = task.resources().get("gpu")
    return given.addresses[0] if given else str(task.partitionId())


def _find_gpu() -> None:
    import_module("sparknlp_embed.training.worker").check_device(gpu=True)


def _work(duty: Duty, rank: int) -> None:
    """In the child. It reports from before the slow imports, so that it is not taken for lost."""
    reporter, seconds = Reporter(), duty.timeout / 10
    if rank == 0:
        local = duty.staging.is_local
        seconds = min(seconds, _PROGRESS_SECONDS if local else _REMOTE_PROGRESS_SECONDS)
    with reporter.writing(duty.staging, rank, seconds):
        import_module(duty.module).work(duty, rank, reporter)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        reporter.status.usage["peak_bytes"] = peak
