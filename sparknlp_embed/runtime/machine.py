"""The cores and the memory that this process may use."""

import os
import sys
from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def machine_bytes() -> float:
    """The machine's memory, or the container's limit if that is lower."""
    texts = (Path(file).read_text().strip() for file in _CONTAINER_LIMITS if Path(file).exists())
    return min([psutil.virtual_memory().total, *(int(text) for text in texts if text.isdigit())])
