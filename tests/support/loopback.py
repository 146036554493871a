"""What every stand-in for an outside service shares: an HTTP server on loopback."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

HANG_UP = object()
"""In place of a reply: close the connection without one."""


class Query(dict):
    """A parameter's last value. `every` has all the values of a repeated one."""

    def __init__(self, every):
        self.every = every
        super().__init__({name: values[-1] for name, values in every.items()})


@dataclass
class Request:
    method: str
    path: str
    query: Query
    headers: dict
    body: bytes


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    pause_seconds: float = 0
    """If set, the body is sent a byte at a time, with this pause before each."""


class Link:
    """A connection of limited bandwidth, shared by the stand-ins that are given it."""

    _CHUNK = 64 * 1024

    def __init__(self, megabits_per_second=None):
        self.megabits_per_second, self.bytes_sent = megabits_per_second, 0
        self._free_at, self._lock = 0, threading.Lock()

    def send(self, content, stream):
        for at in range(0, len(content), self._CHUNK):
            chunk = content[at : at + self._CHUNK]
            with self._lock:
                self.bytes_sent += len(chunk)
                speed, now = self.megabits_per_second, time.monotonic()
                free_at = max(self._free_at, now) + (len(chunk) * 8e-6 / speed if speed else 0)
                self._free_at = free_at
            time.sleep(free_at - now)
            stream.write(chunk)
            stream.flush()


class StandIn:
    """Subclasses give `reply`. Replies in `scripted` go first, one a request."""

    PROTOCOL = "HTTP/1.0"
    """With 1.1, a connection stays open for further requests."""
    link = None

    def __init__(self):
        self.requests = []
        self.scripted = []
        self.changed = threading.Condition()

    def reply(self, request):
        raise NotImplementedError

    def wait_for(self, condition, seconds=60):
        with self.changed:
            assert self.changed.wait_for(condition, seconds), "the stand-in waited in vain"

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def take(self, request):
        with self.changed:
            self.requests.append(request)
            reply = self.scripted.pop(0) if self.scripted else None
            reply = reply or self.reply(request)
            self.changed.notify_all()
        return reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    wbufsize = -1
    disable_nagle_algorithm = True

    @property
    def protocol_version(self):
        return self.server.stand_in.PROTOCOL

    def _serve(self):
        address = urlsplit(self.path)
        length = int(self.headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length:  # The client was killed.
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = Query(parse_qs(address.query))
        reply = self.server.stand_in.take(Request(self.command, address.path, query, headers, body))
        if reply is HANG_UP:
            self.close_connection = True
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"content-length": len(content), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if link := self.server.stand_in.link:
            link.send(content, self.wfile)
            return
        if not reply.pause_seconds:
            self.wfile.write(content)
            return
        for byte in content:
            self.wfile.flush()
            time.sleep(reply.pause_seconds)
            self.wfile.write(bytes([byte]))

    do_GET = do_POST = do_DELETE = _serve  # noqa: N815

    def handle(self):
        with suppress(ConnectionError):  # A client may leave at any time.
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *_):
        pass
