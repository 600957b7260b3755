"""Sharing a training out: how many workers and replicas it is worth, and how often they merge."""

import math
from collections.abc import Mapping
from typing import Any

from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.plan import Units

# Quality follows the number of merges, and more replicas need more, up to this many in an epoch.
_FEWEST_MERGES, _MERGES_A_REPLICA, _MOST_MERGES = 2, 4, 24
_EPOCHS_A_REPLICA = 2  # a longer run needs no more merges in all
_SHORTEST_ROUND = 16_384  # tokens; a shorter one would take less time than its merge
FEWEST_TOKENS_A_REPLICA = _MOST_MERGES * _SHORTEST_ROUND
# A merge costs by the word and training by the token. Rounds this long make merging cheap already.
_CPU_TOKENS_A_WORD, _GPU_TOKENS_A_WORD, _CHEAP_ROUND = 100, 2000, 1_000_000


def workers_and_replicas(
    settings: Mapping[str, Any], units: Units, resources: Resources
) -> tuple[int, int]:
    """The workers that an epoch over `units` is worth, and the replicas of each.

    Those who choose `merge_tokens` have shared the work out themselves, and keep their workers.
    """
    worthwhile = max(1, int(units.tokens.sum()) // FEWEST_TOKENS_A_REPLICA)
    workers = resources.workers if settings["merge_tokens"] else min(resources.workers, worthwhile)
    if resources.gpu or not method_named(settings["method"]).is_iterative:
        return workers, 1
    default = min(resources.most_replicas or resources.cores, worthwhile // workers)
    return workers, max(1, min(settings["replicas"] or default, len(units) // workers))


def default_merge_tokens(tokens: int, epochs: int, words: int, replicas: int, gpu: bool) -> int:
    """How many tokens each of all workers' `replicas` reads between two merges."""
    merges = _MERGES_A_REPLICA * (replicas - 1) * min(_EPOCHS_A_REPLICA * replicas / epochs, 1)
    merges = min(max(math.ceil(merges), _FEWEST_MERGES), _MOST_MERGES)
    longest = max(_CHEAP_ROUND, words * (_GPU_TOKENS_A_WORD if gpu else _CPU_TOKENS_A_WORD))
    return min(max(math.ceil(tokens / replicas / merges), _SHORTEST_ROUND), longest)
