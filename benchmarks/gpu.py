"""Train skip-gram with the real step and feed at a GPU's batch size, and time and score it.

KERAS_BACKEND=tensorflow|jax python benchmarks/gpu.py STORE EVALUATION_FILE...

On JAX this needs only Keras, NumPy, SciPy and pyarrow, the checkout on PYTHONPATH, and of a
prepared store only corpus.json, corpora/, documents/ and dictionary/. It names its device.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from scores import print_row, score, score_cells

from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.batches import Feed, StepBlock
from sparknlp_embed.training.defaults import make_plan
from sparknlp_embed.training.model import Model, make_model
from sparknlp_embed.training.plan import Plan, Units
from sparknlp_embed.training.schedule import Schedule

SETTINGS = {"method": "skipgram", "softmax": False, "window": 5, "negatives": 5, "sample": 1e-4}
SETTINGS |= {"x_max": 10, "hold_out": True, "seed": 0, "learning_rate": None, "merge_tokens": None}
SETTINGS |= {"bound_repeats": True}


def read_plan(options: argparse.Namespace) -> Plan:
    """Without pydantic, which the store's own readers need."""
    store = Location.parse(options.store)
    pointer = json.loads((store / "corpus.json").read_bytes())
    parts = json.loads((store / pointer["manifest"]).read_bytes())["parts"]
    units = Units.of({part["name"]: part["row_group_tokens"] for part in parts})
    (vocabulary,) = (store / pointer["tables"]["vocabulary"]).children()
    resources = Resources(workers=1, cores=len(os.sched_getaffinity(0)), gpu=True)
    return make_plan(SETTINGS | vars(options), store, vocabulary, units, resources)


def compile_for_jax(model: Model) -> Callable[[StepBlock], object]:
    import jax

    run = jax.jit(model.run_steps, donate_argnums=0)

    def train_block(block: StepBlock) -> object:
        tables = keras.tree.map_structure(lambda variable: variable.value, model.tables)
        tables, sums = run(tables, block.batches, block.rates, block.steps)
        keras.tree.map_structure(lambda variable, new: variable.assign(new), model.tables, tables)
        return sums  # not waited for, so the next block is copied meanwhile

    return train_block


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("sets", type=Path, nargs="+", help="similarity and analogy files")
    parser.add_argument("--dimensions", type=int, default=128)
    parser.add_argument("--batch-tokens", type=int, default=131_072)
    parser.add_argument("--epochs", type=int)
    options = parser.parse_args()
    plan = read_plan(options)
    vocabulary, model = plan.vocabulary.read_table(), make_model(plan)
    if keras.backend.backend() == "jax":
        train_block = compile_for_jax(model)
    else:
        from sparknlp_embed.training.loop import compile_block

        train_block = compile_block(model)

    start = time.perf_counter()
    for block in Feed(plan, vocabulary).blocks(Schedule(plan)):
        empty = StepBlock(0, block.batches, block.rates, block.round, 0)
    feed_seconds = time.perf_counter() - start
    np.asarray(train_block(empty))  # compiles, and changes nothing
    start = time.perf_counter()
    for block in Feed(plan, vocabulary).blocks(Schedule(plan)):
        sums = train_block(block)
    np.asarray(sums)
    seconds = time.perf_counter() - start

    vectors = keras.ops.convert_to_numpy(model(np.arange(plan.words)))
    millions = plan.tokens * plan.epochs / 1e6
    cells = {
        "Back end": keras.backend.backend(),
        "Device": model.tables[0].vectors.value.device,
        "Million words a second": f"{millions / seconds:.1f}",
        "The feed alone": f"{millions / feed_seconds:.1f}",
    }
    scores = score(vocabulary["token"].to_pylist(), vectors, options.sets)
    print_row(cells | score_cells(scores), header=True)


if __name__ == "__main__":
    main()
