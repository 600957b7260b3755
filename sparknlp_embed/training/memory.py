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
    if plan.replicas > 1:
        remedy = f"Lower training.replicas, which is {plan.replicas}"
    raise InputError(
        f"a worker needs about {needed / GIGABYTE:.1f} GB for {plan.words:,} words of "
        f"{plan.dimensions} dimensions, but {room}.\n{remedy}."
    )


def replicas_within(plan: Plan, spare_bytes: float) -> int:
    """As many of the plan's replicas as there is memory for, and at least one."""
    replicas = plan.replicas
    while replicas > 1 and worker_bytes(replace(plan, replicas=replicas)) > spare_bytes:
        replicas -= 1
    if replicas < plan.replicas:
        log.warning(
            f"each worker uses at most {replicas} of its {plan.cores} cores, since it may take "
            f"{spare_bytes / GIGABYTE:.1f} GB, and {plan.replicas} replicas would need "
            f"{worker_bytes(plan) / GIGABYTE:.1f}.\nOn YARN or Kubernetes, raise "
            "spark.executor.memoryOverhead. Elsewhere, if there is room, set training.memory_gb."
        )
    return replicas
