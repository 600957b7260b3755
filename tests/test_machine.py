import pytest

from sparknlp_embed import machine

GB = 2**30


@pytest.mark.parametrize(
    ("own", "files", "cores", "memory"),
    [
        ("0::/", {"cpu.max": "400000 100000", "memory.max": GB}, 4, GB),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3, None),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 96, None),
        (
            "4:memory:/yarn\n3:cpu,cpuacct:/yarn",
            {
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100000,
                "cpu/yarn/cpu.cfs_quota_us": 50000,
                "cpu/yarn/cpu.cfs_period_us": 100000,
                "memory/yarn/memory.limit_in_bytes": GB,
            },
            1,
            GB,
        ),
    ],
)
def test_cores_and_memory_follow_the_containers_limits(
    tmp_path, monkeypatch, own, files, cores, memory
):
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr("os.process_cpu_count", lambda: 96)
    assert machine.usable_cores() == cores
    assert machine.machine_bytes() == (memory or machine.psutil.virtual_memory().total)
