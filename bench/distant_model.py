"""A scripted model as if it were far away: over TLS, behind a relay that delays each direction."""

import contextlib
import queue
import socket
import socketserver
import ssl
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import trustme

from lumi_actors.testing.scripted_model import ScriptedModel


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, onward_port: int, delay: float) -> None:
        """`delay` is in seconds, one way."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.onward = ("127.0.0.1", onward_port)
        self.delay = delay
        self.callers: list[socket.socket] = []


class _Handler(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        self.server.callers.append(self.request)
        time.sleep(2 * self.server.delay)  # TCP's own handshake
        with socket.create_connection(self.server.onward) as onward:
            back = threading.Thread(target=self._carry, args=(onward, self.request), daemon=True)
            back.start()
            self._carry(self.request, onward)
            back.join()

    def _carry(self, source: socket.socket, target: socket.socket) -> None:
        under_way = queue.SimpleQueue[tuple[float, bytes]]()
        delivering = threading.Thread(target=_deliver, args=(under_way, target), daemon=True)
        delivering.start()
        with contextlib.suppress(OSError):
            for data in iter(lambda: source.recv(1 << 16), b""):
                under_way.put((time.monotonic() + self.server.delay, data))
        under_way.put((time.monotonic() + self.server.delay, b""))
        delivering.join()


def _deliver(under_way: "queue.SimpleQueue[tuple[float, bytes]]", target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while True:
            due, data = under_way.get()
            time.sleep(max(0, due - time.monotonic()))
            if not data:
                target.shutdown(socket.SHUT_WR)
                return
            target.sendall(data)


@contextlib.contextmanager
def relaying(port: int, delay: float = 0) -> Iterator[Relay]:
    with Relay(port, delay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()


@contextlib.contextmanager
def distant(model: ScriptedModel, authority_file: Path, delay: float = 0) -> Iterator[Relay]:
    """Moves the model for good, and changes its `url`. Name the file in SSL_CERT_FILE."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(str(authority_file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    model.socket = context.wrap_socket(
        model.socket, server_side=True, do_handshake_on_connect=False
    )
    with relaying(model.server_port, delay) as relay:
        model.url = f"https://127.0.0.1:{relay.port}/v1"
        yield relay
