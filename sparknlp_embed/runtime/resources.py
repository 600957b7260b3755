"""Choosing the workers: how many, on what, and whether they could start."""

import math
from collections.abc import Set
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.machine import machine_bytes, usable_cores
from sparknlp_embed.runtime.devices import TASK_GPUS, requested_gpus
from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.runtime.launch import (
    check_horovod,
    check_slots,
    in_barrier_tasks,
    is_local,
)
from sparknlp_embed.runtime.progress import is_verbose
from sparknlp_embed.runtime.spark import Cluster
from sparknlp_embed.runtime.task import check_gpu

if TYPE_CHECKING:
    from pyspark import SparkContext


def choose_resources(
    settings: TrainingSettings, given: Set[str], cluster: Cluster, keras_module: str | None
) -> Resources:
    """Refuses, before any long work, workers that could not start.

    `given` names the settings of this very run: GPUs that it asks Spark for outrank the others.
    `keras_module` is what a Keras worker runs. Work that has none gets one worker, on CPU.
    """
    if settings.tensorboard:
        _check_tensorboard(settings.tensorboard)
    context = cluster.application if cluster.is_given else None
    on_cluster = context is not None and not is_local(context.master)
    workers, gpu = settings.workers, settings.device == "gpu"
    if not keras_module:
        if gpu:
            raise InputError(
                f"{settings.method.upper()} runs on CPU only. Use --set training.device=cpu"
            )
        workers = 1
    elif context and not (settings.device == "cpu" and "device" in given):
        gpu = gpu or requested_gpus(context) != 0
        if gpu and on_cluster:
            workers = gpu_workers(context, workers if "workers" in given else None)
    cores = max(1, usable_cores() // workers)
    if context and on_cluster:
        cores = max(1, int(float(context.getConf().get("spark.task.cpus", "1"))))
    spare_bytes = _spare_bytes(cores)
    resources = Resources(workers, cores, gpu, in_tasks=on_cluster or workers > 1)
    if not on_cluster:
        _check_network(workers, settings.interface)
    if context and resources.in_tasks:
        check_slots(context, workers, settings.timeout)
    if on_cluster or (gpu and resources.in_tasks):
        check = partial(_check_worker, resources, settings.interface, is_verbose())
        found = in_barrier_tasks(cluster.context, workers, check)
        spare_bytes = min(*found, _overhead_bytes(cluster.context, cores))
    elif gpu:
        check_gpu(in_task=False, verbose=is_verbose())
    # Importing gives no sign of life, so a short time-out would take it for a hang.
    if keras_module and not resources.in_tasks and settings.timeout >= 60:
        cluster.standby.start(keras_module, gpu, is_verbose())
    if settings.memory_gb:
        spare_bytes = settings.memory_gb * 1e9
    return replace(resources, spare_bytes=spare_bytes)


def _spare_bytes(cores: int) -> float:
    """Half of this machine's memory, shared by cores. The rest is left to Spark and others."""
    return machine_bytes() / 2 * min(cores / usable_cores(), 1)


def _overhead_bytes(context: SparkContext, cores: int) -> float:
    """A task's share of what YARN and Kubernetes allow an executor outside the JVM's heap."""
    if not str(context.master).startswith(("yarn", "k8s")):
        return math.inf
    conf = context._jsc.sc().conf()
    factor = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1)
    default = f"{int(factor * conf.getSizeAsMb('spark.executor.memory', '1g'))}m"
    megabytes = conf.getSizeAsMb("spark.executor.memoryOverhead", default)
    megabytes += conf.getSizeAsMb("spark.executor.pyspark.memory", "0")
    return float(megabytes * 2**20 * cores / max(conf.getInt("spark.executor.cores", 1), cores))


def gpu_workers(context: SparkContext, wanted: int | None) -> int:
    gpus = requested_gpus(context)
    # With a fraction of a GPU to a task, Spark may put all workers on one and leave the rest idle.
    task_gpus = float(context.getConf().get(TASK_GPUS, "0"))
    if gpus == 0 or not task_gpus or (task_gpus != 1 and not wanted):
        raise InputError(
            "each GPU worker needs a GPU from Spark. Submit with --conf "
            f"spark.executor.resource.gpu.amount=N --conf {TASK_GPUS}=1\n"
            "or use --set training.device=cpu"
        )
    if workers := wanted or gpus:
        return workers
    is_standalone = str(context.master).startswith("spark://")  # which ignores --num-executors
    options = (
        "--total-executor-cores N --executor-cores N" if is_standalone else "--num-executors N"
    )
    raise InputError(
        "the application does not say how many GPUs it has.\n"
        f"Submit with {options}, or use --set training.workers=N"
    )


def _check_tensorboard(folder: str) -> None:
    if find_spec("tensorboard") is None:
        raise InputError('training.tensorboard needs the "tensorboard" extra, which is missing.')
    if "://" in folder:
        raise InputError(f"training.tensorboard must be a folder on the driver, but is {folder}.")
    try:
        Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot use training.tensorboard={folder}: {error.strerror}.") from None


def _check_network(workers: int, interface: str | None) -> None:
    check_horovod(workers)
    if workers > 1 and interface:
        from sparknlp_embed.runtime.rendezvous import find_interface

        find_interface("", interface)


def _check_worker(resources: Resources, interface: str | None, verbose: bool) -> float:
    """Refuse in a task what its worker could not do, and return the memory that it may have."""
    _check_network(resources.workers, interface)
    if resources.gpu:
        check_gpu(in_task=True, verbose=verbose)
    return _spare_bytes(resources.cores)
