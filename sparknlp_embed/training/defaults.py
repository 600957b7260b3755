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
from sparknlp_embed.training.sharing import default_merge_tokens, workers_and_replicas
from sparknlp_embed.training.subsampling import keep_probabilities

_WARM_UP_EPOCHS, _WARM_UP_SHARE = 0.3, 0.1  # whichever is longer

# A core is fastest with a batch that stays in its own cache.
_CPU_BATCH, _GPU_BATCH, _SOFTMAX_BATCH = 1024, 131_072, 512
_FEWEST_STEPS_AN_EPOCH = 100  # a small corpus gets smaller batches
# All gradients of a row in one batch are taken at the same point, so too many overshoot.
_MOST_REPEATS, _MOST_COLUMN_REPEATS, _LARGEST_SAFE_BATCH = 24, 2, 4096
_STEP_CAP = 0.05
_TINY_VOCABULARY = 100  # below this, words repeat too often even in one chunk and its negatives
_CELLS_A_CHUNK = 16
# Longer segments lose fewer pairs at their cuts, and more of them give steadier negatives. Either
# costs time, and beyond these gains little.
_SHORTEST_SEGMENT, _FEWEST_NEGATIVE_WORDS = 10, 30

_BLOCK_TOKENS, _FEWEST_BLOCK_STEPS, _MOST_BLOCK_STEPS = 1 << 18, 8, 256
_BUFFER_UNITS = 32


def default_learning_rate(method: str, dimensions: int) -> float:
    return method_named(method).learning_rate * _scale(dimensions)


def _scale(dimensions: int) -> float:
    """AdaGrad moves every number alike, so a longer vector needs a lower rate to move as far."""
    return math.sqrt(100 / dimensions)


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
    method, tokens = method_named(settings["method"]), int(units.tokens.sum())
    sessions = settings["sessions"] and not method.reads_cells
    workers, replicas = workers_and_replicas(settings, units, resources)
    if method.reads_cells:
        segment = length = _CELLS_A_CHUNK
        trained, safe_batch = float(tokens), float(_MOST_COLUMN_REPEATS * len(counts))
        epochs = method.epochs(tokens)
    else:
        segment = max(_SHORTEST_SEGMENT, 2 * settings["window"])
        negative_words = max(_FEWEST_NEGATIVE_WORDS, settings["negatives"])
        length = segment * (1 + math.ceil(negative_words / segment))
        kept = counts * keep_probabilities(counts, settings["sample"]).astype(np.float64)
        trained, safe_batch = share * kept.sum(), _MOST_REPEATS * kept.sum() / kept.max()
        epochs = method.epochs(int(counts.sum()))
        if sessions:  # an epoch reads every token twice, and more would learn rare items by heart
            epochs = math.ceil(epochs / 2)
    epochs, safe_batch = settings["epochs"] or epochs, min(safe_batch, _LARGEST_SAFE_BATCH)
    largest = _GPU_BATCH if resources.gpu else min(safe_batch, _CPU_BATCH)
    largest = _SOFTMAX_BATCH if settings["softmax"] else largest
    batch = min(largest, trained / workers / replicas / _FEWEST_STEPS_AN_EPOCH)
    # A power of two, so that a similar corpus finds its step already compiled.
    batch = settings["batch_tokens"] or 2 ** math.floor(math.log2(max(batch, 1)))
    chunks = max(1, int(batch / length))
    block_steps = _BLOCK_TOKENS // (chunks * length)
    rate = default_learning_rate(settings["method"], settings["dimensions"])
    merge_tokens = default_merge_tokens(
        tokens, epochs, len(counts), workers * replicas, resources.gpu
    )
    given = {field.name: settings[field.name] for field in fields(Objective)}
    is_large_enough = sessions or int(counts.sum()) >= FEWEST_TOKENS
    overshoots = batch > safe_batch or len(counts) < _TINY_VOCABULARY
    return Plan(
        **given,
        reads_cells=method.reads_cells,
        source=source,
        vocabulary=vocabulary,
        words=len(counts),
        units=units,
        sessions=sessions,
        hold_out=settings["hold_out"] and not method.reads_cells and is_large_enough,
        bound_repeats=bool(settings["bound_repeats"]),
        epochs=epochs,
        learning_rate=settings["learning_rate"] or rate,
        warm_up_epochs=max(_WARM_UP_EPOCHS, _WARM_UP_SHARE * epochs),
        step_cap=_STEP_CAP * _scale(settings["dimensions"]) if overshoots else None,
        workers=workers,
        replicas=replicas,
        gpu=resources.gpu,
        cores=resources.cores,
        chunk_length=length,
        segment_length=segment,
        batch_chunks=chunks,
        block_steps=min(max(block_steps, _FEWEST_BLOCK_STEPS), _MOST_BLOCK_STEPS),
        buffer_units=max(_BUFFER_UNITS, chunks * length // 2048),
        merge_tokens=settings["merge_tokens"] or merge_tokens,
    )
