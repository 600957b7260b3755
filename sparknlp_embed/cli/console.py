"""Logs and progress on standard error: a bar on a terminal, plain lines anywhere else."""

import logging
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LINE_SECONDS = 10


def _text(record: logging.LogRecord) -> str:
    return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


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

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        super().__init__()
        columns = BarColumn(bar_width=20), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
        self._task = self._bar.add_task("", total=1)

    def emit(self, record: logging.LogRecord) -> None:
        share_done = getattr(record, "share_done", None)
        if share_done is None:
            self._bar.console.out(_text(record), highlight=False)
        elif share_done < 1:
            self._bar.update(self._task, completed=share_done, description=_text(record))
            self._bar.start()
        else:
            self._bar.stop()

    def close(self) -> None:
        self._bar.stop()
        super().close()


@contextmanager
def logging_to_console(verbose: bool) -> Iterator[None]:
    logger = logging.getLogger("sparknlp_embed")
    handler = BarHandler() if sys.stderr.isatty() else LineHandler()
    logger.setLevel(logging.DEBUG if verbose else logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    silence = logging.NullHandler()  # Py4J reports an interrupt to the root logger, with a trace
    if not verbose:
        logging.root.addHandler(silence)
    try:
        yield
    finally:
        logging.root.removeHandler(silence)
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
        logger.propagate = True
        handler.close()
