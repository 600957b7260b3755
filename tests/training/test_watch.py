from types import SimpleNamespace

import pytest

from sparknlp_embed import machine
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime import watch
from sparknlp_embed.runtime.devices import gpu_environment
from sparknlp_embed.runtime.rendezvous import find_interface
from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.location import Location
from sparknlp_embed.training import memory


def verdict(monkeypatch, *workers):
    """What the driver makes of workers whose statuses at second 0 and at second 11 are given."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Status, "read", lambda _, rank: workers[rank][clock.now > 0])
    plan = SimpleNamespace(workers=len(workers), epochs=3)
    watcher = watch.Watch(SimpleNamespace(plan=plan, staging=Location("/"), timeout=10))
    assert watcher.missing() is None
    clock.now = 11
    return watcher.missing()


BUSY = Status("busy"), Status("busy", beats=1)
WAITING = Status("idle"), Status("idle", beats=1, waiting_seconds=10.5)
SLOW = Status("slow", epochs_done=1), Status("slow", beats=1, epochs_done=1.01)
STUCK = Status("stuck", epochs_done=1), Status("stuck", beats=1, epochs_done=1)
DONE = (Status("done", finished=True),) * 2


@pytest.mark.parametrize(
    ("workers", "problem"),
    [
        (
            [WAITING, (Status("far"),) * 2],
            "nothing was heard for 10 s (training.timeout) from worker 1 on far.",
        ),
        ([(None, None), WAITING], "from worker 0 (never started)."),
        (
            [WAITING, BUSY, WAITING],
            "no progress for 10 s (training.timeout) from worker 1 on busy.",
        ),
        ([STUCK], "from worker 0 on stuck"),
        ([WAITING, WAITING], "they cannot reach each other"),
    ],
)
def test_the_missing_worker_is_named(monkeypatch, workers, problem):
    assert problem in verdict(monkeypatch, *workers)


def test_busy_and_finished_workers_are_not_missing(monkeypatch):
    assert verdict(monkeypatch, BUSY, DONE) is None
    assert verdict(monkeypatch, WAITING, SLOW) is None


def test_the_interface_is_found_or_chosen():
    assert find_interface("127.0.0.7", None) == ("lo", "127.0.0.7")
    assert find_interface("127.0.0.7", "lo") == ("lo", "127.0.0.1")
    with pytest.raises(InputError, match=r"(?s)interface named nope.*one of: lo \(127.0.0.1\)"):
        find_interface("127.0.0.1", "nope")


@pytest.mark.parametrize(
    ("visible", "address", "seen"),
    [(None, "3", "3"), ("4,6", "1", "6"), ("1,2", "1", "2"), ("4", "1", ""), ("0", None, "")],
)
def test_a_worker_sees_only_its_own_gpu(monkeypatch, visible, address, seen):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert gpu_environment(address)["CUDA_VISIBLE_DEVICES"] == seen


def test_workers_that_share_a_container_must_fit_it_together(planned, monkeypatch, tmp_path):
    plan, _ = planned(["a b"])
    (tmp_path / "memory.max").write_text("2500000000\n")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    memory.check_memory(plan, 1, None)
    with pytest.raises(InputError, match=r"has 2\.5 GB for 3 worker"):
        memory.check_memory(plan, 3, None)
