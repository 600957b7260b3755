"""Kill nights at random moments, and fill their disk. As root, since the small disk is a tmpfs."""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from nights import checksum, command, cut, run, write
from scores import print_row


def served_version(store: Path) -> int:
    """Read all that `current.json` names, as a consumer would, and check that it agrees."""
    current = json.loads((store / "current.json").read_text())
    vectors, words = (
        pd.read_parquet(store / current["tables"][t]) for t in ("vectors", "vocabulary")
    )
    manifest = json.loads((store / current["manifest"]).read_text())
    json.loads((store / current["files"]["tokenizer"]).read_text())
    assert len(words) == manifest["corpus"]["vocabulary_size"]
    assert vectors["token"].equals(words["token"])
    assert np.array_equal(np.stack(vectors["vector"]), np.load(store / current["files"]["matrix"]))
    return current["version"]


def counts(store: Path) -> list[tuple[int, int]]:
    return [checksum(store, table) for table in ("counts", "vocabulary")]


def kill(store: Path, line: str, seconds: float) -> bool:
    """Kill a night's driver, with Spark and the worker, `seconds` after it has logged `line`.

    False if it had ended by then.
    """
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("nightly", store), start_new_session=True, **options) as driver:
        next(logged for logged in driver.stderr if line in logged)
        time.sleep(seconds)
        os.killpg(driver.pid, signal.SIGKILL)
    return driver.returncode == -signal.SIGKILL


def stretches(store: Path) -> list[tuple[str, float]]:
    """Run a night, and time it: from its first line, and from the line before each commit."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("nightly", store), **options) as driver:
        times = [(line, time.perf_counter()) for line in driver.stderr]
    last = {
        key: at
        for key in ("Preparing", "Prepared", "Epoch 1", "Published")
        for line, at in times
        if key in line
    }
    ends = [("Preparing", "Published"), ("Preparing", "Prepared"), ("Epoch 1", "Published")]
    return [(start, last[end] - last[start]) for start, end in ends]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument(
        "--free", type=int, nargs="*", default=[0, 2, 60], help="megabytes, too few for a night"
    )
    options, generator = parser.parse_args(), random.Random(0)
    base, nights = cut(options.corpora)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        text, start, store = folder / "text", folder / "start", folder / "store"
        write(text / "base.txt", base)
        write(text / "changed.txt", nights[0])
        run("nightly", start, "--input", text, "--set", "nightly.settle_seconds=0")
        write(text / "changed.txt", nights[1])
        run("prepare", folder / "scratch", "--input", text)
        right = counts(folder / "scratch")

        def recover(fault: str, store: Path, header: bool = False) -> None:
            served = served_version(store)
            run("nightly", store)
            assert counts(store) == right and served_version(store) > 1
            print_row({"Fault": fault, "Served": served, "Next run": "right counts"}, header)
            shutil.rmtree(store)

        timed = stretches(shutil.copytree(start, folder / "timed"))
        for number in range(options.kills):
            line, length = timed[number % len(timed)]
            while not kill(
                shutil.copytree(start, store), line, seconds := generator.uniform(0, length)
            ):
                shutil.rmtree(store)
            recover(f"kill -9, {seconds:.2f} s after {line}", store, header=not number)

        if not options.free:
            return
        (disk := folder / "disk").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", disk], check=True)
        try:
            for megabytes in options.free:
                shutil.copytree(start, disk / "store")
                with (disk / "filler").open("wb") as filler:
                    os.posix_fallocate(
                        filler.fileno(), 0, shutil.disk_usage(disk).free - megabytes * 2**20
                    )
                assert subprocess.run(command("nightly", disk / "store")).returncode == 1
                (disk / "filler").unlink()
                recover(f"{megabytes} MB free", disk / "store")
        finally:
            subprocess.run(["umount", disk], check=True)


if __name__ == "__main__":
    main()
