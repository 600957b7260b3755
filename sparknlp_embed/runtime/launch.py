"""Starting the workers: on this machine, or as Spark barrier tasks."""

import sys
import sysconfig
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.runtime.standby import Standby
from sparknlp_embed.runtime.task import WorkerSlot, run_task, run_worker
from sparknlp_embed.runtime.watch import Watch

if TYPE_CHECKING:
    from pyspark import SparkContext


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


def check_slots(context: SparkContext, workers: int, timeout: int) -> None:
    """Refuse unless all workers fit at once. Spark itself would wait ten minutes in silence."""
    if context.getConf().get("spark.dynamicAllocation.enabled", "false").lower() == "true":
        raise InputError(
            "Spark cannot run training's barrier tasks with dynamic allocation.\n"
            "Submit with --conf spark.dynamicAllocation.enabled=false"
        )
    scala_context = context._jsc.sc()
    profile = scala_context.resourceProfileManager().defaultResourceProfile()
    wait = 0 if is_local(context.master) else timeout
    deadline = time.monotonic() + wait
    while (slots := scala_context.maxNumConcurrentTasks(profile)) < workers:
        if time.monotonic() >= deadline:
            waited = f" after {wait} s (training.timeout)" if wait else ""
            raise InputError(
                f"training.workers={workers} needs {workers} task slots at once, but Spark "
                f"({context.master}) has {slots}{waited}.\n"
                "Ask for fewer workers, or for more cores or GPUs."
            )
        time.sleep(0.5)


def in_barrier_tasks[Result](
    context: SparkContext, tasks: int, work: Callable[[], Result]
) -> list[Result]:
    """Run `work` in `tasks` Spark tasks that start together, and return their results."""
    barrier = context.parallelize(range(tasks), tasks).barrier()
    return barrier.mapPartitions(lambda _: [work()]).collect()


def launch(context: SparkContext | None, spec: JobSpec, standby: Standby) -> None:
    """One attempt to train to the end. Without a `context` the one worker runs on this machine."""
    watch = Watch(spec)
    if context is None:
        with standby.worker(spec) as child, watch.watching():
            run_worker(spec, WorkerSlot(), child, watch.cancel_with)
        return
    context.addJobTag(tag := f"training-{uuid4().hex}")
    watch.cancel_with(lambda: context.cancelJobsWithTag(tag))
    try:
        with watch.watching():
            work = partial(run_task, spec, is_local(context.master))
            in_barrier_tasks(context, spec.plan.workers, work)
    finally:
        context.cancelJobsWithTag(tag)  # after an interrupt, a notebook's workers would train on
        context.removeJobTag(tag)
