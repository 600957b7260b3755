"""A folder of its own for a test, on any back end."""

import os
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest

from sparknlp_embed.store.location import Location
from tests.servers.clouds import ROOTS, SERVERS, VARIABLES, client_variables
from tests.servers.hadoop import hadoop_cluster
from tests.servers.proxy import Faults, port_of, reserve_port, rpc_proxy

REMOTE = [*SERVERS, "hdfs"]

# Spark's tasks inherit the environment that the JVM started with, which may be long before a server
# starts. So the addresses are fixed here.
RESERVED = {scheme: reserve_port() for scheme in REMOTE}
for name in [name for name in os.environ if name.startswith(VARIABLES)]:
    del os.environ[name]
os.environ.update(client_variables(RESERVED))


@dataclass(frozen=True)
class Storage:
    root: Location
    faults: Faults


def installed(path):
    """A program or a folder that `make test-cluster` has put into the environment."""
    if not (found := Path(sys.prefix) / path).exists():
        missing = pytest.fail if os.environ.get("REQUIRE_ALL") else pytest.skip
        missing(f"{found} is missing; make test-cluster installs it")
    return found


def start_server(scheme, folder, stack):
    if scheme == "hdfs":
        address = stack.enter_context(hadoop_cluster(folder, "--hdfs-only"))
        faults = stack.enter_context(rpc_proxy(RESERVED[scheme], address))
        return Storage(Location(f"hdfs://127.0.0.1:{port_of(RESERVED[scheme])}"), faults)
    server, program = SERVERS[scheme]
    faults = stack.enter_context(server(installed(program), folder, RESERVED[scheme]))
    return Storage(Location(ROOTS[scheme]), faults)


@pytest.fixture(scope="session")
def server_for(request, tmp_path_factory):
    """Gives a scheme's server, which is started when it is first asked for."""
    if not any(item.get_closest_marker("cluster") for item in request.session.items):
        pytest.fail("a test that asks for a server as it runs needs @pytest.mark.cluster")
    started = {}

    def server(scheme):
        if scheme not in started:
            started[scheme] = start_server(scheme, tmp_path_factory.mktemp(scheme), stack)
        return started[scheme]

    with ExitStack() as stack:
        yield server


@pytest.fixture(scope="session")
def s3_bucket(server_for):
    return server_for("s3").root.uri


@pytest.fixture(params=["folder", *REMOTE])
def storage(request, tmp_path):
    if request.param == "folder":
        yield Storage(Location(str(tmp_path / "storage")), Faults())
        return
    server = request.getfixturevalue("server_for")(request.param)
    server.faults.clear()
    yield Storage(server.root / uuid4().hex, server.faults)
    server.faults.clear()
