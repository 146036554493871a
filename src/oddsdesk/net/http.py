"""Sends HTTP requests. Feeds put keys in addresses, so no address reaches a message or a log."""

import logging
import random
import ssl
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import quote_plus

import httpx2
import stamina
from socksio import SOCKSError

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.setting_types import is_loopback
from oddsdesk.model.time import SECOND, monotonic_seconds, system_clock
from oddsdesk.model.version import VERSION

USER_AGENT = f"oddsdesk/{VERSION}"
MAX_BODY_BYTES = 64 * 1024 * 1024

_LONGEST_PAUSE_SECONDS = 5
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_SHORTEST_SECRET = 8  # Blanking a shorter text everywhere would damage the data around it.

for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)  # They log whole addresses below this.


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class RequestLimits(NamedTuple):
    """The bounds of one attempt. With the defaults, a call ends before an MCP host gives up."""

    seconds: float = 12.0
    connect_seconds: float = 12.0
    max_bytes: int = MAX_BODY_BYTES
    decompress: bool = True
    """Whether to unpack the body. If not, `max_bytes` bounds what is really held in memory."""
    flowing_seconds: float = 0
    """A body may take this long in all, provided that it never pauses for `seconds`."""
    retry_seconds: float = 10
    """A free read that fails is repeated only within this time of its start."""


PROMPT = RequestLimits(flowing_seconds=25)
"""The bounds of a free read that a user waits for."""
PATIENT = RequestLimits(seconds=30, flowing_seconds=300, retry_seconds=600)
"""The bounds of a read in the background, which may be a very large page on a slow link."""


class Retries(NamedTuple):
    """The rules for repeating a request. One that was never sent is always safe to repeat."""

    attempts: int = 1
    statuses: Collection[int] = ()
    if_unanswered: bool = False
    first_pause_seconds: float = 1.0
    within_seconds: float = 20


_USUAL_LIMITS, _ONCE = RequestLimits(), Retries()


class NotSent(Refusal):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__("upstream_unavailable", f"{name} cannot be reached. Check the connection.")
        self.cause = cause


class Unanswered(Refusal):
    """The request was sent, so the server may have acted on it."""

    def __init__(self, name: str, cause: str) -> None:
        sent = f"The request to {name} was sent, but no whole answer came ({cause})."
        super().__init__("outcome_uncertain", f"{sent} Try again later.")
        self.cause = cause


class TooLarge(Unanswered):
    pass


class UnusableProxy(Refusal):
    """The environment names a proxy that cannot be used. Its address may hold a password."""

    def __init__(self) -> None:
        super().__init__(
            "upstream_unavailable",
            "The proxy settings cannot be used. ALL_PROXY, HTTPS_PROXY and HTTP_PROXY take an "
            "address that begins http://, https://, socks5:// or socks5h://, and NO_PROXY "
            "takes host names.",
        )


class _Busy(Exception):
    def __init__(self, response: Response) -> None:
        super().__init__(f"status {response.status}")
        self.response = response


class Http:
    def __init__(self) -> None:
        self._clients: dict[tuple[bool, bool], httpx2.Client] = {}
        self._lock = threading.Lock()

    def get(
        self, name: str, url: str, query: Mapping[str, str], secrets: Sequence[str] = ()
    ) -> Response:
        """Send a GET, retrying only what the server did not act on, so none is paid for twice."""
        retries = Retries(attempts=3, statuses=(429, 502, 503))
        return self.request(name, "GET", url, retries=retries, secrets=secrets, params=query)

    def get_free(
        self,
        name: str,
        url: str,
        query: Mapping[str, Any],
        wait_turn: Callable[[], Mapping[str, str]],
        attempts: int,
        limits: RequestLimits = PROMPT,
    ) -> Response:
        """Make a read that costs nothing, so that any failure may be tried again.

        A 429 is left to the caller, who sets the pace.
        """
        retries = Retries(
            attempts,
            range(500, 600),
            if_unanswered=True,
            first_pause_seconds=0.2,
            within_seconds=limits.retry_seconds,
        )
        try:
            return self.request(
                name, "GET", url, limits=limits, retries=retries, before=wait_turn, params=query
            )
        except Unanswered:
            raise Refusal("upstream_unavailable", f"{name} did not finish answering.") from None

    def post_json(
        self,
        name: str,
        url: str,
        body: bytes,
        headers: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
        limits: RequestLimits = _USUAL_LIMITS,
    ) -> Response:
        """Post once. A caller that may repeat a post keeps a queue, and tries again from that."""
        headers = {"content-type": "application/json", **(headers or {})}
        return self.request(
            name, "POST", url, limits=limits, secrets=secrets, headers=headers, content=body
        )

    def request(
        self,
        name: str,
        method: str,
        url: str,
        *,
        limits: RequestLimits = _USUAL_LIMITS,
        retries: Retries = _ONCE,
        secrets: Sequence[str] = (),
        before: Callable[[], Mapping[str, str]] = dict,
        **parts: Any,
    ) -> Response:
        """Send a request, once unless `retries` allows more. Redirects are not followed.

        Messages call the server `name`, and `parts` are httpx's `params`, `headers` and so on.
        `before` runs ahead of each attempt, and returns more headers for it.
        """
        client, pause = self._client(url), retries.first_pause_seconds
        try:
            for attempt in stamina.retry_context(
                on=lambda error: _pause_after(error, retries),
                attempts=retries.attempts,
                wait_initial=pause,
                wait_jitter=min(pause, 0.5),
                timeout=retries.within_seconds,
            ):
                with attempt:
                    request = client.build_request(method, url, **parts)
                    request.headers.update(before())
                    response = _Attempt(name, limits).run(client, request)
                    response = response._replace(body=_redacted(response.body, secrets))
                    if response.status in retries.statuses:
                        raise _Busy(response)
        except _Busy as last:
            return last.response
        return response

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _client(self, url: str) -> httpx2.Client:
        """Return the client for an address. Loopback uses no proxy, and no CAs for plain HTTP."""
        is_local, is_plain = kind = is_loopback(url), url.startswith("http://")
        with self._lock:
            if kind not in self._clients:
                direct = httpx2.HTTPTransport(verify=not is_plain) if is_local else None
                headers = {"user-agent": USER_AGENT}
                try:
                    self._clients[kind] = httpx2.Client(headers=headers, transport=direct)
                except (ValueError, httpx2.InvalidURL):
                    raise UnusableProxy from None
            return self._clients[kind]


