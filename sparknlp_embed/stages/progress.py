"""Following training from the driver, and telling the log about it."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sparknlp_embed.store.location import Location
from sparknlp_embed.training.plan import Plan
from sparknlp_embed.training.status import Status

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


@contextmanager
def follow_training(plan: Plan, staging: Location) -> Iterator[None]:
    """Log each epoch's loss, and progress: records that carry `share_done`, twice a second."""
    finished = threading.Event()
    tokens = plan.tokens

    def follow() -> None:
        epochs_told, last = 0, False
        while not last:
            last = finished.wait(_POLL_SECONDS)
            status = Status.read(staging)
            if not status or not status.epochs_a_second:
                continue
            for epoch, loss in enumerate(status.losses[epochs_told:], epochs_told + 1):
                log.info(f"Epoch {epoch} of {plan.epochs}: mean loss {loss:.4f}")
            epochs_told = len(status.losses)
            done = status.epochs_done / plan.epochs
            speed = status.epochs_a_second * tokens
            left = timedelta(seconds=round(plan.epochs * (1 - done) / status.epochs_a_second))
            message = f"Training: {done:.0%}, {speed:,.0f} words a second, {left} left"
            log.info(message, extra={"share_done": done})

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        finished.set()
        follower.join()
