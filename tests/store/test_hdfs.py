"""What only HDFS can do wrong."""

import os
import signal
from functools import partial
from types import SimpleNamespace

import pytest

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.backends import backend_for
from sparknlp_embed.store.location import Location
from tests.servers.hadoop import hadoop_cluster

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hdfs")
    with hadoop_cluster(folder, "--hdfs-only") as (host, port):
        yield SimpleNamespace(folder=folder, root=Location(f"hdfs://{host}:{port}"))


def test_a_request_that_takes_effect_late_empties_no_file(hdfs, monkeypatch):
    file, late = hdfs.root / "late" / "file", []
    inner = (client := file.backend._client).inner

    class Slow:
        def __getattr__(self, name):
            return getattr(inner, name)

        def create(self, *arguments):
            late.append(partial(inner.create, *arguments))
            raise TimeoutError

    monkeypatch.setattr(client, "inner", Slow())  # the next attempt has a new client
    with file.create() as stream:
        stream.write(b"whole")
    (request,) = late
    request().close()
    assert (file.read_bytes(), file.parent.walk()) == (b"whole", ["file"])


def test_a_name_that_hdfs_forbids_is_refused_at_once(hdfs):
    with pytest.raises(InputError, match="no colon"):
        (hdfs.root / "12:00" / "file").write_text("")


def test_the_default_namenode_is_the_same_place(hdfs, monkeypatch, request):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(hdfs.folder / "conf"))
    request.addfinalizer(backend_for.cache_clear)
    assert Location.parse("hdfs:///a").real() == hdfs.root / "a"


def test_writes_go_round_a_dead_datanode(hdfs):
    os.kill(int((hdfs.folder / "datanode-1.pid").read_text()), signal.SIGKILL)
    for file in (hdfs.root / "dead" / name for name in "abc"):
        file.write_text(file.name)
        assert file.read_bytes() == file.name.encode()
        assert file.backend._client.get_file_info(file.path).replication == 2
