"""Making a plan: what users did not set follows from the corpus, the device and the workers."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sparknlp_embed.store.location import Location
from sparknlp_embed.store.passages import FEWEST_TOKENS
from sparknlp_embed.training.plan import CELL_METHODS, Crew, Plan, Units
from sparknlp_embed.training.word_chunks import keep_probabilities

_LEARNING_RATES = {"skipgram": 0.4, "cbow": 0.85, "glove": 0.33, "svd": 0}  # at 100 dimensions
_WARM_UP_EPOCHS, _WARM_UP_SHARE = 0.3, 0.1  # whichever is longer

# A core is fastest with a share of the batch that stays in its own cache.
_TOKENS_A_CORE, _CPU_BATCH, _GPU_BATCH, _SOFTMAX_BATCH = 1024, 4096, 131_072, 512
_FEWEST_STEPS_AN_EPOCH = 100  # a small corpus gets smaller batches
# All gradients of a row in one batch are taken at the same point, so too many overshoot.
_MOST_REPEATS, _MOST_COLUMN_REPEATS = 24, 2
_STEP_CAP = 0.05
_TINY_VOCABULARY = 100  # whose words repeat too often even in one chunk and its negatives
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
    crew: Crew,
    share: float = 1,
) -> Plan:
    """`settings` has every `training` setting. `units` are this `share` of the corpus."""
    counts = vocabulary.read_table(["count"])["count"].to_numpy()
    method, workers, tokens = settings["method"], crew.workers, int(units.tokens.sum())
    if method in CELL_METHODS:
        length, trained = _CELLS_A_CHUNK, float(tokens)
        safe_batch = float(_MOST_COLUMN_REPEATS * len(counts))
        epochs = default_epochs(tokens, fewest=8, most=100, large=24_000_000)
    else:
        # Pairs that span two chunks are left out, so a chunk is several windows long.
        length = 16 * math.ceil(max(32, 4 * settings["window"]) / 16)
        kept = counts * keep_probabilities(counts, settings["sample"]).astype(np.float64)
        trained, safe_batch = share * kept.sum(), _MOST_REPEATS * kept.sum() / kept.max()
        epochs = default_epochs(int(counts.sum()), fewest=2 if method == "cbow" else 3)
    epochs = settings["epochs"] or epochs
    safe_batch = min(safe_batch, _CPU_BATCH)
    largest = min(safe_batch, _TOKENS_A_CORE * crew.cores)
    largest = _SOFTMAX_BATCH if settings["softmax"] else _GPU_BATCH if crew.gpu else largest
    batch = settings["batch_tokens"] or min(largest, trained / workers / _FEWEST_STEPS_AN_EPOCH)
    chunks = max(1, int(batch / length))
    block_steps = _BLOCK_TOKENS // (chunks * length)
    # AdaGrad moves every number alike, so a longer vector needs a lower rate to move as far.
    scale = math.sqrt(100 / settings["dimensions"])
    rate = _LEARNING_RATES[method] * scale * min(workers**_WORKER_RATE_POWER, _MOST_WORKER_RATE)
    as_given = ("method", "softmax", "dimensions", "window", "negatives", "sample", "x_max", "seed")
    return Plan(
        **{name: settings[name] for name in as_given},
        source=source,
        vocabulary=vocabulary,
        words=len(counts),
        units=units,
        hold_out=settings["hold_out"]
        and method not in CELL_METHODS
        and int(counts.sum()) >= FEWEST_TOKENS,
        epochs=epochs,
        learning_rate=settings["learning_rate"] or rate,
        warm_up_epochs=max(_WARM_UP_EPOCHS, _WARM_UP_SHARE * epochs),
        step_cap=_STEP_CAP * scale
        if batch > safe_batch or len(counts) < _TINY_VOCABULARY
        else None,
        workers=workers,
        gpu=crew.gpu,
        cores=crew.cores,
        chunk_length=length,
        chunk_negatives=0 if settings["softmax"] else max(length, settings["negatives"]),
        batch_chunks=chunks,
        block_steps=min(max(block_steps, _FEWEST_BLOCK_STEPS), _MOST_BLOCK_STEPS),
        buffer_units=max(_BUFFER_UNITS, chunks * length // 2048),
        merge_tokens=settings["merge_tokens"] or default_merge_tokens(tokens, len(counts), crew),
    )


def default_merge_tokens(tokens: int, words: int, crew: Crew) -> int:
    merges = min(_FEWEST_MERGES + _MORE_MERGES_A_WORKER * max(crew.workers - 2, 0), _MOST_MERGES)
    longest = max(_SHORT_ROUND, words * (_GPU_TOKENS_A_WORD if crew.gpu else _CPU_TOKENS_A_WORD))
    return min(max(math.ceil(tokens / crew.workers / merges), _SHORTEST_ROUND), longest)


def default_epochs(tokens: int, fewest: int = 3, most: int = 50, large: int = 15_000_000) -> int:
    """From `large` up, the fewest are enough."""
    return min(max(math.ceil(fewest * math.sqrt(large / tokens)), fewest), most)
