"""The memory that a worker needs, and whether its machine has that much."""

import socket

from sparknlp_embed.errors import InputError
from sparknlp_embed.training.machine import machine_bytes
from sparknlp_embed.training.plan import Plan

GIGABYTE = 10**9


def needed_bytes(plan: Plan) -> float:
    """One worker's peak, from measurements, and a little high."""
    table = 4 * plan.words * plan.dimensions
    if plan.method == "svd":
        return 0.4 * GIGABYTE + 38 * plan.tokens + 6 * table
    tables = 1 if plan.method == "glove" else 2
    copies = tables * (2 if plan.workers > 1 else 1) + 2
    scores = plan.words if plan.softmax else plan.chunk_length + plan.chunk_negatives
    step = plan.batch_chunks * plan.chunk_length * 4 * (3 * scores + 12 * plan.dimensions)
    buffers = (14 if plan.gpu else 3) * plan.buffer_units * (5e6 if plan.reads_cells else 1.2e6)
    return 1.4 * GIGABYTE + copies * table + 400 * plan.words + step + buffers


def check_memory(plan: Plan, workers_here: int, limit: float | None) -> None:
    """Refuse workers that this machine, its container or the user's `limit` has no room for."""
    needed = needed_bytes(plan)
    if limit and needed > limit:
        room = f"training.memory_gb is {limit / GIGABYTE:g}"
    elif needed * workers_here > (total := machine_bytes()):
        room = f"{socket.gethostname()} has {total / GIGABYTE:.1f} GB for {workers_here} worker(s)"
    else:
        return
    remedy = "Lower vocabulary.max_size or training.dimensions"
    if plan.method == "svd":
        remedy = (
            f"SVD holds all {plan.tokens:,} cells. Raise cooccurrence.min_weight, lower "
            "vocabulary.max_size, or use training.method=glove, which streams them"
        )
    raise InputError(
        f"a worker needs about {needed / GIGABYTE:.1f} GB for {plan.words:,} words of "
        f"{plan.dimensions} dimensions, but {room}.\n{remedy}."
    )
