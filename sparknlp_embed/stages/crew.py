"""Who will train: how many workers, on what, and whether they could start."""

from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from sparknlp_embed.config.settings import TrainingSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.stages.spark import Cluster, is_verbose
from sparknlp_embed.training.devices import TASK_GPUS, requested_gpus
from sparknlp_embed.training.launch import (
    check_horovod,
    check_slots,
    in_barrier_tasks,
    is_local,
    usable_cores,
)
from sparknlp_embed.training.plan import Crew
from sparknlp_embed.training.task import check_gpu

if TYPE_CHECKING:
    from pyspark import SparkContext


def assemble_crew(settings: TrainingSettings, cluster: Cluster) -> Crew:
    """Refuses, before any long work, workers that could not start."""
    if settings.tensorboard and find_spec("tensorboard") is None:
        raise InputError('training.tensorboard needs the "tensorboard" extra, which is missing.')
    on_cluster = cluster.is_given and not is_local(cluster.context.master)
    workers, gpu = settings.workers, settings.device == "gpu"
    if settings.method == "svd":
        if gpu:
            raise InputError("SVD runs on CPU only. Use --set training.device=cpu")
        workers = 1
    elif on_cluster and settings.device != "cpu":
        workers, gpu = workers_by_resources(settings, cluster.context)
    cores = max(1, usable_cores() // workers)
    if on_cluster:
        cores = int(cluster.context.getConf().get("spark.task.cpus", "1"))
    crew = Crew(workers, cores, gpu, in_tasks=on_cluster or workers > 1)
    if not on_cluster:
        check_horovod(workers)
    if cluster.is_given and crew.in_tasks:
        check_slots(cluster.context, workers, settings.timeout)
    if on_cluster or (gpu and crew.in_tasks):
        in_barrier_tasks(cluster.context, workers, partial(_check_worker, crew, is_verbose()))
    elif gpu:
        check_gpu(in_task=False, verbose=is_verbose())
    return crew


def workers_by_resources(settings: TrainingSettings, context: "SparkContext") -> tuple[int, bool]:
    gpus, given = requested_gpus(context), "workers" in settings.model_fields_set
    if gpus == 0 and settings.device == "auto":
        return settings.workers, False
    # With a fraction of a GPU to a task, Spark may put all workers on one and leave the rest idle.
    task_gpus = float(context.getConf().get(TASK_GPUS, "0"))
    if gpus == 0 or not task_gpus or (task_gpus != 1 and not given):
        raise InputError(
            "each GPU worker needs a GPU from Spark. Submit with --conf "
            f"spark.executor.resource.gpu.amount=N --conf {TASK_GPUS}=1\n"
            "or use --set training.device=cpu"
        )
    if not given and gpus is None:
        raise InputError(
            "the application does not say how many GPUs it has.\n"
            "Submit with --num-executors N, or use --set training.workers=N"
        )
    return settings.workers if given or gpus is None else gpus, True


def _check_worker(crew: Crew, verbose: bool) -> None:
    check_horovod(crew.workers)
    if crew.gpu:
        check_gpu(in_task=True, verbose=verbose)
