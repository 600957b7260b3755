"""Killing a command, filling its disk, and reading what the store serves afterwards."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sparknlp_embed.store.location import Location


def kill(command: list[str], line: str, seconds: float) -> bool:
    """Kill a driver, with its Spark and workers, `seconds` after it has logged `line`.

    Returns False if it had ended by then.
    """
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **options) as driver:
        next(logged for logged in driver.stderr if line in logged)
        time.sleep(seconds)
        os.killpg(driver.pid, signal.SIGKILL)
    return driver.returncode == -signal.SIGKILL


@contextmanager
def small_disk(folder: Path, gigabytes: int) -> Iterator[Path]:
    """A tmpfs, which only root can mount."""
    folder.mkdir()
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={gigabytes}g", "tmpfs", folder], check=True
    )
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk: Path, free_bytes: int) -> Iterator[None]:
    with (disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - free_bytes)
    try:
        yield
    finally:
        (disk / "filler").unlink()


def served(store: Path | str) -> tuple[int, list[str], np.ndarray]:
    """The version, words and vectors that `current.json` names. Its files must agree."""
    root = Location.parse(store)
    current = json.loads((root / "current.json").read_bytes())
    (vectors,), (words,) = (
        [file.read_table() for file in (root / current["tables"][table]).children()]
        for table in ("vectors", "vocabulary")
    )
    manifest = json.loads((root / current["manifest"]).read_bytes())
    json.loads((root / current["files"]["tokenizer"]).read_bytes())
    matrix = (root / current["files"]["matrix"]).read_array()
    assert len(words) == manifest["corpus"]["vocabulary_size"]
    assert vectors["token"].equals(words["token"])
    assert np.array_equal(np.stack(vectors["vector"].to_numpy()), matrix)
    return current["version"], words["token"].to_pylist(), matrix
