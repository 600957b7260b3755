"""Which GPU, if any, a worker takes."""

import os
import socket
from typing import TYPE_CHECKING

from sparknlp_embed.errors import InputError

if TYPE_CHECKING:
    from pyspark import SparkContext

TASK_GPUS = "spark.task.resource.gpu.amount"
_EXECUTOR_GPUS = "spark.executor.resource.gpu.amount"


def requested_gpus(context: SparkContext) -> int | None:
    """How many GPUs the application asked Spark for: 0 for none, and None if it did not say."""
    conf = dict(context.getConf().getAll())
    if not (each := int(conf.get(_EXECUTOR_GPUS, 0))):
        return 0
    if "spark.executor.instances" in conf:
        return each * int(conf["spark.executor.instances"])
    if "spark.cores.max" in conf and "spark.executor.cores" in conf:
        return each * (int(conf["spark.cores.max"]) // int(conf["spark.executor.cores"]))
    return None


def gpu_environment(address: str | None) -> dict[str, str]:
    """Variables under which a child sees only the GPU at `address`, or none at all."""
    if address is None:
        return {"CUDA_VISIBLE_DEVICES": ""}
    # Under a scheduler that has narrowed the devices already, an index counts within its list.
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None and address.isdigit():
        address = "".join(visible.split(",")[int(address) : int(address) + 1])
    return {
        "CUDA_VISIBLE_DEVICES": address,
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",  # as nvidia-smi, and so Spark, numbers them
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    }


def check_device(gpu: bool) -> None:
    """In a worker: refuse if a GPU was asked for, and TensorFlow finds none."""
    import tensorflow as tf

    if gpu and not tf.config.list_physical_devices("GPU"):
        raise InputError(
            f"training was asked to use GPUs, but TensorFlow on {socket.gethostname()} finds none "
            f"with CUDA_VISIBLE_DEVICES={os.environ.get('CUDA_VISIBLE_DEVICES', '')}.\n"
            'Check the driver and the "gpu" extra there, or use --set training.device=cpu'
        )
