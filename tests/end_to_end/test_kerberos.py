"""HDFS that asks for a ticket, and encrypts calls and data."""

import os
import shutil

import pytest

from tests.processes import run
from tests.servers.hadoop import hadoop_cluster

pytestmark = pytest.mark.cluster


def test_a_store_is_written_and_read_with_a_ticket_and_refused_without(tmp_path):
    if not shutil.which("kinit") and not os.environ.get("REQUIRE_ALL"):
        pytest.skip("kinit is missing")
    folder, file = tmp_path / "cluster", tmp_path / "vectors.txt"
    file.write_text("king 1 0\nqueen 1 1\nfrog -1 0\n")
    with hadoop_cluster(folder, "--hdfs-only", "--kerberos"):
        shell = ["bash", "-c", f'. {folder}/variables && "$@"', "-", "env"]
        run(*shell, "sparknlp-embed", "import", "hdfs:///store", file)
        query = ["sparknlp-embed", "similar", "hdfs:///store", "king", "--top", 1]
        assert "queen" in run(*shell, *query).stdout
        refusal = run(*shell, f"KRB5CCNAME={tmp_path}/none", *query, status=1).stderr
        assert "HDFS refuses" in refusal and "No Kerberos credentials" in refusal
