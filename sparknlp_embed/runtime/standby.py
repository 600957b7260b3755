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
    settings: Hashable  # the `process_settings` of its last work
    surroundings: Hashable
    timer: threading.Timer

    def suits(self, surroundings: Hashable) -> bool:
        return self.surroundings == surroundings and self.child.belongs_to_this_thread()


_kept: list[_Kept] = []  # at most one; whoever pops it has it


class Standby:
    """One run's use of that worker."""

    def __init__(self) -> None:
        self._started: Child | None = None

    def start(self, module: str, gpu: bool, verbose: bool) -> None:
        """Have a worker importing its `module`, unless an earlier run has left such a one."""
        surroundings = _surroundings(module, gpu, verbose)
        if self._started or any(kept.suits(surroundings) for kept in _kept):
            return
        _end_kept()
        self._started = start_worker(WorkerSlot(), gpu, verbose, module)

    @contextmanager
    def worker(self, spec: JobSpec) -> Iterator[Child]:
        """A process for one attempt. It is kept afterwards only if that went well."""
        surroundings = _surroundings(spec.module, spec.plan.gpu, spec.verbose)
        child, self._started = self._started, None
        child = child or _take_kept(spec.process_settings, surroundings)
        child = child or start_worker(WorkerSlot(), spec.plan.gpu, spec.verbose)
        try:
            yield child
        except BaseException:
            child.close()
            raise
        if spec.process_settings is None or child.resident_bytes() > _MOST_KEPT_BYTES:
            child.close()
            return
        _end_kept()
        timer = threading.Timer(_KEPT_SECONDS, _end_kept)
        timer.daemon = True
        _kept.append(_Kept(child, spec.process_settings, surroundings, timer))
        timer.start()

    def close(self) -> None:
        if self._started:
            self._started.close()


def _surroundings(module: str, gpu: bool, verbose: bool) -> Hashable:
    """All that a process takes on when it starts, but for what changes to no purpose.

    Importing scikit-learn sets OpenMP's variables, and each Spark context adds to the path.
    """
    variables = frozenset(item for item in os.environ.items() if not item[0].startswith("KMP_"))
    paths = tuple(path for path in sys.path if not Path(path).name.startswith("userFiles-"))
    return module, gpu, verbose, Path.cwd(), paths, variables


def _take_kept(settings: Hashable, surroundings: Hashable) -> Child | None:
    """The kept worker, if it can do such work. Any other is ended."""
    try:
        kept = _kept.pop()
    except IndexError:
        return None
    kept.timer.cancel()
    if kept.settings == settings and kept.suits(surroundings):
        return kept.child
    kept.child.close()
    return None


@atexit.register
def _end_kept() -> None:
    _take_kept(None, None)
