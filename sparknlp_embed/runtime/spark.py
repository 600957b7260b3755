"""Getting a Spark application, only when there is work for one."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING
from uuid import uuid4

from sparknlp_embed.errors import InputError, WorkerLostError
from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.runtime.launch import is_local, launch
from sparknlp_embed.runtime.shuffle import task_count
from sparknlp_embed.runtime.spark_errors import plain_errors
from sparknlp_embed.runtime.spark_start import (
    active_context,
    adopt_pyspark,
    interrupt_put_off,
    is_submitted,
    start_context,
)
from sparknlp_embed.runtime.standby import Standby
from sparknlp_embed.store.checksums import checksum_of, checksums_here
from sparknlp_embed.store.location import Location

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

_DRIVER_FILES = 64


class Cluster:
    """The caller's session; or that of `spark-submit`; or else a local one on loopback."""

    def __init__(self, session: SparkSession | None, workers: int, staging: Location | None):
        self._session, self._workers, self._staging = session, workers, staging
        self._started: SparkContext | None = None
        self.standby = Standby()

    @property
    def is_given(self) -> bool:
        """Whether someone else has chosen the master."""
        return self._session is not None or is_submitted() or active_context() is not None

    @property
    def is_one_machine(self) -> bool:
        return not self.is_given or is_local(self.application.master)

    @cached_property
    def application(self) -> SparkContext:
        """For asking about Spark. It may have no executors yet."""
        context = self._session.sparkContext if self._session else active_context()
        if context is not None:
            adopt_pyspark()
        else:
            with interrupt_put_off():  # until `stop` knows of the context
                context = self._started = start_context(self._workers)
        return context

    @cached_property
    def context(self) -> SparkContext:
        """For running tasks."""
        if not is_local(self.application.master) and self._staging:
            check_shared(self.application, self._staging)
        if self._started:
            _load_in_tasks(self._started)
        return self.application

    @cached_property
    def session(self) -> SparkSession:
        """Spark SQL takes seconds to start, so only catalog tables use it."""
        from pyspark.sql import SparkSession

        return self._session or SparkSession.getActiveSession() or SparkSession(self.context)

    def checksums(self, files: Sequence[Location]) -> list[str]:
        """Each file's checksum. On a cluster, tasks read many files, and the driver does not."""
        if len(files) <= _DRIVER_FILES or self.is_one_machine:
            return checksums_here(files)
        tasks = task_count(self.context, len(files))
        return self.context.parallelize(files, tasks).map(checksum_of).collect()

    def launch(self, spec: JobSpec, in_tasks: bool) -> None:
        """One attempt to train."""
        with plain_errors(WorkerLostError):
            launch(self.context if in_tasks else None, spec, self.standby)

    def stop(self) -> None:
        self.standby.close()
        if self._started:
            (self.session if "session" in vars(self) else self._started).stop()


@contextmanager
def spark_cluster(
    session: SparkSession | None, workers: int, staging: Location | None
) -> Iterator[Cluster]:
    """A cluster for one run, whose tasks will write to `staging`."""
    cluster = Cluster(session, workers, staging)
    try:
        with plain_errors():
            yield cluster
    finally:
        cluster.stop()


def _load_in_tasks(context: SparkContext) -> None:
    """Start Spark's Python processes, so that no stage's time includes their imports."""
    tasks = context.defaultParallelism
    context.parallelize(range(tasks), tasks).foreach(_load)


def _load(_: int) -> None:
    import_module("sparknlp_embed.corpus.update")


def check_shared(context: SparkContext, folder: Location) -> None:
    """Executors must read what the driver writes in `folder`, and the driver what they write."""
    mark = folder / f"_shared-{uuid4().hex}"
    (mark / "driver").write_text("")

    def answer(task: int) -> str:
        try:
            if (mark / "driver").exists():
                (mark / str(task)).write_text("")
        except OSError as error:
            return f"{socket.gethostname()} ({error})"
        return socket.gethostname()

    # Executors that join later are not asked; their tasks fail on the first file that is missing.
    tasks = 2 * context.defaultParallelism
    try:
        hosts = context.parallelize(range(tasks), tasks).map(answer).collect()
        answered = {file.name for file in mark.children()}
    finally:
        mark.delete()
    if blind := sorted({host for task, host in enumerate(hosts) if str(task) not in answered}):
        raise InputError(
            f"the executors on {', '.join(blind)} do not share {folder} with the driver.\n"
            "Use a file system that all machines mount at one path, or a URI such as s3://, and "
            "give the executors its credentials."
        )
