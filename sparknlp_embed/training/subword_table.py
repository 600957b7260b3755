"""The size of a model's n-gram table, and the memory that fitting it takes."""

import math

from sparknlp_embed.training.plan import Plan

_MOST_BUCKETS = 1 << 21
_BYTES_A_WORD = 500  # the word, and its n-grams' hashes and rows


def buckets_for(words: int, earlier: int = 0) -> int:
    """About half as many as the words have different n-grams; more score no better.

    A warm start keeps the `earlier` number for as long as it can, since another one changes
    which n-grams share a row, and so moves the vectors of unknown words.
    """
    buckets = min(2 ** math.ceil(math.log2(30 * words**0.77)), _MOST_BUCKETS)
    return earlier if buckets // 2 <= earlier <= 2 * buckets else buckets


def fitting_bytes(plan: Plan) -> float:
    """What fitting subwords adds to a worker's memory."""
    if not plan.buckets:
        return 0
    return plan.dimensions * (6 * plan.buckets + 4 * plan.words) + _BYTES_A_WORD * plan.words
