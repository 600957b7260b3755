"""One worker's place in an attempt: a Spark barrier task, or the driver itself."""

import resource
import socket
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

from sparknlp_embed.errors import PeerLostError
from sparknlp_embed.runtime.devices import check_device, gpu_environment
from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.runtime.process import Cancel, Child
from sparknlp_embed.runtime.status import Reporter

_PROGRESS_SECONDS = 0.5
_REMOTE_PROGRESS_SECONDS = 2
_GRACE_SECONDS = 3
# glibc would otherwise map fresh pages for every batch and message, and fault each one in.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}


@dataclass(frozen=True)
class WorkerSlot:
    """Where a worker runs: its rank, how many share its machine, its GPU and its variables."""

    rank: int = 0
    workers_here: int = 1
    gpu: str = "0"
    environment: dict[str, str] = field(default_factory=dict)


def start_worker(slot: WorkerSlot, gpu: bool, verbose: bool, preload: str = "os") -> Child:
    """Start the slot's process, which imports `preload` while it waits for its work."""
    environment = slot.environment | gpu_environment(slot.gpu if gpu else None) | _MALLOC
    name = f"training worker {slot.rank} on {socket.gethostname()}"
    return Child(name, environment, verbose, preload)


def run_worker(
    spec: JobSpec, slot: WorkerSlot, child: Child, started: Callable[[Cancel], None] | None = None
) -> None:
    """Train in the slot's process, `child`."""
    spec.check_memory(slot.workers_here)
    try:
        child.run(partial(_work, spec, slot.rank), started)
    except PeerLostError:
        child.close()
        time.sleep(_GRACE_SECONDS)  # Spark reports the first error, so let the lost worker's win
        raise


def run_task(spec: JobSpec, local: bool) -> None:
    """The body of a barrier task: join the other workers, if there are any, and train."""
    from pyspark import BarrierTaskContext

    task, workers = BarrierTaskContext.get(), spec.plan.workers
    slot = WorkerSlot(gpu=_task_gpu())
    if workers == 1:
        _run_in_new_process(spec, slot)
        return
    from sparknlp_embed.runtime.rendezvous import rendezvous

    with rendezvous(task, local, spec.interface, spec.timeout) as (place, environment):
        _run_in_new_process(spec, WorkerSlot(place.rank, place.local_size, slot.gpu, environment))


def _run_in_new_process(spec: JobSpec, slot: WorkerSlot) -> None:
    with closing(start_worker(slot, spec.plan.gpu, spec.verbose)) as child:
        run_worker(spec, slot, child)


def check_gpu(in_task: bool, verbose: bool) -> None:
    """Fail as training would, if this worker's GPU is not there."""
    environment = gpu_environment(_task_gpu() if in_task else WorkerSlot.gpu)
    with closing(Child("the check for a GPU", environment, verbose)) as child:
        child.run(partial(check_device, gpu=True))


def _task_gpu() -> str:
    """The GPU that Spark gave this task. A local master gives none, and tasks take one each."""
    from pyspark import BarrierTaskContext

    task = BarrierTaskContext.get()
    given = task.resources().get("gpu")
    return given.addresses[0] if given else str(task.partitionId())


def _work(spec: JobSpec, rank: int) -> None:
    """The child's work. It reports before the slow imports, so that it is not taken for lost."""
    reporter, seconds = Reporter(), spec.timeout / 10
    if rank == 0:
        local = spec.staging.is_local
        seconds = min(seconds, _PROGRESS_SECONDS if local else _REMOTE_PROGRESS_SECONDS)
    with reporter.writing(spec.staging, rank, seconds):
        import_module(spec.module).work(spec, rank, reporter)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        reporter.status.usage["peak_bytes"] = peak
