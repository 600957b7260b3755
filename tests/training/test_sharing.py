"""How many workers and replicas a training gets."""

from dataclasses import replace

import pytest

from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.training.memory import within_memory, worker_bytes
from sparknlp_embed.training.sharing import workers_and_replicas


@pytest.mark.parametrize(
    ("tokens", "resources", "settings", "expected"),
    [
        (10**9, Resources(1, 16), {}, (1, 16)),
        (10**9, Resources(4, 8), {}, (4, 8)),
        (10**9, Resources(4, 8, gpu=True), {}, (4, 1)),
        (2_000_000, Resources(1, 16), {}, (1, 5)),
        (2_000_000, Resources(8, 4), {}, (5, 1)),
        (1000, Resources(8, 4), {}, (1, 1)),
        (1000, Resources(8, 4), {"merge_tokens": 100}, (8, 1)),
        (1000, Resources(1, 4), {"replicas": 3}, (1, 3)),
    ],
)
def test_all_cores_are_used_if_the_corpus_is_worth_them(tokens, resources, settings, expected):
    settings = {"merge_tokens": None, "replicas": None} | settings
    assert workers_and_replicas(settings, tokens, resources) == expected


def test_replicas_give_way_to_memory(planned, caplog):
    plan = replace(planned(["a b"])[0], words=2_000_000, cores=16, replicas=16)
    assert within_memory(plan, 1e12) == plan and not caplog.text
    fitting = within_memory(plan, 16e9)
    assert (
        worker_bytes(fitting) <= 16e9 < worker_bytes(replace(plan, replicas=fitting.replicas + 1))
    )
    assert f"trains on {fitting.replicas} of its 16 cores" in caplog.text
    assert within_memory(plan, 0).replicas == 1
