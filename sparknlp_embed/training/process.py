"""Running a worker in a child process.

Spark reuses its Python processes, and Horovod can start only once in each. A child also keeps
TensorFlow's memory and its chatter out of the parent, and can be ended at any moment.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.plan import Plan

_LOG_LINES = 8


@dataclass(frozen=True)
class Assignment:
    plan: Plan
    staging: Location
    threads: int
    verbose: bool


def run_worker(assignment: Assignment, rank: int, environment: Mapping[str, str]) -> None:
    """Train in a child process that ends when this one does."""
    paths = os.pathsep.join(filter(None, sys.path))  # Spark adds --py-files to the path at run time
    environment = {**os.environ, **environment, "KERAS_BACKEND": "tensorflow", "PYTHONPATH": paths}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if assignment.verbose else log,
            env=environment,
        ) as child,
    ):
        assert child.stdin and child.stdout
        pickle.dump(assignment, child.stdin)
        child.stdin.flush()
        error = child.stdout.read()
        status = child.wait()
        if error:
            raise pickle.loads(error)
        if status:
            log.seek(0)
            tail = log.read().decode(errors="replace").splitlines()[-_LOG_LINES:]
            cause = "was killed, most often for lack of memory" if status == -9 else "failed"
            lines = [f"training worker {rank} {cause} (status {status}).", *tail]
            raise EmbedError("\n".join(lines))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes
    os._exit(1)


def _main() -> None:
    assignment = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    errors = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what libraries print goes to the log
    from sparknlp_embed.training.worker import work

    try:
        work(assignment.plan, assignment.staging, assignment.threads)
    except (EmbedError, OSError) as error:
        pickle.dump(error if isinstance(error, EmbedError) else EmbedError(str(error)), errors)
        os._exit(1)
    if assignment.plan.workers == 1:
        os._exit(0)  # TensorFlow takes a second to unload; only Horovod needs a proper end


if __name__ == "__main__":
    _main()
