"""What the stand-ins of the venues share: a server on loopback that can be made to misbehave."""

import base64
import re
import sys
import threading
import time
from collections import deque
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec


class Rejected(Exception):
    def __init__(self, status, body, headers=None):
        self.reply = status, body, headers or {}


class Query(dict):
    """A parameter's last value. `every` has all the values of a repeated one."""

    def __init__(self, text):
        self.every = parse_qs(text)
        super().__init__({name: values[-1] for name, values in self.every.items()})


class Seen(NamedTuple):
    path: str
    query: Query


def unix(text):
    return int(datetime.fromisoformat(text).timestamp())


def cursor_at(position):
    return base64.urlsafe_b64encode(f"at:{position}".encode()).decode()


def position_of(cursor):
    """None for a cursor that was not given out."""
    try:
        return int(base64.urlsafe_b64decode(cursor).decode().removeprefix("at:"))
    except ValueError:
        return None


class VenueServer:
    """A subclass has `ROUTES`: patterns of paths, each with the name of the method that answers."""

    TOO_MANY = 429, "", None
    NO_SUCH_ROUTE = 404, "404 page not found", None

    def __init__(self):
        self.requests = []
        self.requests_per_second = None
        self.rate_limited = 0
        self.page_size = None
        """Pages are no longer than this, whatever limit is asked for."""
        self.ignored = set()
        """Parameters that are dropped without an error."""
        self._overrides, self._recent, self._lock = [], deque(), threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.venue = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def override(self, pattern, answer, times=None):
        """`answer(usual)` gives the body for matching paths, or raises `Rejected`."""
        self._overrides.append([pattern, answer, times])

    def fail(self, pattern="", status=503, body="Service Unavailable", headers=None, times=None):
        def reject(_):
            raise Rejected(status, body, headers)

        self.override(pattern, reject, times)

    def recover(self):
        self._overrides.clear()

    def asked(self, pattern):
        return [seen.query for seen in self.requests if re.search(pattern, seen.path)]

    def reply(self, target):
        address = urlsplit(target)
        path, query = unquote(address.path), Query(address.query)
        with self._lock:
            self.requests.append(Seen(path, Query(address.query)))
            if self._is_over_the_limit():
                self.rate_limited += 1
                return self.TOO_MANY
            answer = self._override_for(path)
        for name in self.ignored:
            query.pop(name, None)
            query.every.pop(name, None)
        try:
            return 200, answer(lambda: self._usual(path, query)), {}
        except Rejected as rejection:
            return rejection.reply

    def page(self, rows, position, limit):
        """Returns some rows, and the cursor of the rest or None."""
        end = position + min(limit, self.page_size or limit)
        return rows[position:end], cursor_at(end) if end < len(rows) else None

    def _usual(self, path, query):
        for pattern, name in self.ROUTES:
            if match := re.fullmatch(pattern, path):
                return getattr(self, name)(query, *match.groups())
        raise Rejected(*self.NO_SUCH_ROUTE)

    def _override_for(self, path):
        for entry in self._overrides:
            pattern, answer, times = entry
            if times != 0 and re.search(pattern, path):
                entry[2] = times and times - 1
                return answer
        return lambda usual: usual()

    def _is_over_the_limit(self):
        now = time.monotonic()
        while self._recent and self._recent[0] < now - 1:
            self._recent.popleft()
        if self.requests_per_second and len(self._recent) >= self.requests_per_second:
            return True
        self._recent.append(now)
        return False


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may leave at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        status, body, headers = self.server.venue.reply(self.path)
        is_text = isinstance(body, str)
        payload = body.encode() if is_text else msgspec.json.encode(body)
        self.send_response(status)
        self.send_header("content-type", "text/plain" if is_text else "application/json")
        self.send_header("content-length", str(len(payload)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
