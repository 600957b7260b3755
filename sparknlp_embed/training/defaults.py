"""Making a plan: what users did not set follows from the corpus, the device and the workers."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.store.holdout import FEWEST_TOKENS
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.plan import Objective, Plan, Units
from sparknlp_embed.training.word_chunks import keep_probabilities

_WARM_UP_EPOCHS, _WARM_UP_SHARE = 0.3, 0.1  # whichever is longer

# A core is fastest with a share of the batch that stays in its own cache.
_TOKENS_A_CORE, _CPU_BATCH, _GPU_BATCH, _SOFTMAX_BATCH = 1024, 4096, 131_072, 512
_FEWEST_STEPS_AN_EPOCH = 100  # a small corpus gets smaller batches
# All gradients of a row in one batch are taken at the same point, so too many overshoot.
_MOST_REPEATS, _MOST_COLUMN_REPEATS = 24, 2
_STEP_CAP = 0.05
_TINY_VOCABULARY = 100  # below this, words repeat too often even in one chunk and its negatives
_CELLS_A_CHUNK = 16

_BLOCK_TOKENS, _FEWEST_BLOCK_STEPS, _MOST_BLOCK_STEPS = 1 << 18, 8, 256
_BUFFER_UNITS = 32
# The agreement rule moves a row less far than one worker would have, so more get a higher rate.
_WORKER_RATE_POWER, _MOST_WORKER_RATE = 0.15, 1.6
_FEWEST_MERGES, _MORE_MERGES_A_WORKER, _MOST_MERGES = 2, 4, 24  # in an epoch
# A merge costs by the word and training by the token. Rounds this long make merging cheap already.
_CPU_TOKENS_A_WORD, _GPU_TOKENS_A_WORD, _SHORT_ROUND = 100, 2000, 1_000_000
_SHORTEST_ROUND = 65_536


def make_plan(
    settings: Mapping[str, Any],
    source: Location,
    vocabulary: Location,
    units: Units,
    resources: Resources,
    share: float = 1,
) -> Plan:
    """Fill in what `training` settings leave open. `units` are this `share` of the corpus."""
    counts = vocabulary.read_table(["count"])["count"].to_numpy()
    method = method_named(settings["method"])
    workers, tokens = resources.workers, int(units.tokens.sum())
    if method.reads_cells:
        length, trained = _CELLS_A_CHUNK, float(tokens)
        safe_batch = float(_MOST_COLUMN_REPEATS * len(counts))
        epochs = method.epochs(tokens)
    else:
        # Pairs that span two chunks are left out, so a chunk is several windows long.
        length = 16 * math.ceil(max(32, 4 * settings["window"]) / 16)
        kept = counts * keep_probabilities(counts, settings["sample"]).astype(np.float64)
        trained, safe_batch = share * kept.sum(), _MOST_REPEATS * kept.sum() / kept.max()
        epochs = method.epochs(int(counts.sum()))
    epochs = settings["epochs"] or epochs
    safe_batch = min(safe_batch, _CPU_BATCH)
    largest = min(safe_batch, _TOKENS_A_CORE * resources.cores)
    largest = _SOFTMAX_BATCH if settings["softmax"] else _GPU_BATCH if resources.gpu else largest
    batch = settings["batch_tokens"] or min(largest, trained / workers / _FEWEST_STEPS_AN_EPOCH)
    chunks = max(1, int(batch / length))
    block_steps = _BLOCK_TOKENS // (chunks * length)
    # AdaGrad moves every number alike, so a longer vector needs a lower rate to move as far.
    scale = math.sqrt(100 / settings["dimensions"])
    rate = method.learning_rate * scale * min(workers**_WORKER_RATE_POWER, _MOST_WORKER_RATE)
    given = {field.name: settings[field.name] for field in fields(Objective)}
    is_large_enough = int(counts.sum()) >= FEWEST_TOKENS
    overshoots = batch > safe_batch or len(counts) < _TINY_VOCABULARY
    return Plan(
        **given,
        reads_cells=method.reads_cells,
        source=source,
        vocabulary=vocabulary,
        words=len(counts),
        units=units,
        hold_out=settings["hold_out"] and not method.reads_cells and is_large_enough,
        bound_repeats=bool(settings["bound_repeats"]),
        epochs=epochs,
        learning_rate=settings["learning_rate"] or rate,
        warm_up_epochs=max(_WARM_UP_EPOCHS, _WARM_UP_SHARE * epochs),
        step_cap=_STEP_CAP * scale if overshoots else None,
        workers=workers,
        gpu=resources.gpu,
        cores=resources.cores,
        chunk_length=length,
        chunk_negatives=0 if settings["softmax"] else max(length, settings["negatives"]),
        batch_chunks=chunks,
        block_steps=min(max(block_steps, _FEWEST_BLOCK_STEPS), _MOST_BLOCK_STEPS),
        buffer_units=max(_BUFFER_UNITS, chunks * length // 2048),
        merge_tokens=settings["merge_tokens"] or _merge_tokens(tokens, len(counts), resources),
    )


def _merge_tokens(tokens: int, words: int, resources: Resources) -> int:
    """The default for how many tokens each worker reads between two merges."""
    workers, gpu = resources.workers, resources.gpu
    merges = min(_FEWEST_MERGES + _MORE_MERGES_A_WORKER * max(workers - 2, 0), _MOST_MERGES)
    longest = max(_SHORT_ROUND, words * (_GPU_TOKENS_A_WORD if gpu else _CPU_TOKENS_A_WORD))
    return min(max(math.ceil(tokens / workers / merges), _SHORTEST_ROUND), longest)
