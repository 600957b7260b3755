"""Train skip-gram with the real loop on a GPU, and then on some of its machine's cores.

KERAS_BACKEND=tensorflow|jax python benchmarks/gpu.py STORE EVALUATION_FILE... [--cores N...]

On JAX this needs only Keras, NumPy, SciPy, Numba, pyarrow and, for --cores, gensim; the checkout on
PYTHONPATH; and of a prepared store only corpus.json, corpora/, documents/ and dictionary/.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import keras
import numpy as np
from scores import print_row, score, score_cells

from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.parts import read_documents
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.checkpoints import Checkpoints
from sparknlp_embed.training.communicator import Alone
from sparknlp_embed.training.defaults import make_plan
from sparknlp_embed.training.model import make_model
from sparknlp_embed.training.plan import Plan, Units
from sparknlp_embed.training.schedule import Schedule

SETTINGS = {"method": "skipgram", "softmax": False, "window": 5, "negatives": 5, "sample": 1e-4}
SETTINGS |= {"x_max": 10, "hold_out": True, "seed": 0, "learning_rate": None, "merge_tokens": None}
SETTINGS |= {"bound_repeats": True, "replicas": None, "sessions": False, "negative_exponent": 0.75}
ON_CPU = {"JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}
ON_CPU["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"


def read_plan(options: argparse.Namespace) -> Plan:
    """Without pydantic, which the store's own readers need."""
    store = Location.parse(options.store)
    pointer = json.loads((store / "corpus.json").read_bytes())
    parts = json.loads((store / pointer["manifest"]).read_bytes())["parts"]
    units = Units.of({part["name"]: part["row_group_tokens"] for part in parts})
    (vocabulary,) = (store / pointer["tables"]["vocabulary"]).children()
    resources = Resources(1, len(os.sched_getaffinity(0)), gpu=not options.tokens)
    return make_plan(SETTINGS | vars(options), store, vocabulary, units, resources)


def train(plan: Plan, sets: list[Path]) -> tuple[float, dict[str, object]]:
    """The seconds of a training, compiling included, and its row of the table."""
    if keras.backend.backend() == "jax":
        import jax_xla

        jax_xla.install()
    from sparknlp_embed.training.loop import fit
    from sparknlp_embed.training.xla import set_up_xla

    set_up_xla(plan)
    vocabulary, model, reporter = plan.vocabulary.read_table(), make_model(plan), Reporter()
    start, never = time.perf_counter(), Checkpoints(plan, plan.source, None, math.inf)
    fit(model, Feed(plan, vocabulary), Alone(), never, reporter)
    seconds = time.perf_counter() - start
    vectors = model.read("input_vectors")
    scores = score(vocabulary["token"].to_pylist(), vectors - vectors.mean(axis=0), sets)
    return seconds, {
        "Back end": keras.backend.backend(),
        "Device": model.tables[0].vectors.value.device,
        "Cores": plan.cores,
        "Seconds": f"{seconds:.1f}",
        "Million words a second": f"{reporter.status.epochs_a_second * plan.tokens / 1e6:.1f}",
        **score_cells(scores),
    }


def feed_alone(plan: Plan) -> str:
    """Millions of words a second."""
    start = time.perf_counter()
    for _ in Feed(plan, plan.vocabulary.read_table()).blocks(Schedule(plan)):
        pass
    return f"{plan.tokens * plan.epochs / 1e6 / (time.perf_counter() - start):.1f}"


def write_tokens(plan: Plan, file: Path) -> None:
    """The stored documents, as gensim reads them."""
    with file.open("w", encoding="utf-8") as lines:
        for part in plan.units.files:
            tokens = read_documents(plan.source, part).tokens
            words = np.array(tokens.words.to_pylist(), object)[tokens.ids]
            lines.writelines(" ".join(words[a:b]) + "\n" for a, b in pairwise(tokens.offsets))


def beside_gensim(plan: Plan, options: argparse.Namespace) -> None:
    """On this process's cores. To save minutes, gensim runs one of its epochs."""
    from gensim_peer import EPOCHS, run_gensim

    seconds, cells = train(plan, options.sets)
    theirs = EPOCHS * run_gensim(options.tokens, "skipgram", plan.dimensions, 1).training_seconds
    cells |= {f"gensim's epoch times {EPOCHS}": f"{theirs:.1f}", "Ratio": f"{theirs / seconds:.1f}"}
    print_row(cells, header=plan.cores == options.cores[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("sets", type=Path, nargs="+", help="similarity and analogy files")
    parser.add_argument("--dimensions", type=int, default=128)
    parser.add_argument("--batch-tokens", type=int)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--cores", type=int, nargs="+", default=[], help="such as 1 2 4 8 16")
    parser.add_argument("--tokens", type=Path, help=argparse.SUPPRESS)  # given to each child
    options = parser.parse_args()
    plan = read_plan(options)
    if options.tokens:
        beside_gensim(plan, options)
        return
    print_row(train(plan, options.sets)[1] | {"The feed alone": feed_alone(plan)}, header=True)
    with tempfile.TemporaryDirectory() as folder:
        if options.cores:
            write_tokens(plan, tokens := Path(folder) / "tokens.txt")
        for count in options.cores:
            cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
            child = ["taskset", "--cpu-list", cores, sys.executable, *sys.argv, "--tokens", tokens]
            subprocess.run(child, check=True, env=os.environ | ON_CPU)


if __name__ == "__main__":
    main()
