"""Starting the workers: on this machine, or as Spark barrier tasks."""

import os
import sys
import sysconfig
import time
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sparknlp_embed.errors import InputError
from sparknlp_embed.training.process import Assignment, run_worker

if TYPE_CHECKING:
    from pyspark import SparkContext


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def is_local(master: str | None) -> bool:
    return (master or "local").partition("[")[0] == "local"


def check_horovod(workers: int) -> None:
    if workers > 1 and find_spec("horovod") is None:
        script = Path(sysconfig.get_path("scripts")) / "install_horovod.sh"
        raise InputError(
            f"training.workers={workers} needs Horovod, which is not installed.\n"
            "Build it with deploy/install_horovod.sh, of which this environment has a copy:\n"
            f"  bash {script} {sys.executable}"
        )


def check_slots(context: "SparkContext", workers: int, timeout: int) -> None:
    """Barrier tasks all run at once. Spark itself would wait ten minutes for room, in silence."""
    if context.getConf().get("spark.dynamicAllocation.enabled", "false").lower() == "true":
        raise InputError(
            "Spark cannot run training's barrier tasks with dynamic allocation.\n"
            "Submit with --conf spark.dynamicAllocation.enabled=false"
        )
    scala_context = context._jsc.sc()
    profile = scala_context.resourceProfileManager().defaultResourceProfile()
    deadline = time.monotonic() + (0 if is_local(context.master) else timeout)
    while (slots := scala_context.maxNumConcurrentTasks(profile)) < workers:
        if time.monotonic() >= deadline:
            raise InputError(
                f"training.workers={workers} needs {workers} task slots at once, but Spark "
                f"({context.master}) has {slots}.\nAsk for fewer workers, or for more cores."
            )
        time.sleep(1)


def launch(context: "SparkContext | None", assignment: Assignment, timeout: int) -> None:
    """Train to the end. One worker on a local master needs no task, and so no `context`."""
    workers = assignment.plan.workers
    if context is None or (is_local(context.master) and workers == 1):
        run_worker(assignment, 0, {})
        return
    local = is_local(context.master)
    if local:
        assignment = replace(assignment, threads=max(1, assignment.threads // workers))

    def task(_: Iterable[int]) -> Iterable[int]:
        _run_task(assignment, local, timeout)
        return []

    context.parallelize(range(workers), workers).barrier().mapPartitions(task).collect()


def _run_task(assignment: Assignment, local: bool, timeout: int) -> None:
    from pyspark import BarrierTaskContext

    task = BarrierTaskContext.get()
    if not local:
        assignment = replace(assignment, threads=task.cpus())
    if assignment.plan.workers == 1:
        run_worker(assignment, 0, {})
        return
    check_horovod(assignment.plan.workers)
    from sparknlp_embed.training.rendezvous import rendezvous

    with rendezvous(task, local, timeout) as (rank, environment):
        run_worker(assignment, rank, environment)
