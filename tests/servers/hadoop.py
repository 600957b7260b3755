"""HDFS and YARN, as deploy/hadoop_cluster.sh runs them."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.processes import ROOT, WITHOUT_CHECKOUT, survivors

JARS = Path(sys.prefix) / "jars"


@contextmanager
def hadoop_cluster(folder, *options):
    """Yields the NameNode's host and port."""
    script = [ROOT / "deploy" / "hadoop_cluster.sh", *options, folder]
    command = [*WITHOUT_CHECKOUT, f"HADOOP_JARS={JARS / 'hadoop'}", *script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as cluster:
        try:
            ready = re.match(r"Ready: hdfs://([\d.]+):(\d+)", cluster.stdout.readline())
            assert ready, f"see the logs in {folder}"
            yield ready[1], int(ready[2])
        finally:
            processes = [psutil.Process(cluster.pid), *psutil.Process(cluster.pid).children(True)]
            cluster.terminate()
            survivors(processes)
