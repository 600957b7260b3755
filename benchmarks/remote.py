"""Time a night with nothing new, and loading a large table, on S3 with a delay for each request.

PYTHONPATH=. python benchmarks/remote.py [--folders 1000] [--megabytes 400] [--delay 0.02]

It runs the tests' SeaweedFS and proxy, which `make test-cluster` installs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from product import BIN
from scores import print_row
from timing import timed

from sparknlp_embed import Tokenizer, Vectors, import_vectors
from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import in_threads
from tests.corpora import phrase_lines
from tests.servers.clouds import ROOTS, SERVERS, client_variables
from tests.servers.proxy import Faults, reserve_port

DIMENSIONS = 200


def quiet_night(root: Location, faults: Faults, options: argparse.Namespace) -> dict[str, str]:
    def write(day: int) -> None:
        (root / f"text/day={day:04}/a.txt").write_text("\n".join(phrase_lines(10, seed=day)))

    in_threads(write, range(options.folders))
    night = [BIN / "sparknlp-embed", "nightly", "--input", f"{root}/text"]
    night += ["--output", f"{root}/store", "--set", "training.epochs=1"]
    subprocess.run(night, check=True, stdout=sys.stderr)
    faults.clear()
    faults.delay = options.delay
    seconds, _ = timed(lambda: subprocess.run(night, check=True, stdout=sys.stderr))
    work = f"`nightly` with nothing new, over {options.folders:,} folders"
    return {"Work": work, "Seconds": f"{seconds:.1f}", "Requests": str(len(faults.requests))}


def loads(root: Location, folder: Path, faults: Faults, options: argparse.Namespace) -> list[dict]:
    rows = options.megabytes * 10**6 // (4 * DIMENSIONS)
    matrix = np.random.default_rng(0).random((rows, DIMENSIONS), np.float32)
    Vectors([f"w{row}" for row in range(rows)], matrix, Tokenizer()).export(folder / "a.bin")
    faults.clear()
    import_vectors(folder / "table", folder / "a.bin")
    for path in Location(str(folder / "table")).walk():
        if not path.endswith(("_lock", "manifest.json")):
            (root / "table" / path).write_blocks([(folder / "table" / path).read_bytes()])
    for path in folder.glob("table/**/manifest.json"):  # last, as a commit writes them
        (root / str(path.relative_to(folder))).write_blocks([path.read_bytes()])
    found = []
    for name, store in ("a folder", folder / "table"), ("S3", f"{root}/table"):
        faults.clear()
        faults.delay = options.delay
        seconds, _ = timed(lambda store=store: Vectors.load(store).most_similar("w0"))
        work = f"Loading {options.megabytes} MB of vectors from {name}, and one query"
        found += [
            {"Work": work, "Seconds": f"{seconds:.1f}", "Requests": str(len(faults.requests))}
        ]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folders", type=int, default=1000)
    parser.add_argument("--megabytes", type=int, default=400)
    parser.add_argument("--delay", type=float, default=0.02, help="in seconds")
    options = parser.parse_args()
    reserved = {scheme: reserve_port() for scheme in SERVERS}
    os.environ |= client_variables(reserved)
    (server, program), root = SERVERS["s3"], Location(ROOTS["s3"])
    with (
        tempfile.TemporaryDirectory() as name,
        server(Path(sys.prefix) / program, Path(name), reserved["s3"]) as faults,
    ):
        rows = [quiet_night(root, faults, options), *loads(root, Path(name), faults, options)]
    for number, row in enumerate(rows):
        print_row(row, header=number == 0)


if __name__ == "__main__":
    main()
