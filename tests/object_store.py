"""A real S3-compatible server, on loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest
from pyarrow import fs

KEY, SECRET, REGION = "dummy-key", "dummy-secret", "us-east-1"
_PORTS = [f"{s}.port{kind}" for s in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def reserve_port():
    """A socket that holds a loopback port. It does not listen, so connections are refused."""
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved


def client_variables(port):
    """The environment that sends every S3 client to this loopback port, and nowhere else."""
    endpoint = f"http://127.0.0.1:{port}"
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextmanager
def object_store(weed, folder, bucket, reserved=None):
    """Serve `bucket` on a free port, or on that of `reserved`, a socket from `reserve_port`."""
    with ExitStack() as stack:
        sockets = {name: stack.enter_context(reserve_port()) for name in _PORTS}
        if reserved:
            sockets["s3.port"] = stack.enter_context(reserved)
        ports = {name: own.getsockname()[1] for name, own in sockets.items()}
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
        "volume.minFreeSpace": "100MiB",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    variables = client_variables(ports["s3.port"])
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        for name, value in variables.items():
            patch.setenv(name, value)
        command = [weed, "server", *(f"-{name}={value}" for name, value in options.items())]
        with subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as server:
            try:
                _make_bucket(variables["AWS_ENDPOINT_URL"], bucket, server)
                yield
            finally:
                server.kill()


def _make_bucket(endpoint, bucket, server):
    client = fs.S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region=REGION,
        endpoint_override=endpoint,
        allow_bucket_creation=True,
    )
    deadline = time.monotonic() + 120
    while True:
        try:
            client.create_dir(bucket)
            with client.open_output_stream(f"{bucket}/ready") as file:
                file.write(b"yes")
            return
        except OSError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.3)
