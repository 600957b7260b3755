"""Servers for the three clouds' protocols, each on loopback behind a proxy.

Every client gets the proxy's address and dummy keys from the environment, so none can address a
cloud or a metadata service.
"""

import base64
import hashlib
import hmac
import json
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from email.utils import formatdate
from functools import partial
from urllib.parse import quote, unquote

from pyarrow import fs

from tests.servers.proxy import free_port, http_proxy, port_of, send

BUCKET, KEY, SECRET, REGION = "corpus", "dummy-key", "dummy-secret", "us-east-1"
ACCOUNT, ACCOUNT_KEY = "dummy", base64.b64encode(b"dummy-secret").decode()
ROOTS = {
    "s3": f"s3://{BUCKET}",
    "gs": f"gs://{BUCKET}",
    "abfss": f"abfss://{BUCKET}@{ACCOUNT}.dfs.core.windows.net",
}
VARIABLES = "AWS_", "GOOGLE_", "AZURE_", "STORAGE_EMULATOR_", "HADOOP_"

_PORTS = [f"{s}.port{kind}" for s in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


def client_variables(reserved):
    """The environment that sends each cloud's client to its `reserved` port, and nowhere else."""
    endpoints = {name: f"http://127.0.0.1:{port_of(own)}" for name, own in reserved.items()}
    return {
        "AWS_ENDPOINT_URL": endpoints["s3"],
        "AWS_ENDPOINT_URL_S3": endpoints["s3"],
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "STORAGE_EMULATOR_HOST": endpoints["gs"],
        "AZURE_STORAGE_ENDPOINT": f"{endpoints['abfss']}/{ACCOUNT}",
        "AZURE_STORAGE_ACCOUNT_KEY": ACCOUNT_KEY,
    }


@contextmanager
def seaweedfs(program, folder, reserved):
    """S3. The key `narrow` may use only the prefix of that name."""
    ports = {name: free_port() for name in _PORTS}
    users = {
        KEY: ["Admin"],
        "narrow": [f"{a}:{BUCKET}/narrow/*" for a in ("Read", "Write", "List")],
    }
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in users.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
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

    def make_bucket():
        client = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region=REGION,
            endpoint_override=f"http://127.0.0.1:{ports['s3.port']}",
            allow_bucket_creation=True,
        )
        client.create_dir(BUCKET)
        with client.open_output_stream(f"{BUCKET}/ready") as file:
            file.write(b"yes")

    command = [program, "server", *(f"-{name}={value}" for name, value in options.items())]
    with (
        _running(command, folder, make_bucket),
        http_proxy(reserved, partial(send, ports["s3.port"])) as faults,
    ):
        yield faults


@contextmanager
def azurite(program, folder, reserved):
    port = free_port()

    def make_container():
        headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
        lines = ["PUT", *[""] * 11, *(f"{name}:{value}" for name, value in headers.items())]
        signed = "\n".join([*lines, f"/{ACCOUNT}/{ACCOUNT}/{BUCKET}", "restype:container"])
        signature = hmac.digest(base64.b64decode(ACCOUNT_KEY), signed.encode(), hashlib.sha256)
        headers["Authorization"] = f"SharedKey {ACCOUNT}:{base64.b64encode(signature).decode()}"
        assert send(port, "PUT", f"/{ACCOUNT}/{BUCKET}?restype=container", headers)[0] == 201

    command = ["env", f"AZURITE_ACCOUNTS={ACCOUNT}:{ACCOUNT_KEY}", program, "--silent"]
    command += ["--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence"]
    command += ["--disableTelemetry", "--skipApiVersionCheck"]
    with (
        _running(command, folder, make_container),
        http_proxy(reserved, partial(send, port)) as faults,
    ):
        yield faults


@contextmanager
def fake_gcs_server(program, folder, reserved):
    """It lists, reads and deletes by Google's XML API, but writes only by the JSON API.

    So the proxy translates each write, and its condition, which the server then checks.
    """
    port, writing = free_port(), threading.Lock()

    def forward(method, path, headers, body):
        if method != "PUT":
            return send(port, method, path, headers, body)
        name = quote(unquote(path.split("/", 2)[2]), safe="")
        target = f"/upload/storage/v1/b/{BUCKET}/o?uploadType=media&name={name}"
        if source := headers.get("x-goog-copy-source"):
            source = quote(unquote(source.split("/", 1)[1]), safe="")
            target = f"/storage/v1/b/{BUCKET}/o/{source}/copyTo/b/{BUCKET}/o/{name}"
        elif generation := headers.get("x-goog-if-generation-match"):
            target += f"&ifGenerationMatch={generation}"
        with writing:
            status, _, content = send(port, "POST", target, {}, body)
        if status != 200:
            return status, {}, content
        stored = json.loads(content)
        return 200, {"ETag": f'"{stored["etag"]}"', "x-goog-generation": stored["generation"]}, b""

    def make_bucket():
        assert send(port, "POST", "/storage/v1/b", {}, json.dumps({"name": BUCKET}))[0] == 200

    command = [program, "-scheme", "http", "-host", "127.0.0.1", "-port", port]
    command += ["-backend", "memory", "-log-level", "error"]
    command += ["-public-host", f"127.0.0.1:{port_of(reserved)}"]
    with _running(command, folder, make_bucket), http_proxy(reserved, forward) as faults:
        yield faults


@contextmanager
def _running(command, folder, first_request):
    """Run a server, from when it answers its `first_request`."""
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*map(str, command)], stdout=log, stderr=log, cwd=folder) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while True:
                assert server.poll() is None and time.monotonic() < deadline, log.name
                with suppress(OSError):
                    first_request()
                    break
                time.sleep(0.3)
            yield
        finally:
            server.kill()


# By scheme: the server, and where `make test-cluster` puts its program in the environment.
SERVERS = {
    "s3": (seaweedfs, "seaweedfs/bin/weed"),
    "gs": (fake_gcs_server, "gcs/fake-gcs-server"),
    "abfss": (azurite, "azurite/node_modules/.bin/azurite-blob"),
}
