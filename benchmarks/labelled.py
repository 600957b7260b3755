"""Labelled files for the peers, and the product's classify commands."""

import json
import subprocess
import time
from pathlib import Path

import pandas as pd
from product import BIN


def read_labelled(path: Path, column: str) -> tuple[list[str], list[str]]:
    is_json = ".jsonl" in path.suffixes
    frame = pd.read_json(path, lines=True) if is_json else pd.read_csv(path, na_filter=False)
    return frame["text"].tolist(), frame[column].astype(str).tolist()


def classify(*arguments: object, settings: dict | None = None) -> tuple[dict, float]:
    """A command's result, and its seconds."""
    command = [BIN / "sparknlp-embed", "classify", *map(str, arguments), "--json"]
    for name, value in (settings or {}).items():
        command += ["--set", f"{name}={value}"]
    start = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output), time.perf_counter() - start
