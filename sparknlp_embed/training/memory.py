"""The memory that a worker needs, and whether its machine has it."""

import logging
import socket
from dataclasses import replace

from sparknlp_embed.errors import InputError
from sparknlp_embed.machine import machine_bytes
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.subword_table import fitting_bytes

log = logging.getLogger(__name__)

GIGABYTE = 10**9


def worker_bytes(plan: Plan) -> float:
    return method_named(plan.method).needed_bytes(plan) + fitting_bytes(plan)


def check_memory(plan: Plan, workers_here: int, limit: float | None) -> None:
    """Refuse workers that this machine, its container or the user's `limit` has no room for."""
    method = method_named(plan.method)
    needed = worker_bytes(plan)
    if limit and needed > limit:
        room = f"training.memory_gb is {limit / GIGABYTE:g}"
    elif needed * workers_here > (total := machine_bytes()):
        room = f"{socket.gethostname()} has {total / GIGABYTE:.1f} GB for {workers_here} worker(s)"
    else:
        return
    remedy = method.memory_remedy.format(cells=plan.tokens)
    raise InputError(
        f"a worker needs about {needed / GIGABYTE:.1f} GB for {plan.words:,} words of "
        f"{plan.dimensions} dimensions, but {room}.\n{remedy}."
    )


def within_memory(plan: Plan, spare_bytes: float) -> Plan:
    """The plan with as many of its replicas as there is memory for, and at least one."""
    smaller = (replace(plan, replicas=replicas) for replicas in range(plan.replicas, 1, -1))
    fitting = next(
        (p for p in smaller if worker_bytes(p) <= spare_bytes), replace(plan, replicas=1)
    )
    if fitting.replicas < plan.replicas:
        log.warning(
            f"each worker trains on {fitting.replicas} of its {plan.cores} cores, since it may "
            f"take {spare_bytes / GIGABYTE:.1f} GB, and {plan.replicas} replicas would need "
            f"{worker_bytes(plan) / GIGABYTE:.1f}. If there is room, set training.memory_gb."
        )
    return fitting
