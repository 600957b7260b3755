import json
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tests.processes import ROOT, WITHOUT_CHECKOUT, borrowed_environment, run, survivors


@dataclass(frozen=True)
class Standalone:
    folder: Path
    options: list
    process: psutil.Process

    def command(self, job, *arguments, spark=()):
        options = [*self.options, *(word for setting in spark for word in ("--conf", setting))]
        submit = [*WITHOUT_CHECKOUT, self.folder / "submit", *options]
        return list(map(str, [*submit, ROOT / "jobs" / job, *arguments]))

    def submit(self, job, *arguments, spark=(), status=0):
        return run(*self.command(job, *arguments, spark=spark), cwd=self.folder, status=status)


@pytest.fixture(scope="session")
def start_cluster(tmp_path_factory):
    """Two workers of one core. Their Python cannot see the checkout: the code comes as a zip."""
    shipped = tmp_path_factory.mktemp("shipped")
    python = borrowed_environment(shipped / "env", without="sparknlp")
    importing = [*WITHOUT_CHECKOUT, python, "-c", "import sparknlp_embed"]
    assert "No module" in run(*importing, cwd=shipped, status=1).stderr
    code = shutil.make_archive(shipped / "code", "zip", ROOT, "sparknlp_embed")
    options = ["--py-files", code, "--conf", f"spark.pyspark.python={python}"]
    # Each worker claims a GPU that is not there.
    gpus = [{"id": {"componentName": "spark.worker", "resourceName": "gpu"}, "addresses": ["63"]}]
    (shipped / "gpus.json").write_text(json.dumps(gpus))
    claim = f"-Dspark.worker.resource.gpu.amount=1 -Dspark.worker.resourcesFile={shipped}/gpus.json"

    @contextmanager
    def start(*flags):
        folder = tmp_path_factory.mktemp("cluster")
        script = [ROOT / "deploy" / "standalone_cluster.sh", *flags, folder]
        command = [*WITHOUT_CHECKOUT, f"SPARK_WORKER_OPTS={claim}", *script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as cluster:
            process = psutil.Process(cluster.pid)
            try:
                assert cluster.stdout.readline().startswith("Ready")
                yield Standalone(folder, options, process)
            finally:
                children = process.children(recursive=True)
                cluster.terminate()
                assert survivors([process, *children]) == []

    return start
