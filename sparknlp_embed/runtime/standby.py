"""The worker on the driver's machine, which starts ahead of its work and may outlast it.

Importing TensorFlow takes longer than a small training does. So the process starts while Spark
prepares the corpus, and after a small training it waits a while for this program's next one.
"""

import atexit
import os
import sys
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.runtime.process import Child
from sparknlp_embed.runtime.task import WorkerSlot, start_worker

_KEPT_SECONDS = 600
_MOST_KEPT_BYTES = 1.5e9  # a process that has grown beyond this gives its memory back


@dataclass(frozen=True)
class _Kept:
    child: Child
    conditions: Hashable
    timer: threading.Timer


_kept: list[_Kept] = []  # at most one; whoever pops it has it


class Standby:
    """One run's use of that worker."""

    def __init__(self) -> None:
        self._started: Child | None = None

    def start(self, gpu: bool, verbose: bool) -> None:
        """Have a worker importing, unless an earlier run has left one."""
        if not (self._started or _kept):
            preload = "sparknlp_embed.training.worker"
            self._started = start_worker(WorkerSlot(), gpu, verbose, preload)

    @contextmanager
    def worker(self, spec: JobSpec) -> Iterator[Child]:
        """A process for one attempt. It is kept afterwards only if that went well."""
        conditions = _conditions(spec)
        child, self._started = self._started, None
        child = child or _take_kept(conditions)
        child = child or start_worker(WorkerSlot(), spec.plan.gpu, spec.verbose)
        try:
            yield child
        except BaseException:
            child.close()
            raise
        if spec.process_settings is None or child.resident_bytes() > _MOST_KEPT_BYTES:
            child.close()
        else:
            _keep(child, conditions)

    def close(self) -> None:
        if self._started:
            self._started.close()


def _conditions(spec: JobSpec) -> Hashable:
    """All that a process takes on when it starts, or at its first training, and cannot change."""
    # Importing scikit-learn sets OpenMP's variables, which are of no concern to a worker.
    variables = frozenset(item for item in os.environ.items() if not item[0].startswith("KMP_"))
    surroundings = Path.cwd(), tuple(sys.path), variables
    return spec.process_settings, spec.verbose, surroundings


def _keep(child: Child, conditions: Hashable) -> None:
    _end_kept()
    timer = threading.Timer(_KEPT_SECONDS, _end_kept)
    timer.daemon = True
    _kept.append(_Kept(child, conditions, timer))
    timer.start()


def _take_kept(conditions: Hashable) -> Child | None:
    """The kept worker, if it is alive and was kept under these `conditions`. Any other is ended."""
    try:
        kept = _kept.pop()
    except IndexError:
        return None
    kept.timer.cancel()
    if kept.conditions == conditions and kept.child.belongs_to_this_thread():
        return kept.child
    kept.child.close()
    return None


@atexit.register
def _end_kept() -> None:
    _take_kept(None)
