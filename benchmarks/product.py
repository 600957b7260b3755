"""Training as users do: one worker through the command, several through `spark-submit`."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent
JOB = Path(__file__).parents[1] / "jobs" / "train_embeddings.py"
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Run:
    seconds: float  # of the whole command
    manifest: dict


def train(store: Path, corpus: Path | None = None, one_core: bool = False, **training) -> Run:
    command, workers = [BIN / "sparknlp-embed", "train"], training.get("workers", 1)
    if workers > 1:
        command = [BIN / "spark-submit", "--master", f"local[{max(workers, CORES)}]", JOB]
    if one_core:
        command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
    command += ["--output", store, *(["--input", corpus] if corpus else [])]
    for name, value in training.items():
        command += ["--set", f"training.{name}={value}"]
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=sys.stderr, env=environment)
    seconds = time.perf_counter() - start
    manifest = store / json.loads((store / "current.json").read_text())["manifest"]
    return Run(seconds, json.loads(manifest.read_text()))
