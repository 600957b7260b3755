"""Watching the workers from the driver, so that a hang ends, and is laid at the right door."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sparknlp_embed.errors import WorkerLostError
from sparknlp_embed.training.assignment import Assignment
from sparknlp_embed.training.process import Cancel
from sparknlp_embed.training.status import Status


class Watch:
    def __init__(self, assignment: Assignment):
        self._staging, self._timeout = assignment.staging, assignment.timeout
        self._statuses: list[Status | None] = [None] * assignment.plan.workers
        self._heard = [time.monotonic()] * assignment.plan.workers
        self._cancel: Cancel = lambda: None

    def cancel_with(self, cancel: Cancel) -> None:
        self._cancel = cancel

    @contextmanager
    def watching(self) -> Iterator[None]:
        """If a worker goes missing, cancel the body, and raise an error that names the worker."""
        stop, problems = threading.Event(), []

        def watch() -> None:
            while not stop.wait(self._timeout / 10):
                with suppress(OSError):  # the store's own trouble is for the workers to report
                    if problem := self.missing():
                        problems.append(problem)
                        self._cancel()
                        return

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        except Exception:
            if problems:
                raise WorkerLostError(problems[0]) from None
            raise
        finally:
            stop.set()
            thread.join()

    def missing(self) -> str | None:
        """Only the driver's clock counts, so the machines' clocks need not agree."""
        now = time.monotonic()
        for rank, before in enumerate(self._statuses):
            self._statuses[rank] = status = Status.read(self._staging, rank)
            if status != before or (status and status.finished):
                self._heard[rank] = now
        limit = f"for {self._timeout:g} s (training.timeout)"
        if silent := [r for r, heard in enumerate(self._heard) if now - heard > self._timeout]:
            return f"nothing was heard {limit} from {self._names(silent)}."
        waits = {r: status.waiting_seconds for r, status in enumerate(self._statuses) if status}
        if max(waits.values(), default=0) <= self._timeout:
            return None
        if late := [rank for rank in range(len(self._statuses)) if not waits.get(rank)]:
            return f"the others waited {limit} for {self._names(late)}."
        if min(waits.values()) <= self._timeout:
            return None
        return (
            f"all workers waited for each other {limit}: they cannot reach each other.\n"
            "Check the firewall, or name the network with training.interface"
        )

    def _names(self, ranks: list[int]) -> str:
        places = [f"on {s.host}" if (s := self._statuses[r]) else "(never started)" for r in ranks]
        return ", ".join(f"worker {r} {place}" for r, place in zip(ranks, places, strict=True))
