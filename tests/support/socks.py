"""A SOCKS5 proxy on loopback. It joins every caller to a port of this machine."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class SocksProxy(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"socks5h://127.0.0.1:{self.server_address[1]}"
        self.hosts = []
        """The names that callers asked for."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        caller = self.request

        def read(size):
            return caller.recv(size, socket.MSG_WAITALL)

        read(read(2)[1])  # The ways to log in that the caller offers. None is needed.
        caller.sendall(bytes([5, 0]))
        self.server.hosts.append(read(read(5)[4]).decode())
        address = "127.0.0.1", int.from_bytes(read(2))
        with suppress(OSError), socket.create_connection(address) as server:
            caller.sendall(bytes([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
            while True:
                for end in select.select([caller, server], [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    (server if end is caller else caller).sendall(data)
