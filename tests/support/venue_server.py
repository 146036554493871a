"""What the stand-ins of the venues add to a `StandIn`: routes, paging, and ways to misbehave."""

import base64
import re
import time
from datetime import datetime
from urllib.parse import unquote

import msgspec

from tests.support.loopback import Query, Reply, StandIn


class Rejected(Exception):
    def __init__(self, status, body, headers=None):
        self.reply = status, body, headers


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


class VenueServer(StandIn):
    """A subclass has `ROUTES`: patterns of paths, each with the name of the method that answers."""

    PROTOCOL = "HTTP/1.1"
    REQUESTS_PER_SECOND = None
    TOO_MANY = 429, "", None
    NO_SUCH_ROUTE = 404, "404 page not found", None

    def __init__(self):
        super().__init__()
        self.requests_per_second = self.REQUESTS_PER_SECOND
        """The limit, of which a second's worth may come at once."""
        self.rate_limited = 0
        self.page_size = None
        """Pages are no longer than this, whatever limit is asked for."""
        self.ignored = set()
        """Parameters that are dropped without an error."""
        self._overrides, self._full_at = [], {}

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

    def take(self, request):
        """Answers outside the lock, so that an override can hold one request while others go on."""
        with self.changed:
            self.requests.append(request)
            self.changed.notify_all()
            if self.scripted:
                return self.scripted.pop(0)
            if refusal := self.refusal_of(request):
                return _encoded(*refusal)
            answer = self._override_for(request.path)
        query = Query({k: v for k, v in request.query.every.items() if k not in self.ignored})
        try:
            return _encoded(200, answer(lambda: self._usual(unquote(request.path), query)))
        except Rejected as rejection:
            return _encoded(*rejection.reply)

    def refusal_of(self, request):
        return self.charge("address", self.requests_per_second)

    def charge(self, bucket, per_second):
        """Takes a token from a bucket, or returns the reply for an empty one."""
        if not per_second:
            return None
        now = time.monotonic()
        full_at = max(self._full_at.get(bucket, now), now) + 1 / per_second
        if full_at > now + 1:
            self.rate_limited += 1
            return self.TOO_MANY
        self._full_at[bucket] = full_at
        return None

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


def _encoded(status, body, headers=None):
    is_text = isinstance(body, str)
    kind = {"content-type": "text/plain" if is_text else "application/json"}
    content = body.encode() if is_text else msgspec.json.encode(body)
    return Reply(content, status, kind | (headers or {}))
