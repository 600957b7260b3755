"""The cores and the memory that this process may use."""

import math
import os
from pathlib import Path

import psutil

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The machine's cores, or as many as the container's quota of time amounts to."""
    second = (text.split() for text in _limits("cpu.max"))
    quotas = [(int(quota), int(period)) for quota, period in second if quota.isdigit()]
    first = zip(
        _limits("cpu.cfs_quota_us", "cpu"), _limits("cpu.cfs_period_us", "cpu"), strict=True
    )
    quotas += [(int(quota), int(period)) for quota, period in first if quota.isdigit()]
    return min([os.process_cpu_count() or 1, *(math.ceil(q / period) for q, period in quotas)])


def machine_bytes() -> float:
    """The machine's memory, or the container's limit if that is lower."""
    texts = *_limits("memory.max"), *_limits("memory.limit_in_bytes", "memory")
    return min([psutil.virtual_memory().total, *(int(text) for text in texts if text.isdigit())])


def _limits(name: str, controller: str = "") -> list[str]:
    """A file's text in this process's control group and each above it.

    Version 1 of control groups has a tree for each `controller`, and version 2 has one in all.
    """
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    rows = (line.split(":", 2) for line in lines)
    own = Path(next((path for _, names, path in rows if controller in names.split(",")), "/"))
    files = (_GROUPS / controller / f".{group}" / name for group in (own, *own.parents))
    return [file.read_text().strip() for file in files if file.exists()]
