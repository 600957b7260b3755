"""Running a function in a child process.

Spark reuses its Python processes, and Horovod can start only once in each. A child also keeps
TensorFlow's memory and its chatter out of the parent, and can be ended at any moment.
"""

import ctypes
import errno
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from importlib import import_module
from queue import SimpleQueue

import psutil

from sparknlp_embed.errors import EmbedError, UnavailableError, WorkerLostError

_LOG_LINES = 8
_PR_SET_PDEATHSIG = 1

Cancel = Callable[[], object]


class Child:
    """A process that imports `preload`, and then works until it is closed or this process ends."""

    def __init__(
        self, name: str, environment: Mapping[str, str], verbose: bool, preload: str = "os"
    ):
        paths = os.pathsep.join(filter(None, sys.path))  # Spark adds --py-files at run time
        self._name, self._log = name, tempfile.TemporaryFile()  # noqa: SIM115
        self._starter = threading.current_thread()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if verbose else self._log,
            env={**os.environ, **environment, "KERAS_BACKEND": "tensorflow", "PYTHONPATH": paths},
        )

    def run(
        self, work: Callable[[], None], started: Callable[[Cancel], None] | None = None
    ) -> None:
        """Run `work` in the child, and raise its error here. `started` gets a way to kill it."""
        child = self._process
        assert child.stdin and child.stdout
        if started:
            started(child.kill)
        with suppress(BrokenPipeError), os.fdopen(os.dup(child.stdin.fileno()), "wb") as pipe:
            pickle.dump(pickle.dumps(work), pipe)  # a child that is dead already is reported below
        try:
            error = pickle.load(child.stdout)
        except EOFError:
            raise self._lost(child.wait()) from None
        if error:
            raise error

    def _lost(self, status: int) -> WorkerLostError:
        if status == -signal.SIGKILL:
            return WorkerLostError(f"{self._name} was killed, most often for lack of memory.")
        self._log.seek(0)
        tail = self._log.read().decode(errors="replace").splitlines()[-_LOG_LINES:]
        return WorkerLostError("\n".join([f"{self._name} failed (status {status}).", *tail]))

    def belongs_to_this_thread(self) -> bool:
        """Whether it is alive, and stays so: Linux ends it with the thread that started it."""
        return self._starter is threading.current_thread() and self._process.poll() is None

    def resident_bytes(self) -> int:
        return int(psutil.Process(self._process.pid).memory_info().rss)

    def close(self) -> None:
        """Kill it. TensorFlow takes a second to unload, and Horovod may wait for a lost worker."""
        with closing(self._log), self._process:
            self._process.kill()


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, even if it is stopped or stuck."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _give_memory_back() -> None:
    """glibc keeps what a training has freed, which would make an idle worker too large to keep."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)


def _receive(orders: SimpleQueue[bytes]) -> None:
    """Pass on each piece of work, and exit when the parent closes its end of the pipe."""
    try:
        while True:
            orders.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(1)


def _error_of(work: Callable[[], None]) -> EmbedError | None:
    """Do the `work`, and return the error that the parent is to raise, if any."""
    try:
        work()
    except (EmbedError, OSError) as error:
        lasting = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        kind = EmbedError if lasting else WorkerLostError  # a full disk is not worth another try
        if isinstance(error, EmbedError) and not isinstance(error, UnavailableError):
            return error
        return kind(str(error))
    return None


def _main() -> None:
    die_with_parent()
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what libraries print goes to the log
    import_module(sys.argv[1])
    orders = SimpleQueue[bytes]()
    threading.Thread(target=_receive, args=[orders], daemon=True).start()
    try:
        while True:
            error = _error_of(pickle.loads(orders.get()))
            _give_memory_back()
            pickle.dump(error, replies)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _main()
