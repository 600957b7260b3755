"""How barrier tasks find each other and tell Horovod about it."""

import socket
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import psutil
from horovod.runner.common.util.hosts import HostInfo, SlotInfo, get_host_assignments
from horovod.runner.http.http_server import RendezvousHandler, RendezvousHTTPServer

from sparknlp_embed.errors import InputError

if TYPE_CHECKING:
    from pyspark import BarrierTaskContext

_CYCLE_MILLISECONDS = 20  # Horovod's thread polls the others this often, on the workers' own cores


@contextmanager
def rendezvous(
    task: BarrierTaskContext, local: bool, interface: str | None, timeout: float
) -> Iterator[tuple[SlotInfo, dict[str, str]]]:
    """This task's place among the workers, and the environment in which its Horovod joins them."""
    index = task.partitionId()
    host = "127.0.0.1" if local else task.getTaskInfos()[index].address.rpartition(":")[0]
    interface, address = find_interface(host, interface)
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
            "GLOO_IFACE": interface,
            # Only a last resort: the driver's watch comes first, and names the worker.
            "GLOO_TIMEOUT_SECONDS": int(2 * timeout + 30),
            "CYCLE_TIME": _CYCLE_MILLISECONDS,
        }
        yield slot, {f"HOROVOD_{name}": str(value) for name, value in settings.items()}
        task.barrier()  # the server stays until every worker has signed off


def find_interface(host: str, wanted: str | None) -> tuple[str, str]:
    """The name and address of the `wanted` interface, or else of the one that has `host`."""
    found = [
        (name, entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET
    ]
    if wanted:
        chosen, problem = [pair for pair in found if pair[0] == wanted], f"named {wanted}"
    else:
        address = socket.gethostbyname(host)
        listed = "127.0.0.1" if address.startswith("127.") else address
        chosen = [(name, address) for name, other in found if other == listed]
        problem = f"with Spark's address {address}"
    if chosen:
        return chosen[0]
    raise InputError(
        f"{socket.gethostname()} has no IPv4 network interface {problem}.\n"
        f"Set training.interface to one of: {', '.join(f'{n} ({a})' for n, a in found)}."
    )
