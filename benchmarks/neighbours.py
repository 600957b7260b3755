"""The table of neighbours through the command, beside a loop over gensim's `most_similar`.

python benchmarks/neighbours.py STORE [--words 100000 1000000]

Words beyond the store's are noisy blends of two of its rarer words that are near each other.
"""

import argparse
import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow.dataset as ds
from gensim.models import KeyedVectors
from product import BIN
from scores import print_row
from timing import timed

from sparknlp_embed import Vectors, import_vectors

TOP, SAMPLE = 20, 2000
_NOISE = 0.5  # of the spread of the trained numbers


def grown(trained: Vectors, size: int) -> Vectors:
    generator, extra = np.random.default_rng(0), max(size - len(trained), 0)
    rare = np.arange(len(trained) // 4, len(trained))
    near, _ = trained.nearest(trained.matrix[rare], rare[:, None], 50)
    chosen = generator.integers(len(rare), size=extra)
    first = trained.matrix[rare[chosen]]
    second = trained.matrix[near[chosen, generator.integers(near.shape[1], size=extra)]]
    blends = first + generator.random((extra, 1), np.float32) * (second - first)
    blends += generator.standard_normal(blends.shape, np.float32) * (_NOISE * first.std())
    words = [*trained.words, *(f"extra_{number}" for number in range(extra))]
    return Vectors(words[:size], np.vstack([trained.matrix, blends])[:size], trained.tokenizer)


def run_command(store: Path, table: Path) -> tuple[dict, float]:
    """Its summary, and the most memory that one of its Python processes had."""
    command = [BIN / "sparknlp-embed", "neighbours", store, "--output", table, "--json"]
    peak = 0
    with psutil.Popen([*command, "--top", str(TOP)], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.Error, StopIteration):
                for task in (p for p in (process, *process.children(True)) if p.name() != "java"):
                    lines = Path(f"/proc/{task.pid}/status").read_text().splitlines()
                    peak = max(peak, next(int(x.split()[1]) for x in lines if "VmHWM" in x) * 1024)
            time.sleep(0.2)
        return json.load(process.stdout), peak


def measure(vectors: Vectors, folder: Path) -> dict[str, str]:
    vectors.export(folder / "vectors.bin", "word2vec-binary")
    import_vectors(folder / "store", folder / "vectors.bin")
    seconds, (summary, peak) = timed(lambda: run_command(folder / "store", folder / "table"))
    peer = KeyedVectors(vectors.matrix.shape[1])
    peer.add_vectors(list(vectors.words), vectors.matrix)
    peer.fill_norms()
    asked = np.random.default_rng(1).permutation(vectors.words)[:SAMPLE].tolist()
    theirs, lists = timed(lambda: [peer.most_similar(word, topn=TOP) for word in asked])
    theirs *= len(vectors) / len(asked)
    table = ds.dataset(folder / "table").to_table(filter=ds.field("token").isin(asked))
    found = set(zip(table["token"].to_pylist(), table["neighbour"].to_pylist(), strict=True))
    wanted = {(word, other) for word, own in zip(asked, lists, strict=True) for other, _ in own}
    return {
        "Words": f"{len(vectors):,}",
        "Search": "exact" if summary["exact"] else "approximate",
        "Seconds": f"{seconds:.1f}",
        "gensim's, from a sample": f"{theirs:,.0f}",
        "Ratio": f"{theirs / seconds:.1f}",
        "Recall as reported": f"{summary['recall']:.4f}",
        "Recall of gensim's": f"{len(found & wanted) / len(wanted):.4f}",
        "A task's memory": f"{peak / 1e9:.1f} GB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--words", type=int, nargs="+", default=[100_000, 1_000_000])
    options = parser.parse_args()
    vectors = grown(Vectors.load(options.store), max(options.words))
    for size in options.words:
        with tempfile.TemporaryDirectory() as folder:
            print_row(measure(vectors.first(size), Path(folder)), header=size == options.words[0])


if __name__ == "__main__":
    main()
