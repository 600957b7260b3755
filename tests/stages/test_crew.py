"""What Spark's settings make of the workers, on a real SparkConf."""

from types import SimpleNamespace

import pytest
from pyspark import SparkConf

from sparknlp_embed.config.settings import TrainingSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.stages.crew import workers_by_resources
from sparknlp_embed.training.launch import check_slots

GPUS = {"spark.executor.resource.gpu.amount": "4", "spark.task.resource.gpu.amount": "1"}


def context(conf):
    return SimpleNamespace(getConf=lambda: SparkConf(loadDefaults=False).setAll(conf.items()))


@pytest.mark.parametrize(
    ("conf", "training", "expected"),
    [
        ({"spark.executor.instances": "3"}, {}, (1, False)),
        (GPUS | {"spark.executor.instances": "3"}, {}, (12, True)),
        (GPUS | {"spark.executor.instances": "3"}, {"workers": 1}, (1, True)),
        (GPUS | {"spark.cores.max": "16", "spark.executor.cores": "8"}, {}, (8, True)),
        (GPUS, {"workers": 5}, (5, True)),
    ],
)
def test_workers_default_to_the_gpus_requested(conf, training, expected):
    assert workers_by_resources(TrainingSettings(**training), context(conf)) == expected


@pytest.mark.parametrize(
    ("conf", "error"),
    [
        ({}, "needs a GPU from Spark"),
        (GPUS, "how many GPUs"),
        (GPUS | {"spark.task.resource.gpu.amount": "0.25"}, "amount=1"),
    ],
)
def test_an_unclear_request_for_gpus_is_refused(conf, error):
    with pytest.raises(InputError, match=error):
        workers_by_resources(TrainingSettings(device="gpu"), context(conf))


def test_dynamic_allocation_is_refused():
    with pytest.raises(InputError, match=r"dynamicAllocation\.enabled=false"):
        check_slots(context({"spark.dynamicAllocation.enabled": "True"}), 2, 1)
