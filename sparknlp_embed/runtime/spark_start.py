"""Starting Java and a Spark context: that of `spark-submit`, or else a local one on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.machine import usable_cores
from sparknlp_embed.pickling import replace_old_cloudpickle
from sparknlp_embed.runtime.launch import is_local
from sparknlp_embed.runtime.progress import is_verbose

if TYPE_CHECKING:
    from pyspark import SparkConf, SparkContext

_OLDEST, _TOO_NEW = (3, 5), (5, 0)


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_on_yarn() -> bool:
    """Whether this is the driver in YARN's cluster mode."""
    return is_submitted() and "CONTAINER_ID" in os.environ


def adopt_pyspark() -> None:
    """Check and fit the PySpark that is here. `spark-submit` brings the cluster's own."""
    from pyspark import __version__ as version

    if not _OLDEST <= tuple(map(int, version.split(".")[:2])) < _TOO_NEW:
        raise InputError(f"this is Spark {version}, and sparknlp-embed runs on Spark 3.5 and 4.")
    replace_old_cloudpickle()


def active_context() -> SparkContext | None:
    pyspark = sys.modules.get("pyspark")
    return pyspark.SparkContext._active_spark_context if pyspark else None


def start_context(workers: int) -> SparkContext:
    from pyspark import SparkConf, SparkContext

    adopt_pyspark()
    # Rows reach Python as Arrow, so PySpark's conversions to pandas are never used.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
    if not is_submitted():
        _launch_java()
    SparkContext._ensure_initialized()  # from here on a SparkConf holds what spark-submit was given
    conf = SparkConf()
    if not is_submitted():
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


def release_java() -> None:
    """Let `spark-submit` exit: Spark 3.5 leaves the timer of barrier tasks running."""
    pyspark = sys.modules.get("pyspark")
    if pyspark and pyspark.__version__.startswith("3.") and (java := pyspark.SparkContext._jvm):
        tasks = getattr(getattr(java.org.apache.spark, "BarrierTaskContext$"), "MODULE$")
        getattr(tasks, "org$apache$spark$BarrierTaskContext$$timer")().cancel()


def _quieten(level: str) -> None:
    """Unlike `spark.log.level`, this also covers the lines of a starting context."""
    from pyspark import SparkContext

    assert SparkContext._jvm
    packages = SparkContext._jvm.org.apache
    utilities = getattr(getattr(packages.spark.util, "Utils$"), "MODULE$")
    utilities.initializeLogIfNecessary(False, True)  # which would otherwise reset the level later
    utilities.setLogLevel(packages.logging.log4j.Level.toLevel(level))


def _stay_on_loopback(conf: SparkConf) -> None:
    conf.setIfMissing("spark.driver.host", "127.0.0.1")
    conf.setIfMissing("spark.driver.bindAddress", "127.0.0.1")
    conf.setIfMissing("spark.ui.enabled", "false")  # its server would listen on every interface


def _launch_java() -> None:
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway

    if SparkContext._gateway:
        return
    remedy = "Install it with: sudo apt-get install openjdk-25-jre-headless (or set JAVA_HOME)"
    if not shutil.which("java") and "JAVA_HOME" not in os.environ:
        raise EmbedError(f"Spark needs Java 17 or later, and there is none on the path.\n{remedy}")
    conf = SparkConf(loadDefaults=False)
    # Java only schedules, so its optimizing compiler costs more at the start than it saves.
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


@contextmanager
def interrupt_put_off() -> Iterator[None]:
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
