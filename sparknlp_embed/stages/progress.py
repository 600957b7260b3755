"""Following training from the driver, and telling the log and TensorBoard about it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import repeating
from sparknlp_embed.training.assignment import Assignment
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.status import Status

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


def is_verbose() -> bool:
    """Whether Spark's and TensorFlow's own messages were asked for."""
    return log.isEnabledFor(logging.DEBUG)


def follow_training(
    tensorboard: str | None, assignment: Assignment
) -> AbstractContextManager[None]:
    """Log each epoch's loss, and progress: records that carry `share_done`, twice a second."""
    plan, told = assignment.plan, 0
    if assignment.start:
        progress = assignment.start.progress
        done, told = progress.schedule.start, len(progress.losses)
        log.info(f"Resuming from a checkpoint, after {done:.2f} of {plan.epochs} epoch(s).")
    return following(assignment.staging, tensorboard, partial(_tell, plan), told)


@contextmanager
def following(
    staging: Location,
    tensorboard: str | None,
    tell: Callable[[Status, int, Any], int],
    told: int = 0,
) -> Iterator[None]:
    """Keep handing worker 0's status to `tell`, which returns the epochs that it has told of."""
    board = None

    def follow() -> None:
        nonlocal told
        with suppress(OSError, ValueError):
            if status := Status.read(staging, 0):
                told = max(told, tell(status, told, board))

    with ExitStack() as stack:
        if tensorboard:
            from tensorboard.summary import Writer

            board = stack.enter_context(closing(Writer(str(Path(tensorboard).expanduser()))))
        stack.callback(follow)
        stack.enter_context(repeating(follow, _POLL_SECONDS))
        yield


def _tell(plan: Plan, status: Status, epochs_told: int, board: Any) -> int:
    """TensorBoard's step is the number of tokens read."""
    for epoch, loss in enumerate(status.losses[epochs_told:], epochs_told + 1):
        log.info(f"Epoch {epoch} of {plan.epochs}: mean loss {loss:.4f}")
        if board:
            board.add_scalar("loss", loss, epoch * plan.tokens)
    if not status.epochs_a_second:
        return len(status.losses)
    done = 1 if status.finished else status.epochs_done / plan.epochs
    speed, what = status.epochs_a_second * plan.tokens, "cells" if plan.reads_cells else "words"
    left = timedelta(seconds=round(plan.epochs * (1 - done) / status.epochs_a_second))
    message = f"Training: {done:.0%}, {speed:,.0f} {what} a second, {left} left"
    log.info(message, extra={"share_done": done})
    if board:
        board.add_scalar(f"{what}_a_second", speed, int(status.epochs_done * plan.tokens))
    return len(status.losses)
