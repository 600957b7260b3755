"""Proxies on loopback, which make a server slow, fail its requests, or lose its replies."""

import http.client
import random
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler


@dataclass
class Faults:
    """What a proxy does to the requests that pass it. A test changes the fields."""

    share: float = 0  # that fail: half are refused, and half are applied but lose their reply
    delay: float = 0
    rule: object = None  # from a request's method and path to a status, "lost" or None
    requests: list = field(default_factory=list)
    failed: int = 0
    random: random.Random = field(default_factory=lambda: random.Random(0))

    def fate(self, method, path):
        self.requests.append((method, path))
        time.sleep(self.delay)
        fate = self.rule and self.rule(method, path)
        if not fate and self.random.random() < self.share:
            fate = self.random.choice([503, "lost"])
        self.failed += bool(fate)
        return fate

    def clear(self):
        vars(self).update(vars(Faults()))


def reserve_port():
    """A socket that holds a loopback port. It does not listen, so connections are refused."""
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved


def port_of(reserved):
    return reserved.getsockname()[1]


def free_port():
    with reserve_port() as reserved:
        return port_of(reserved)


def send(port, method, path, headers=None, body=None):
    """One request to a loopback port. Gives the status, the headers and the body."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        answer = connection.getresponse()
        return answer.status, dict(answer.getheaders()), answer.read()
    finally:
        connection.close()


def http_proxy(reserved, forward):
    """Serve on the `reserved` socket. `forward` is as `send`, without the port."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fate = self.server.faults.fate(self.command, self.path)
            status, headers, content = fate, {}, b""
            if fate in (None, "lost"):
                status, headers, content = forward(
                    self.command, self.path, dict(self.headers), body
                )
            if fate == "lost":
                self.close_connection = True
                return
            headers = {name.lower(): value for name, value in headers.items()}
            if self.command != "HEAD" or "content-length" not in headers:
                headers["content-length"] = len(content)
            self.send_response_only(status)
            for name in headers.keys() - {"transfer-encoding", "connection", "keep-alive"}:
                self.send_header(name, headers[name])
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    return _serving(reserved, Handler)


def rpc_proxy(reserved, address):
    """Pass bytes on to a NameNode. Each message counts as a request, and a fault hangs up."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(address) as server:
                for end in server, self.request:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.is_lost = False
                threading.Thread(target=self.answer, args=[server], daemon=True).start()
                while not self.is_lost and (message := self.request.recv(1 << 16)):
                    fate = self.server.faults.fate("RPC", message)
                    self.is_lost = bool(fate)
                    if fate in (None, "lost"):
                        server.sendall(message)
                time.sleep(0.01)  # in which the server applies it
                server.shutdown(socket.SHUT_RDWR)

        def answer(self, server):
            with suppress(OSError):
                while (reply := server.recv(1 << 16)) and not self.is_lost:
                    self.request.sendall(reply)

    return _serving(reserved, Handler)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 256

    def handle_error(self, request, client_address):
        """A client that hangs up is no news."""


@contextmanager
def _serving(reserved, handler):
    with _Server(reserved.getsockname(), handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.faults = reserved, Faults()
        server.server_activate()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.faults
        finally:
            server.shutdown()
