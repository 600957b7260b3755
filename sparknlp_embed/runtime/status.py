"""What each worker tells the driver, through a file of its own. A live worker keeps changing it."""

import json
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from sparknlp_embed.errors import UnavailableError
from sparknlp_embed.store.location import Location
from sparknlp_embed.threads import repeating


@dataclass
class Status:
    host: str
    seconds: float = 0  # since training began, imports apart
    beats: int = 0
    waiting_seconds: float = 0  # for the other workers, so far
    epochs_done: float = 0
    epochs_a_second: float = 0
    losses: Sequence[float] = ()
    batches: int = 0  # of a classifier, whose validation takes time too
    figures: Sequence[dict[str, float]] = ()  # of each epoch of a classifier
    subword_seconds: float = 0
    untrained_words: int = 0
    non_finite_words: int = 0
    finished: bool = False
    usage: dict[str, Any] = field(default_factory=dict)  # of memory and the network, at the end

    @classmethod
    def read(cls, folder: Location, rank: int) -> Status | None:
        try:
            return cls(**json.loads(_file(folder, rank).read_bytes()))
        except FileNotFoundError:
            return None


class Reporter:
    """Keeps a worker's status. A thread writes it, so training never waits for the store."""

    def __init__(self) -> None:
        self.status = Status(socket.gethostname())
        self.start()
        self._waiting_since: float | None = None

    def start(self) -> None:
        """Restart the clock, so that imports and joining the other workers do not count."""
        self._started = time.monotonic()
        self._first: tuple[float, float] | None = None

    def report(self, epochs_done: float) -> None:
        """Record progress. Speed counts from the first report on, which leaves compiling out."""
        now, self.status.epochs_done = time.monotonic(), epochs_done
        if self._first:
            self.status.epochs_a_second = (epochs_done - self._first[1]) / (now - self._first[0])
        else:
            self._first = now, epochs_done

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Mark the body as waiting for other workers, so that a hang is not blamed on this one."""
        self._waiting_since = time.monotonic()
        try:
            yield
        finally:
            self._waiting_since = None

    @contextmanager
    def writing(self, folder: Location, rank: int, seconds: float) -> Iterator[None]:
        """Write the status every `seconds`, and a last time if the body succeeds."""

        def beat() -> None:
            with suppress(
                OSError, UnavailableError
            ):  # if it goes on failing, the driver misses this worker
                self._write(folder, rank)

        beat()
        with repeating(beat, seconds):
            yield
        self.status.finished = True
        self._write(folder, rank)

    def _write(self, folder: Location, rank: int) -> None:
        status, now, since = self.status, time.monotonic(), self._waiting_since
        status.seconds, status.waiting_seconds = now - self._started, now - (since or now)
        status.beats += 1
        _file(folder, rank).write_text(json.dumps(asdict(status)))


def _file(folder: Location, rank: int) -> Location:
    return folder / f"worker-{rank}.json"
