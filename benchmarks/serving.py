"""The small wheel: its size in an empty environment, and its times there.

python benchmarks/serving.py LABELLED [--label-column NAME] [--vectors STORE] [--turns N]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from labelled import classify, read_labelled
from product import train
from scores import print_row

ROOT = Path(__file__).parents[1]
PROBE = """
import json, statistics, sys, time
kind, method, store, texts = *sys.argv[1:], json.load(sys.stdin)
start = time.perf_counter()
import sparknlp_embed
answer = getattr(getattr(sparknlp_embed, kind).load(store), method)
times = [time.perf_counter() - start]
for text in texts:
    start = time.perf_counter()
    answer(text)
    times.append(time.perf_counter() - start)
print(json.dumps([times[0], times[1], 1000 * statistics.median(times[2:])]))
"""


def output_of(*command: object, **options: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--label-column", default="label")
    parser.add_argument("--vectors", type=Path, help="by default they are trained on LABELLED")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    texts, _ = read_labelled(options.labelled, options.label_column)
    sentences = json.dumps([text.split(". ")[0] for text in texts[:: len(texts) // 1000 + 1]])
    with tempfile.TemporaryDirectory() as name:
        store, home = Path(name, "store"), Path(name, "environment")
        column = {"input.label_column": options.label_column}
        classify("train", "--input", options.labelled, "--output", store, settings=column)
        if not options.vectors:
            train(store, options.labelled)
        wheel = output_of(sys.executable, ROOT / "deploy" / "build_serving_wheel.py", name).strip()
        output_of(sys.executable, "-m", "venv", "--without-pip", home)
        pip = [sys.executable, "-I", "-m", "pip", "--python", python := home / "bin" / "python"]
        output_of(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", wheel)
        for use in ("Classifier", "predict", store), ("Vectors", "embed", options.vectors or store):
            probe = python, "-I", "-c", PROBE, *use
            turns = [json.loads(output_of(*probe, input=sentences)) for _ in range(options.turns)]
            names = "Import and load, s", "First sentence, s", "Median sentence, ms"
            medians = (f"{statistics.median(own):.2f}" for own in zip(*turns, strict=True))
            cells = dict(zip(names, medians, strict=True))
            print_row({"Class": use[0]} | cells, header=use[0] == "Classifier")
        size = sum(file.lstat().st_size for file in home.rglob("*"))
        print(f"\n{size / 1e6:.0f} MB, with the bytecode of the modules that were used")


if __name__ == "__main__":
    main()
