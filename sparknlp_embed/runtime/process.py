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

from sparknlp_embed.errors import EmbedError, UnavailableError, WorkerLostError

_LOG_LINES = 8
_PR_SET_PDEATHSIG = 1

Cancel = Callable[[], object]


class Child:
    """A process that imports `preload`, does one piece of work, and ends when this process does."""

    def __init__(
        self, name: str, environment: Mapping[str, str], verbose: bool, preload: str = "os"
    ):
        paths = os.pathsep.join(filter(None, sys.path))  # Spark adds --py-files at run time
        self._name, self._log = name, tempfile.TemporaryFile()  # noqa: SIM115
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
        with closing(self):
            if started:
                started(child.kill)
            with suppress(BrokenPipeError), os.fdopen(os.dup(child.stdin.fileno()), "wb") as pipe:
                pickle.dump(work, pipe)  # a child that is dead already is reported below
            error = child.stdout.read()
            status = child.wait()
            if error:
                raise pickle.loads(error)
            if status == -signal.SIGKILL:
                raise WorkerLostError(f"{self._name} was killed, most often for lack of memory.")
            if status:
                self._log.seek(0)
                tail = self._log.read().decode(errors="replace").splitlines()[-_LOG_LINES:]
                raise WorkerLostError("\n".join([f"{self._name} failed (status {status}).", *tail]))

    def close(self) -> None:
        with closing(self._log), self._process:
            self._process.kill()


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, even if it is stopped or stuck."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _exit_when_released() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent closes its end of the pipe
    os._exit(1)


def _main() -> None:
    die_with_parent()
    errors = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what libraries print goes to the log
    import_module(sys.argv[1])
    work = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_when_released, daemon=True).start()
    try:
        work()
    except (EmbedError, OSError) as error:
        lasting = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        kind = EmbedError if lasting else WorkerLostError  # a full disk is not worth another try
        is_final = isinstance(error, EmbedError) and not isinstance(error, UnavailableError)
        pickle.dump(error if is_final else kind(str(error)), errors)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # TensorFlow takes a second to unload, and Horovod may wait for a lost worker


if __name__ == "__main__":
    _main()
