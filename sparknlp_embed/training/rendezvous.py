"""How barrier tasks find each other and tell Horovod about it."""

import socket
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import psutil
from horovod.runner.common.util.hosts import HostInfo, get_host_assignments
from horovod.runner.http.http_server import RendezvousHandler, RendezvousHTTPServer

from sparknlp_embed.errors import EmbedError

if TYPE_CHECKING:
    from pyspark import BarrierTaskContext


@contextmanager
def rendezvous(
    task: "BarrierTaskContext", loopback: bool, timeout: int
) -> Iterator[tuple[int, dict[str, str]]]:
    """This task's rank, and the environment in which its Horovod joins the others."""
    index = task.partitionId()
    host = "127.0.0.1" if loopback else task.getTaskInfos()[index].address.rpartition(":")[0]
    address = socket.gethostbyname(host)
    addresses = task.allGather(address)
    slots = get_host_assignments([HostInfo(*h) for h in Counter(addresses).items()], len(addresses))
    slot = [s for s in slots if s.hostname == address][addresses[:index].count(address)]
    with ExitStack() as stack:
        port = ""
        if index == 0:
            # The server checks no credentials, so it listens on the training interface alone.
            server = stack.enter_context(RendezvousHTTPServer((address, 0), RendezvousHandler, 0))
            server.init(slots)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            port = str(server.server_address[1])
        settings = {
            "HOSTNAME": address,
            "RANK": slot.rank,
            "SIZE": slot.size,
            "LOCAL_RANK": slot.local_rank,
            "LOCAL_SIZE": slot.local_size,
            "CROSS_RANK": slot.cross_rank,
            "CROSS_SIZE": slot.cross_size,
            "CONTROLLER": "gloo",
            "CPU_OPERATIONS": "gloo",
            "GLOO_RENDEZVOUS_ADDR": addresses[0],
            "GLOO_RENDEZVOUS_PORT": task.allGather(port)[0],
            "GLOO_IFACE": _interface(address),
            "GLOO_TIMEOUT_SECONDS": timeout,
            "STALL_SHUTDOWN_TIME_SECONDS": timeout,
        }
        yield slot.rank, {f"HOROVOD_{name}": str(value) for name, value in settings.items()}
        task.barrier()  # the server stays until every worker has signed off


def _interface(address: str) -> str:
    own = "127.0.0.1" if address.startswith("127.") else address
    for name, entries in psutil.net_if_addrs().items():
        if any(entry.address == own for entry in entries):
            return name
    raise EmbedError(
        f"no network interface of {socket.gethostname()} has Spark's address {address}."
    )
