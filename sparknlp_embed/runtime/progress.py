"""Following training from the driver, and reporting it to the log and TensorBoard."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sparknlp_embed.runtime.status import Status
from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import repeating

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


def is_verbose() -> bool:
    """Whether Spark's and TensorFlow's own messages were asked for."""
    return log.isEnabledFor(logging.DEBUG)


@contextmanager
def following(
    staging: Location,
    tensorboard: str | None,
    report: Callable[[Status, int, Any], int],
    epochs_reported: int = 0,
) -> Iterator[None]:
    """Poll worker 0's status, and pass it to `report`, which returns the epochs reported so far."""
    board = None

    def follow() -> None:
        nonlocal epochs_reported
        with suppress(OSError, ValueError):
            if status := Status.read(staging, 0):
                epochs_reported = max(epochs_reported, report(status, epochs_reported, board))

    with ExitStack() as stack:
        if tensorboard:
            from tensorboard.summary import Writer

            board = stack.enter_context(closing(Writer(str(Path(tensorboard).expanduser()))))
        stack.callback(follow)
        stack.enter_context(repeating(follow, _POLL_SECONDS))
        yield
