"""The training loop, the same for one replica and for many, on one machine or on several."""

import math
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.checkpoints import Checkpoints, Progress
from sparknlp_embed.training.communicator import Communicator
from sparknlp_embed.training.merge import Merger
from sparknlp_embed.training.model import Model
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.replica import Replica, make_replicas

_DIVERGED, _DIVERGED_AT_THE_END = 20, 1.5  # times the loss of an untrained model


def fit(
    model: Model,
    feed: Feed,
    communicator: Communicator,
    checkpoints: Checkpoints,
    reporter: Reporter,
) -> list[float]:
    """Train on from the last checkpoint, if there is one, and return each epoch's mean loss."""
    plan, progress = model.plan, checkpoints.restore(model)
    with ThreadPoolExecutor(plan.replicas) as pool:
        replicas = make_replicas(model, feed, progress.schedule, communicator.rank, reporter)
        merger = Merger(model, replicas, communicator, pool) if plan.all_replicas > 1 else None
        while (schedule := progress.schedule).epoch < plan.epochs:
            sums = sum(pool.map(partial(Replica.train_round, schedule=schedule), replicas))
            everyone = communicator.allgather(np.append(sums, checkpoints.is_due())[None])
            progress = _advance(progress, everyone[:, :3].sum(axis=0))
            if merger:
                merger.merge()
                reporter.status.usage = dict(merger.usage)
            reporter.report(progress.schedule.start)
            reporter.status.losses = progress.losses
            is_due = everyone[0, 3] and progress.schedule.epoch < plan.epochs
            if is_due or progress.schedule.epoch > schedule.epoch:
                _check_same_weights(model, communicator)
            if is_due and communicator.rank == 0:
                checkpoints.save(progress, model.state())
    return list(progress.losses)


def _advance(progress: Progress, round_sums: NDArray[np.float64]) -> Progress:
    """The progress after a round. Every worker computes the same, and so raises the same errors."""
    schedule, plan = progress.schedule, progress.schedule.plan
    loss, examples, untrained_loss = (progress.sums + round_sums).tolist()
    _check_loss(loss, math.inf, plan, schedule.epoch)
    upcoming = schedule.after_round()
    if upcoming.epoch == schedule.epoch:
        return replace(progress, schedule=upcoming, sums=(loss, examples, untrained_loss))
    if not examples:
        raise InputError(
            "nothing to learn from: no document kept two vocabulary words after subsampling.\n"
            "A document is a line or a row, and needs several words."
        )
    limit = _DIVERGED_AT_THE_END if upcoming.epoch == plan.epochs else _DIVERGED
    _check_loss(loss / examples, limit * untrained_loss / examples, plan, schedule.epoch)
    return Progress(upcoming, losses=(*progress.losses, loss / examples))


def _check_loss(loss: float, limit: float, plan: Plan, epoch: int) -> None:
    if not loss < limit:  # true for NaN too
        raise EmbedError(
            f"training diverged: the loss became {loss:.3g} in epoch {epoch + 1}, so nothing was "
            f"published.\nLower training.learning_rate, which was {plan.learning_rate:.3g}."
        )


def _check_same_weights(model: Model, communicator: Communicator) -> None:
    if model.plan.workers == 1:
        return
    checksum = 0
    for variable in model.variables:
        checksum = zlib.crc32(variable.value.read_value_no_copy(), checksum)
    checksums = communicator.allgather(np.array([checksum], np.int64))
    if differing := np.flatnonzero(checksums != checksums[0]).tolist():
        raise EmbedError(
            f"the weights of workers {differing} differ from those of worker 0 after a merge, so "
            "nothing was published."
        )
