"""Logs and progress on standard error: a bar on a terminal, plain lines anywhere else."""

import logging
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from sparknlp_embed.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_LINE_SECONDS = 10


def _text(record: logging.LogRecord) -> str:
    return ("warning: " if record.levelno >= logging.WARNING else "") + printable(
        record.getMessage()
    )


class LineHandler(logging.Handler):
    """Writes timed lines, and progress only now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._next_progress = -math.inf

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "share_done"):
            if record.created < self._next_progress:
                return
            self._next_progress = record.created + _LINE_SECONDS
        print(time.strftime("%H:%M:%S"), _text(record), file=sys.stderr, flush=True)


class BarHandler(logging.Handler):
    """Keeps a progress bar below the lines."""

    @cached_property
    def _bar(self) -> Progress:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        columns = BarColumn(bar_width=20), TextColumn("{task.description}")
        bar = Progress(*columns, console=Console(stderr=True), transient=True)
        bar.add_task("", total=1)
        return bar

    def emit(self, record: logging.LogRecord) -> None:
        share_done = getattr(record, "share_done", None)
        if share_done is None:
            self._bar.console.out(_text(record), highlight=False)
        elif share_done < 1:
            self._bar.update(self._bar.task_ids[0], completed=share_done, description=_text(record))
            self._bar.start()
        else:
            self._bar.stop()

    def close(self) -> None:
        if "_bar" in vars(self):
            self._bar.stop()
        super().close()


@contextmanager
def logging_to_console() -> Iterator[None]:
    logger = logging.getLogger("sparknlp_embed")
    handler = BarHandler() if sys.stderr.isatty() else LineHandler()
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
        logger.propagate = True
        handler.close()


@contextmanager
def showing_libraries(verbose: bool) -> Iterator[None]:
    """Let Spark's and TensorFlow's own messages through, or keep them out."""
    silence = logging.NullHandler()  # Py4J reports an interrupt to the root logger, with a trace
    if verbose:
        logging.getLogger("sparknlp_embed").setLevel(logging.DEBUG)
    else:
        logging.root.addHandler(silence)
    try:
        yield
    finally:
        logging.root.removeHandler(silence)
