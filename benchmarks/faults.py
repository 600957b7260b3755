"""Kill nights at random moments, and fill their disk. As root, since the small disk is a tmpfs."""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from fault_injection import filled, kill, served, small_disk
from nights import checksum, command, cut, run, write
from scores import print_row


def counts(store: Path) -> list[tuple[int, int]]:
    return [checksum(store, table) for table in ("counts", "vocabulary")]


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
            version, *_ = served(store)
            run("nightly", store)
            assert counts(store) == right and served(store)[0] > 1
            print_row({"Fault": fault, "Served": version, "Next run": "right counts"}, header)
            shutil.rmtree(store)

        timed = stretches(shutil.copytree(start, folder / "timed"))
        for number in range(options.kills):
            line, length = timed[number % len(timed)]
            while not kill(
                command("nightly", shutil.copytree(start, store)),
                line,
                seconds := generator.uniform(0, length),
            ):
                shutil.rmtree(store)
            recover(f"kill -9, {seconds:.2f} s after {line}", store, header=not number)

        if not options.free:
            return
        with small_disk(folder / "disk", gigabytes=1) as disk:
            for megabytes in options.free:
                shutil.copytree(start, disk / "store")
                with filled(disk, megabytes * 2**20):
                    assert subprocess.run(command("nightly", disk / "store")).returncode == 1
                recover(f"{megabytes} MB free", disk / "store")


if __name__ == "__main__":
    main()
