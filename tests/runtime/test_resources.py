"""What Spark's settings make of the workers, on a real SparkConf."""

from unittest.mock import Mock

import pytest
from pyspark import SparkConf

from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime import resources
from sparknlp_embed.runtime.launch import check_slots

GPUS = {"spark.executor.resource.gpu.amount": "4", "spark.task.resource.gpu.amount": "1"}


def context(conf):
    master = conf.get("master", "yarn")
    return Mock(master=master, getConf=lambda: SparkConf(loadDefaults=False).setAll(conf.items()))


def choose(settings, given, cluster):
    return resources.choose_resources(settings, given, cluster, "sparknlp_embed.training.worker")


def unchecked_cluster(monkeypatch, conf):
    for check in ("check_slots", "in_barrier_tasks", "check_gpu"):
        monkeypatch.setattr(resources, check, Mock(return_value=[64e9]))
    return Mock(application=context(conf))


EIGHT = GPUS | {"spark.executor.instances": "2"}


@pytest.mark.parametrize(
    ("conf", "remembered", "given", "expected"),
    [
        ({"spark.executor.instances": "3"}, {}, {}, (1, False)),
        (EIGHT, {}, {}, (8, True)),
        (EIGHT, {"workers": 2, "device": "cpu"}, {}, (8, True)),
        (EIGHT, {}, {"workers": 1}, (1, True)),
        (EIGHT, {}, {"device": "cpu"}, (1, False)),
        (GPUS | {"spark.cores.max": "24", "spark.executor.cores": "8"}, {}, {}, (12, True)),
        (GPUS, {}, {"workers": 5}, (5, True)),
        (GPUS | {"master": "local[2]"}, {}, {}, (1, True)),
    ],
)
def test_workers_default_to_the_gpus_requested(monkeypatch, conf, remembered, given, expected):
    cluster = unchecked_cluster(monkeypatch, conf)
    found = choose(TrainingSettings(**remembered | given), set(given), cluster)
    assert (found.workers, found.gpu) == expected


@pytest.mark.parametrize(
    ("training", "error"),
    [
        ({"tensorboard": __file__}, "cannot use training.tensorboard"),
        ({"workers": 2, "interface": "nope"}, "interface named nope"),
    ],
)
def test_a_bad_place_is_refused_at_once(training, error):
    with pytest.raises(InputError, match=error):
        choose(TrainingSettings(**training), set(), Mock(is_given=False))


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
        resources.gpu_workers(context(conf), None)


def test_dynamic_allocation_is_refused():
    with pytest.raises(InputError, match=r"dynamicAllocation\.enabled=false"):
        check_slots(context({"spark.dynamicAllocation.enabled": "True"}), 2, 1)


def test_a_standalone_cluster_is_asked_for_cores_and_a_task_may_have_half_of_one(monkeypatch):
    with pytest.raises(InputError, match="--total-executor-cores"):
        resources.gpu_workers(context(GPUS | {"master": "spark://127.0.0.1:7077"}), None)
    cluster = unchecked_cluster(monkeypatch, {"spark.task.cpus": "0.5"})
    assert choose(TrainingSettings(), set(), cluster).cores == 1


@pytest.mark.parametrize(
    ("master", "training", "expected"),
    [("yarn", {}, 3 * 2**30), ("spark://a", {}, 64e9), ("yarn", {"memory_gb": 20}, 20e9)],
)
def test_replicas_stay_within_a_tasks_share_of_the_overhead(
    spark, monkeypatch, master, training, expected
):
    conf = {"master": master, "spark.task.cpus": "4", "spark.executor.cores": "8"}
    conf |= {"spark.executor.memoryOverhead": "4096", "spark.executor.pyspark.memory": "2g"}
    cluster = unchecked_cluster(monkeypatch, conf)
    cluster.context.master = master
    cluster.context._jsc.sc().conf.return_value = SparkConf(False).setAll(conf.items())._jconf
    found = choose(TrainingSettings(**training), set(), cluster)
    assert found.spare_bytes == expected
