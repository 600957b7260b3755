"""The image's entry point, with the arguments and variables that Spark on Kubernetes gives it."""

import re
import subprocess
import time

import pytest

from sparknlp_embed import info
from tests.processes import ROOT, run
from tests.servers.proxy import free_port

ENTRY_POINT = ROOT / "deploy" / "entrypoint.sh"


def test_any_other_command_is_run_as_it_is():
    assert run(ENTRY_POINT, "echo", "a  b").stdout == "a  b\n"


@pytest.mark.cluster
def test_a_driver_and_an_executor_run_a_job(start_cluster, clustered_corpus, tmp_path):
    """A standalone master without workers stands in for Kubernetes, which starts the executor."""
    with start_cluster("--workers", "0") as cluster:
        master = re.search(r"spark://\S+", (cluster.folder / "submit").read_text())[0]
        settings = {"master": master, "driver.host": "127.0.0.1", "driver.port": free_port()}
        settings |= {"ui.enabled": "false", "log.level": "INFO"}
        properties, log = tmp_path / "spark.properties", tmp_path / "log"
        properties.write_text("".join(f"spark.{name}={settings[name]}\n" for name in settings))
        driver = ["env", "SPARK_DRIVER_BIND_ADDRESS=127.0.0.1", ENTRY_POINT, "driver"]
        driver += [
            "--properties-file",
            properties,
            "--class",
            "org.apache.spark.deploy.PythonRunner",
        ]
        driver += [f"local://{ROOT}/jobs/prepare_corpus.py", "--input", clustered_corpus]
        driver += ["--output", tmp_path / "store"]
        variables = {
            "DRIVER_URL": f"spark://CoarseGrainedScheduler@127.0.0.1:{settings['driver.port']}",
            "EXECUTOR_ID": 1,
            "EXECUTOR_CORES": 1,
            "EXECUTOR_MEMORY": "512m",
            "APPLICATION_ID": "spark-1",
            "EXECUTOR_POD_IP": "127.0.0.1",
            "EXECUTOR_POD_NAME": "exec-1",
            "RESOURCE_PROFILE_ID": 0,
            "JAVA_OPT_10": "-XX:TieredStopAtLevel=1",
            "JAVA_OPT_3": "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED",
            "JAVA_OPT_4": "--add-opens=java.base/java.util=ALL-UNNAMED",
            "JAVA_OPT_2": "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
            "JAVA_OPT_1": "--add-opens=java.base/java.nio=ALL-UNNAMED",
        }
        executor = ["env", *(f"SPARK_{name}={variables[name]}" for name in variables), ENTRY_POINT]
        with log.open("w") as file, subprocess.Popen(driver, stdout=file, stderr=file) as job:
            while "Connected to Spark cluster" not in log.read_text() and job.poll() is None:
                time.sleep(0.2)
            with subprocess.Popen([*executor, "executor"], stderr=file, cwd=tmp_path) as pod:
                try:
                    assert job.wait(120) == 0, log.read_text()[-3000:]
                finally:
                    pod.kill()
                    job.kill()
    assert info(tmp_path / "store")["tokens"] == 150_000
