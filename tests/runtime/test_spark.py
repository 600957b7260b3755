import shutil
import signal
import sys
from unittest.mock import Mock

import pytest

from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime import spark
from tests.processes import ROOT, run


def test_a_context_that_is_interrupted_as_it_starts_is_stopped(monkeypatch):
    context = Mock()

    def start(workers):
        signal.raise_signal(signal.SIGINT)
        return context

    monkeypatch.setattr(spark, "active_context", lambda: None)
    monkeypatch.setattr(spark, "start_context", start)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), spark.spark_cluster(None, 1, None) as cluster:
            assert cluster.application
    finally:
        signal.signal(signal.SIGINT, previous)
    context.stop.assert_called_once()


@pytest.mark.parametrize("version", ["3.4.4", "5.0.0.dev1"])
def test_another_release_of_spark_is_refused(monkeypatch, version):
    monkeypatch.setattr("pyspark.__version__", version)
    with pytest.raises(InputError, match=f"this is Spark {version}"):
        assert spark.Cluster(Mock(), 1, None).application


def test_code_in_a_zip_compiles_where_no_home_can_be_written(tmp_path):
    code = shutil.make_archive(tmp_path / "code", "zip", ROOT, "sparknlp_embed")
    script = """
from sparknlp_embed.training import agreement
print(agreement.__file__, agreement._step_size(1.0, 3.0))"""
    variables = ["-u", "XDG_CACHE_HOME", "HOME=/dev/null", f"PYTHONPATH={code}"]
    printed = run("env", *variables, sys.executable, "-c", script, cwd=tmp_path).stdout
    assert printed.startswith(code) and printed.endswith(" 1.0\n")
