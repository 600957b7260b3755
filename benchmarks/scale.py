"""The whole pipeline on a corpus and on ten times as much, under spark-submit with a small heap.

python benchmarks/scale.py CORPUS.txt[.gz] [--copies N...] [--same-words] [--collect]
    [--set NAME=VALUE]...
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import smart_open
from product import BIN, CORES, JOB
from scores import print_row

from sparknlp_embed import Tokenizer, info

HEAP = "512m"
MIN_COUNT = 5
RARE, RENAMED, HEAPS_POWER = 50, 0.6, -0.45


def write_copies(corpus: Path, copies: int, same_words: bool, file: Path) -> None:
    """Each further copy renames some of the rare words, so that new ones come by Heaps' law."""
    with smart_open.open(corpus, encoding="utf-8") as lines:
        tokens = Tokenizer().encode(list(lines))
    is_rare, generator = np.bincount(tokens.ids) <= RARE, np.random.default_rng(0)
    space, words = pa.scalar(" ", pa.large_string()), tokens.words.to_pylist()
    with file.open("w", encoding="utf-8") as text:
        for copy in range(copies):
            renamed = is_rare & (generator.random(len(words)) < RENAMED * (copy + 1) ** HEAPS_POWER)
            own = [
                f"{w}x{copy}" if new and copy and not same_words else w
                for w, new in zip(words, renamed, strict=True)
            ]
            lists = pa.LargeListArray.from_arrays(
                tokens.offsets, pa.array(own, space.type).take(tokens.ids)
            )
            text.writelines(f"{line}\n" for line in pc.binary_join(lists, space).to_pylist())


def role_of(process: psutil.Process) -> str:
    line = " ".join(process.cmdline())
    marks = {"SparkSubmit": "JVM", "pyspark.daemon": "task", "runtime.process": "worker"}
    return next((role for mark, role in marks.items() if mark in line), "driver")


def run(text: Path, store: Path, settings: list[str], collect: bool) -> dict[str, float]:
    """Each stage's seconds, and the most memory that any process of each kind had."""
    command = [BIN / "spark-submit", "--master", f"local[{CORES}]", "--driver-memory", HEAP]
    log = store.with_name("collections.log")
    command += ["--driver-java-options", f"-Xlog:gc:file={log}"]
    command += ["--conf", "spark.cleaner.periodicGC.interval=1s"] if collect else []
    command += [JOB.with_name("run_pipeline.py"), "--input", text, "--output", store]
    command += [argument for setting in settings for argument in ("--set", setting)]
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    peaks: Counter[str] = Counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as job:
        root = psutil.Process(job.pid)
        while job.poll() is None:
            with suppress(psutil.Error):
                for process in root, *root.children(recursive=True):
                    peaks |= {role_of(process): process.memory_info().rss}
            time.sleep(0.25)
    if job.returncode:
        raise SystemExit(f"the job exited with {job.returncode}")
    if collect:
        in_use = re.findall(r"Pause Full.*->(\d+)M", log.read_text())
        peaks["JVM's heap in use"] = max(map(int, in_use)) << 20
    told = info(store)
    return (
        {"Text, MB": text.stat().st_size / 1e6}
        | {name: told[name] for name in ("tokens", "distinct_words", "vocabulary_size")}
        | {f"{stage}, s": seconds for stage, seconds in told["seconds"].items()}
        | {f"{role}, MB": peak / 1e6 for role, peak in sorted(peaks.items())}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, a document on each line")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--same-words", action="store_true", help="the vocabulary does not grow")
    parser.add_argument("--collect", action="store_true", help="Java's garbage, every second")
    parser.add_argument("--set", action="append", default=[], help="for the job")
    options, results = parser.parse_args(), {}
    for copies in options.copies:
        fixed = [f"vocabulary.min_count={MIN_COUNT * copies}"] if options.same_words else []
        with tempfile.TemporaryDirectory() as folder:
            text, store = Path(folder) / "text.txt", Path(folder) / "store"
            write_copies(options.corpus, copies, options.same_words, text)
            results[f"Times {copies}"] = run(text, store, fixed + options.set, options.collect)
    first, last = (results[f"Times {options.copies[n]}"] for n in (0, -1))
    for number, name in enumerate(first):
        cells = {title: f"{result[name]:,.1f}" for title, result in results.items()}
        ratio = f"{last[name] / first[name]:.2f}"
        print_row({"": name} | cells | {"Ratio": ratio}, header=not number)


if __name__ == "__main__":
    main()
