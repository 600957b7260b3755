"""Getting a Spark application, only when there is work for one."""

import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from sparknlp_embed import errors
from sparknlp_embed.corpus.preflight import check_shared
from sparknlp_embed.errors import EmbedError, WorkerLostError
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.assignment import Duty
from sparknlp_embed.training.launch import is_local, launch, usable_cores
from sparknlp_embed.training.memory import machine_bytes
from sparknlp_embed.training.process import Child

if TYPE_CHECKING:
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

# A task's Python traceback ends where Java's begins, or with the text.
_END = r"\s*(?:^\tat |^ SQLSTATE: |\Z)"
_TASK_ERROR = re.compile(rf"^sparknlp_embed\.errors\.(\w+): (.*?){_END}", re.DOTALL | re.MULTILINE)
_PYTHON_ERROR = re.compile(rf"^([\w.]+(?:Error|Exception)\b.*){_END}", re.MULTILINE)


def is_verbose() -> bool:
    """Whether Spark's and TensorFlow's own messages were asked for."""
    return log.isEnabledFor(logging.DEBUG)


class Cluster:
    """The caller's session; or that of `spark-submit`; or else a local one on loopback."""

    def __init__(self, session: "SparkSession | None", workers: int, staging: Location | None):
        self._session, self._workers, self._staging = session, workers, staging
        self._started: SparkContext | None = None
        self.runs_mllib = False  # set it before Spark starts
        self.standby: Child | None = None  # a worker on this machine, importing meanwhile

    @property
    def is_given(self) -> bool:
        """Whether someone else has chosen the master."""
        return self._session is not None or _is_submitted() or _active_context() is not None

    @cached_property
    def application(self) -> "SparkContext":
        """For asking about Spark. It may have no executors yet."""
        context = self._session.sparkContext if self._session else _active_context()
        if context is None:
            with _interrupt_put_off():
                context = self._started = _start(self._workers, self.runs_mllib)
        return context

    @cached_property
    def context(self) -> "SparkContext":
        """For running tasks."""
        if not is_local(self.application.master) and self._staging:
            check_shared(self.application, self._staging)
        if self._started:
            _load_in_tasks(self._started)
        return self.application

    @cached_property
    def session(self) -> "SparkSession":
        """Spark SQL takes seconds to start, so only catalog tables and MLlib use it."""
        from pyspark.sql import SparkSession

        return self._session or SparkSession.getActiveSession() or SparkSession(self.context)

    def launch(self, duty: Duty, in_tasks: bool) -> None:
        """One attempt to train."""
        child, self.standby = self.standby, None
        with plain_errors(WorkerLostError), closing(child) if child else nullcontext():
            launch(self.context if in_tasks else None, duty, child)

    def stop(self) -> None:
        if self.standby:
            self.standby.close()
        if self._started:
            (self.session if "session" in vars(self) else self._started).stop()


@contextmanager
def spark_cluster(
    session: "SparkSession | None", workers: int, staging: Location | None
) -> Iterator[Cluster]:
    """A cluster for one run, whose tasks will write to `staging`."""
    cluster = Cluster(session, workers, staging)
    try:
        with plain_errors():
            yield cluster
    finally:
        cluster.stop()


@contextmanager
def plain_errors(otherwise: type[EmbedError] = EmbedError) -> Iterator[None]:
    """A task's error comes out as it was raised, without Java's trace; Spark's own, `otherwise`."""
    try:
        yield
    except Exception as error:
        if _follows_interrupt(error):  # Py4J may trip while it cleans up after one
            raise KeyboardInterrupt from None
        # Told by module, because importing their classes would load Spark for runs that need none.
        if not type(error).__module__.startswith(("py4j.", "pyspark.")):
            raise
        raise _plain_error(str(error), otherwise) from error


def _load_in_tasks(context: "SparkContext") -> None:
    """Start Spark's Python processes, so that no stage's time includes their imports."""
    tasks = context.defaultParallelism
    context.parallelize(range(tasks), tasks).foreach(_load)


def _load(_: int) -> None:
    import_module("sparknlp_embed.stages.prepare")


def _follows_interrupt(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _follows_interrupt(error.__context__)
    )


def _plain_error(trace: str, otherwise: type[EmbedError]) -> EmbedError:
    if ours := _TASK_ERROR.search(trace):
        return getattr(errors, ours[1], EmbedError)(ours[2])
    python = _PYTHON_ERROR.search(trace)
    cause = python[1] if python else " ".join(trace.splitlines()[:2])
    return otherwise(f"Spark failed: {cause}\nRun with --verbose to see Spark's log.")


@contextmanager
def _interrupt_put_off() -> Iterator[None]:
    """Ctrl-C would orphan a starting JVM. This also undoes PySpark's handler, which is unsafe."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received = []
    previous = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if received:
        signal.raise_signal(signal.SIGINT)


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _active_context() -> "SparkContext | None":
    return (
        sys.modules["pyspark"].SparkContext._active_spark_context
        if "pyspark" in sys.modules
        else None
    )


def _start(workers: int, runs_mllib: bool) -> "SparkContext":
    from pyspark import SparkConf, SparkContext

    if not _is_submitted():
        _launch_java(runs_mllib)
    SparkContext._ensure_initialized()  # from here on a SparkConf holds what spark-submit was given
    conf = SparkConf()
    if not _is_submitted():
        conf.setMaster(f"local[{max(usable_cores(), workers)}]").setAppName("sparknlp-embed")
        conf.set("spark.ui.enabled", "false")
    conf.set("spark.ui.showConsoleProgress", "false")
    local = is_local(conf.get("spark.master"))
    if local:
        _stay_on_loopback(conf)
    if not is_verbose() and not conf.contains("spark.log.level"):
        _quieten("OFF" if local else "ERROR")
    context = SparkContext(conf=conf)
    if local:
        context.pythonExec = sys.executable
    return context


def _quieten(level: str) -> None:
    """Unlike `spark.log.level`, this also covers the lines of a starting context."""
    from pyspark import SparkContext

    assert SparkContext._jvm
    packages = SparkContext._jvm.org.apache
    utilities = getattr(getattr(packages.spark.util, "Utils$"), "MODULE$")
    utilities.initializeLogIfNecessary(False, True)  # which would otherwise reset the level later
    utilities.setLogLevel(packages.logging.log4j.Level.toLevel(level))


def _stay_on_loopback(conf: "SparkConf") -> None:
    conf.setIfMissing("spark.driver.host", "127.0.0.1")
    conf.setIfMissing("spark.driver.bindAddress", "127.0.0.1")
    conf.setIfMissing("spark.ui.enabled", "false")  # its server would listen on every interface


def _launch_java(runs_mllib: bool) -> None:
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway

    if SparkContext._gateway:
        return
    remedy = "Install it with: sudo apt-get install openjdk-17-jre-headless (or set JAVA_HOME)"
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        raise EmbedError(f"Spark needs Java 17 or later, and there is none on the path.\n{remedy}")
    conf = SparkConf(loadDefaults=False)
    if runs_mllib:
        conf.set("spark.driver.memory", f"{max(1024, int(machine_bytes()) // 2**21)}m")
    else:  # Java only schedules, so its optimizing compiler costs more at the start than it saves
        conf.set("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    output = sys.__stderr__ if is_verbose() else subprocess.DEVNULL
    try:
        gateway = launch_gateway(conf, {"stdout": output, "stderr": output})
    except PySparkRuntimeError:
        raise EmbedError(
            f"Spark did not start; --verbose shows why. It needs Java 17 or later.\n{remedy}"
        ) from None
    SparkContext._ensure_initialized(gateway=gateway)
