"""How many workers and replicas a training gets."""

from dataclasses import replace

import pytest

from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.training.memory import check_memory, replicas_within, worker_bytes
from sparknlp_embed.training.plan import Units
from sparknlp_embed.training.sharing import default_merge_tokens, workers_and_replicas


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
        (200_000, Resources(1, 2), {"replicas": 3}, (1, 3)),
        (1000, Resources(1, 4), {"replicas": 3}, (1, 1)),
        (10**9, Resources(1, 16, most_replicas=5), {}, (1, 5)),
        (10**9, Resources(1, 16), {"method": "svd"}, (1, 1)),
    ],
)
def test_all_cores_are_used_if_the_corpus_is_worth_them(tokens, resources, settings, expected):
    settings = {"method": "skipgram", "merge_tokens": None, "replicas": None} | settings
    units = Units.of({"part": [50_000] * (tokens // 50_000) or [tokens]})
    assert workers_and_replicas(settings, units, resources) == expected


@pytest.mark.parametrize(
    ("replicas", "epochs", "merges"), [(2, 3, 4), (2, 8, 2), (2, 50, 2), (4, 3, 12), (8, 10, 24)]
)
def test_more_replicas_merge_more_often_and_long_runs_less(replicas, epochs, merges):
    interval = default_merge_tokens(9_600_000, epochs, 100_000, replicas, gpu=False)
    assert interval * replicas * merges == 9_600_000


def test_replicas_give_way_to_memory(planned, caplog):
    plan = replace(planned(["a b"])[0], words=2_000_000, cores=16, replicas=16)
    assert replicas_within(plan, 1e12) == 16 and not caplog.text
    fitting = replicas_within(plan, 16e9)
    needed, with_one_more = (
        worker_bytes(replace(plan, replicas=n)) for n in (fitting, fitting + 1)
    )
    assert needed <= 16e9 < with_one_more
    assert f"uses at most {fitting} of its 16 cores" in caplog.text
    assert replicas_within(plan, 0) == 1
    with pytest.raises(InputError, match=r"Lower training\.replicas"):
        check_memory(plan, 1, 16e9)
