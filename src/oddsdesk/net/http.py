"""Outgoing HTTP. Feeds put keys in addresses, so no address reaches a message or a log."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote_plus

import httpx2
import stamina

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import SECOND, monotonic_seconds, system_clock
from oddsdesk.model.version import VERSION

USER_AGENT = f"oddsdesk/{VERSION}"
MAX_BODY_BYTES = 64 * 1024 * 1024
TIMEOUT_SECONDS = 12.0
"""With three attempts, a call still ends before an MCP host gives up on it."""

_ATTEMPTS = 3
_LONGEST_PAUSE_SECONDS = 5
_BUSY = (429, 502, 503)
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_NEVER_PROXIED = dict.fromkeys(f"all://{host}" for host in ("localhost", "127.0.0.1", "[::1]"))
"""Plain HTTP may carry a secret only because it stays on this machine."""
_SHORTEST_SECRET = 8  # Blanking a shorter text everywhere would damage the data around it.

for _library in ("httpx2", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)  # They log whole addresses below this.


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes


class _TryAgain(Exception):
    def __init__(self, response: Response | None) -> None:
        super().__init__(f"status {response.status}" if response else "no connection")
        self.response = response


class Http:
    def __init__(self) -> None:
        self._client = httpx2.Client(
            timeout=TIMEOUT_SECONDS, headers={"user-agent": USER_AGENT}, mounts=_NEVER_PROXIED
        )

    def get(
        self, name: str, url: str, query: Mapping[str, str], secrets: Sequence[str] = ()
    ) -> Response:
        """Retries only what the server did not act on, so that nothing is paid for twice.

        `name` is what messages call the server. Redirects are not followed.
        """
        try:
            for attempt in stamina.retry_context(
                on=_TryAgain, attempts=_ATTEMPTS, wait_initial=1.0, wait_jitter=0.5, timeout=20
            ):
                with attempt:
                    response = self._once(
                        name, self._client.build_request("GET", url, params=query), secrets
                    )
                    if response.status in _BUSY:
                        raise _TryAgain(response)
        except _TryAgain as last:
            if last.response is None:
                raise _unreachable(name) from None
            return last.response
        return response

    def post_json(
        self,
        name: str,
        url: str,
        body: bytes,
        headers: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
    ) -> Response:
        """One attempt. Whoever posts keeps a queue, and tries again from that."""
        all_headers = {"content-type": "application/json", **(headers or {})}
        return self.send(name, "POST", url, None, body, all_headers, secrets)

    def send(
        self,
        name: str,
        method: str,
        url: str,
        query: Mapping[str, str] | None,
        body: bytes,
        headers: Mapping[str, str],
        secrets: Sequence[str] = (),
    ) -> Response:
        """One attempt. Only after `outcome_uncertain` may the server have acted unheard."""
        request = self._client.build_request(
            method, url, params=query or None, content=body, headers=headers
        )
        try:
            return self._once(name, request, secrets)
        except _TryAgain:
            raise _unreachable(name) from None

    def get_free(
        self,
        name: str,
        url: str,
        query: Mapping[str, Any],
        wait_turn: Callable[[], None],
        attempts: int,
    ) -> Response:
        """For a read that costs nothing, so that any failure may be tried again."""
        try:
            for attempt in stamina.retry_context(
                on=_pause_after, attempts=attempts, wait_initial=0.2, wait_jitter=0.2, timeout=10
            ):
                with attempt:
                    wait_turn()
                    response = self._once(
                        name, self._client.build_request("GET", url, params=query), ()
                    )
                    if response.status == 429 or response.status >= 500:
                        raise _TryAgain(response)
        except _TryAgain as last:
            if last.response is None:
                raise _unreachable(name) from None
            return last.response
        except Refusal as refusal:
            if refusal.code != "outcome_uncertain":
                raise
            raise Refusal("upstream_unavailable", f"{name} did not finish answering.") from None
        return response

    def close(self) -> None:
        self._client.close()

    def _once(self, name: str, request: httpx2.Request, secrets: Sequence[str]) -> Response:
        deadline = monotonic_seconds() + TIMEOUT_SECONDS
        body = bytearray()
        try:
            with closing(self._client.send(request, stream=True)) as reply:
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > MAX_BODY_BYTES or monotonic_seconds() > deadline:
                        raise httpx2.ReadError("too large or too slow")
        except NEVER_SENT:
            raise _TryAgain(None) from None
        except httpx2.HTTPError as error:
            raise Refusal(
                "outcome_uncertain",
                f"The request to {name} was sent, but no whole answer came "
                f"({type(error).__name__}). Try again later.",
            ) from None
        return Response(reply.status_code, reply.headers, _redacted(bytes(body), secrets))


def _unreachable(name: str) -> Refusal:
    return Refusal("upstream_unavailable", f"{name} cannot be reached. Check the connection.")


def _pause_after(error: BaseException) -> bool | float:
    """True leaves the pause to the backoff. A server that asks for a long one is not retried."""
    if not isinstance(error, _TryAgain):
        return isinstance(error, Refusal) and error.code == "outcome_uncertain"
    asked = error.response.headers.get("retry-after", "") if error.response else ""
    try:
        pause = (
            int(asked)
            if asked.isdigit()
            else parsedate_to_datetime(asked).timestamp() - system_clock() / SECOND
        )
    except ValueError:
        return True
    return pause <= _LONGEST_PAUSE_SECONDS and max(pause, 0) + random.uniform(0.05, 0.3)


def _redacted(body: bytes, secrets: Sequence[str]) -> bytes:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            body = body.replace(secret.encode(), b"***").replace(
                quote_plus(secret).encode(), b"***"
            )
    return body
