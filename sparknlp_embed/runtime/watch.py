"""Watching the workers from the driver, so that a hang ends in an error that names the worker."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sparknlp_embed.errors import UnavailableError, WorkerLostError
from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.runtime.process import Cancel
from sparknlp_embed.runtime.status import Status
from sparknlp_embed.threads import repeating


class Watch:
    def __init__(self, spec: JobSpec):
        self._staging, self._timeout = spec.staging, spec.timeout
        self._statuses: list[Status | None] = [None] * spec.plan.workers
        self._heard = [time.monotonic()] * spec.plan.workers
        self._moved, self._epochs = self._heard.copy(), spec.plan.epochs
        self._cancel: Cancel = lambda: None

    def cancel_with(self, cancel: Cancel) -> None:
        """Set the function that ends the attempt when a worker goes missing."""
        self._cancel = cancel

    @contextmanager
    def watching(self) -> Iterator[None]:
        """If a worker goes missing, cancel the body, and raise an error that names the worker."""
        problems: list[str] = []

        def watch() -> None:
            with suppress(OSError, ValueError, UnavailableError):  # the workers report that
                if not problems and (problem := self.missing()):
                    problems.append(problem)
                    self._cancel()

        try:
            with repeating(watch, self._timeout / 10):
                yield
        except Exception:
            if problems:
                raise WorkerLostError(problems[0]) from None
            raise

    def missing(self) -> str | None:
        """Say which workers are silent or stuck, by the driver's clock, since clocks may differ."""
        now = time.monotonic()
        for rank, before in enumerate(self._statuses):
            self._statuses[rank] = status = Status.read(self._staging, rank)
            if status != before or (status and status.finished):
                self._heard[rank] = now
            if not before or (status and _has_moved(before, status)):
                self._moved[rank] = now
        limit = f"for {self._timeout:g} s (training.timeout)"
        if silent := [r for r, heard in enumerate(self._heard) if now - heard > self._timeout]:
            return f"nothing was heard {limit} from {self._names(silent)}."
        running = {r: s for r, s in enumerate(self._statuses) if s and not s.finished}
        waited = [status.waiting_seconds > self._timeout for status in running.values()]
        # Starting up and writing the model show no progress, and may take long if none is waiting.
        stuck = [
            rank
            for rank, status in running.items()
            if now - self._moved[rank] > self._timeout
            and now - self._heard[rank] < self._timeout / 2  # or it will soon be named as silent
            and (any(waited) or 0 < status.epochs_done < self._epochs)
        ]
        if stuck:
            return f"there was no progress {limit} from {self._names(stuck)}."
        if not waited or not all(waited):
            return None
        return (
            f"all workers waited for each other {limit}: they cannot reach each other.\n"
            "Check the firewall, or name the network with training.interface"
        )

    def _names(self, ranks: list[int]) -> str:
        places = [f"on {s.host}" if (s := self._statuses[r]) else "(never started)" for r in ranks]
        return ", ".join(f"worker {r} {place}" for r, place in zip(ranks, places, strict=True))


def _has_moved(before: Status, status: Status) -> bool:
    """Whether a worker made progress, or is waiting for the others, which is not its fault."""
    done, earlier = (status.epochs_done, status.batches), (before.epochs_done, before.batches)
    return status.waiting_seconds > 0 or done != earlier