class _Attempt:
    """Runs one attempt in a thread, so that it ends by its deadline.

    httpx bounds each read alone. It cannot bound a name look-up, or headers that trickle in.
    """

    def __init__(self, name: str, limits: RequestLimits) -> None:
        self._name, self._limits = name, limits
        began = monotonic_seconds()
        self._deadline = began + limits.seconds
        self._last_deadline = began + max(limits.seconds, limits.flowing_seconds)
        self._is_sent = False
        self._outcome: Response | Exception | None = None

    def run(self, client: httpx2.Client, request: httpx2.Request) -> Response:
        timeout = httpx2.Timeout(self._limits.seconds, connect=self._limits.connect_seconds)
        request.extensions.update(timeout=timeout.as_dict(), trace=self._trace)
        if not self._limits.decompress:
            request.headers["accept-encoding"] = "identity"
        thread = threading.Thread(target=self._receive, args=(client, request), daemon=True)
        thread.start()
        # The deadline is read on each turn, so the thread may move it.
        while thread.is_alive() and (left := self._deadline - monotonic_seconds()) > 0:
            thread.join(left)
        outcome = self._outcome or TimeoutError()
        if isinstance(outcome, Response):
            return outcome
        if isinstance(outcome, SOCKSError):  # httpx lets a garbled SOCKS reply through as it is.
            raise NotSent(self._name, "its proxy did not speak SOCKS")
        if not isinstance(outcome, httpx2.HTTPError | TimeoutError):
            raise outcome
        if isinstance(outcome, _NEVER_SENT if self._is_sent else (*_NEVER_SENT, TimeoutError)):
            raise NotSent(self._name, _cause_of(outcome))
        raise Unanswered(self._name, type(outcome).__name__)

    def _trace(self, event: str, details: object) -> None:
        """Note that sending begins, and stop it if the caller has been told that it never did."""
        if event.endswith("send_request_headers.started"):
            self._is_sent = True
            if monotonic_seconds() >= self._deadline:
                raise TimeoutError

    def _receive(self, client: httpx2.Client, request: httpx2.Request) -> None:
        body = bytearray()
        try:
            with closing(client.send(request, stream=True)) as reply:
                for chunk in reply.iter_bytes() if self._limits.decompress else reply.iter_raw():
                    body += chunk
                    if len(body) > self._limits.max_bytes:
                        raise TooLarge(self._name, "too large")
                    if monotonic_seconds() > self._deadline:
                        raise TimeoutError
                    extended = monotonic_seconds() + self._limits.seconds
                    self._deadline = min(extended, self._last_deadline)
            self._outcome = Response(reply.status_code, reply.headers, bytes(body))
        except Exception as error:
            self._outcome = error


def _pause_after(error: BaseException, retries: Retries) -> bool | float:
    """Return False to give up, True for the usual backoff, or the pause that the server asks."""
    if not isinstance(error, _Busy):
        is_unanswered = isinstance(error, Unanswered) and not isinstance(error, TooLarge)
        return isinstance(error, NotSent) or (retries.if_unanswered and is_unanswered)
    pause = retry_after_seconds(error.response.headers.get("retry-after", ""))
    if pause is None:
        return True
    return pause <= _LONGEST_PAUSE_SECONDS and pause + random.uniform(0.05, 0.3)


def retry_after_seconds(header: str) -> float | None:
    """Read a `Retry-After` header, which holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        if header.isdigit():
            return float(header)
        at = parsedate_to_datetime(header)
        return max(at.replace(tzinfo=at.tzinfo or UTC).timestamp() - system_clock() / SECOND, 0)
    return None


def _cause_of(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "its certificate does not verify; SSL_CERT_FILE names a private authority"
    return "it did not speak TLS" if cause else type(error).__name__


def _redacted(body: bytes, secrets: Sequence[str]) -> bytes:
    for secret in (each for each in secrets if len(each) >= _SHORTEST_SECRET):
        body = body.replace(secret.encode(), b"***").replace(quote_plus(secret).encode(), b"***")
    return body
