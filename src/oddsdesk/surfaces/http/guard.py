"""Checks every request's Host, Origin, key, rate and body size before it is routed."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import anyio
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.operations.caller import Caller
from oddsdesk.operations.wire import NAMESPACE_HEADER
from oddsdesk.proof.credentials import KEY_PREFIX
from oddsdesk.services.account.keys import ENDED, authenticate, unauthenticated
from oddsdesk.services.context import Context
from oddsdesk.services.logins import visitor_of
from oddsdesk.surfaces.calls import CALLER, from_the_store
from oddsdesk.surfaces.http.rates import Allowances
from oddsdesk.surfaces.http.telemetry import Telemetry, log
from oddsdesk.surfaces.open_requests import OpenRequests
from oddsdesk.surfaces.rest.responses import refusal_response
from oddsdesk.surfaces.web.cookies import COOKIE
from oddsdesk.surfaces.web.forms import MAX_UPLOAD_MIB, UPLOAD_ROUTE, UPLOAD_TOO_LARGE
from oddsdesk.surfaces.web.responses import refusal_page, wants_a_page

HEALTH_ROUTE = "/healthz"
MCP_ROUTES = ("/mcp", "/mcp/")
MAX_BODY_BYTES = 1024 * 1024

_BODY_SECONDS, _UPLOAD_SECONDS = 15, 120
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_KEY_IN_ADDRESS = re.compile(
    rf"{KEY_PREFIX}[0-9a-f]{{8}}|[?&](api[_-]?key|key|access_token|authorization)=", re.IGNORECASE
)


class _BodyLimit(NamedTuple):
    most_bytes: int
    seconds: float
    message: str


class Stopped(Refusal):
    """A refusal whose HTTP status is more exact than its code."""

    def __init__(self, status: int, code: Code, message: str, retry_after: float = 0) -> None:
        super().__init__(code, message)
        self.status = status
        self.headers = {"retry-after": str(math.ceil(retry_after))} if retry_after else {}


def not_ready(cause: Refusal) -> Stopped:
    """Log why the desk is not ready, and return a refusal that names no file or database."""
    log.warning("Not ready: %s", cause.message)
    return Stopped(503, "internal", "The desk is not ready, and its log says why. Try later.")


@dataclass
class _Exchange:
    """Remembers how far a response has got, so that it can be ended properly from outside."""

    _send: Send
    status: int = 0
    is_over: bool = False

    async def send(self, message: Message) -> None:
        kind = message["type"]
        self.status = message.get("status", 101 if kind == "websocket.accept" else self.status)
        self.is_over = kind == "websocket.close" or (
            kind.endswith(".body") and not message.get("more_body")
        )
        await self._send(message)

    async def end(self, scope: Scope, receive: Receive, refusal: Refusal) -> None:
        if not self.status:
            exact = (refusal.status, refusal.headers) if isinstance(refusal, Stopped) else ()
            respond = refusal_page if wants_a_page(scope) else refusal_response
            await respond(refusal, *exact)(scope, receive, self.send)
        elif not self.is_over and scope["type"] == "websocket":
            await self.send({"type": "websocket.close", "code": 1008, "reason": refusal.message})
        elif not self.is_over:
            await self.send({"type": "http.response.body"})


@dataclass
class Guard:
    app: ASGIApp
    context: Context
    bound_to: str
    telemetry: Telemetry
    open_requests: OpenRequests
    _allowances: Allowances = field(default_factory=Allowances)
    _settings: Settings = field(init=False)
    """The last settings that could be read."""

    def __post_init__(self) -> None:
        self._settings = self.context.settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        began, exchange, key = monotonic_seconds(), _Exchange(send), None
        try:
            with self.telemetry.open_requests.track_inprogress():
                caller = scope[CALLER] = await self._admit(HTTPConnection(scope))
                key = caller.key if isinstance(caller.key, Key) else None
                if scope["type"] == "http":
                    receive = await _with_whole_body(scope, receive, await self._limit_of(scope))
                with self.open_requests.of(key) as running:
                    await self.app(scope, receive, exchange.send)
                if running.cancelled_caught:
                    raise Refusal("unauthenticated", ENDED)
        except Refusal as refusal:
            with suppress(OSError):
                await exchange.end(scope, receive, refusal)
        finally:
            self.telemetry.note_request(
                getattr(scope.get("route"), "path", "other"),
                exchange.status,
                method=scope.get("method", "GET"),
                ms=round(1000 * (monotonic_seconds() - began), 1),
                key_id=key and key.id,
                namespace=key and key.namespace,
            )

    async def _admit(self, request: HTTPConnection) -> Caller:
        """Check a request and return its caller. A bad key passes, since some routes need none."""
        try:
            self._settings = self.context.settings
        except Refusal as refusal:
            if request.scope["path"] != HEALTH_ROUTE:
                raise not_ready(refusal) from None
        settings = self._settings
        host = _check_host_and_origin(request, settings, [self.bound_to])
        address = f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}"
        if _KEY_IN_ADDRESS.search(unquote(address)):
            raise Stopped(
                400,
                "unauthenticated",
                "A key in an address is refused, because addresses get logged. Have it revoked, "
                "and send a new one as `Authorization: Bearer KEY`.",
            )
        key = await self._key_of(request)
        who = key.id if isinstance(key, Key) else request.client.host if request.client else ""
        if wait := self._allowances.take(
            who, settings.http_requests_per_minute, monotonic_seconds()
        ):
            message = (
                f"The limit is {settings.http_requests_per_minute} requests a minute. Slow down."
            )
            raise Stopped(429, "rate_limited", message, wait)
        if isinstance(key, Stopped) and request.scope["path"] not in (HEALTH_ROUTE, *MCP_ROUTES):
            raise key  # MCP says it in a tool's result, which the agent reads.
        scheme = "https" if request.scope["scheme"] in ("https", "wss") else "http"
        return Caller(key, None, settings.public_url or f"{scheme}://{host}")

    async def _limit_of(self, scope: Scope) -> _BodyLimit:
        """Return a body's limits. Only a browser that is logged in may send a file of bets."""
        message = f"A body may have {MAX_BODY_BYTES // 1024} KiB at most."
        if (scope["method"], scope["path"]) == ("POST", UPLOAD_ROUTE):
            token = HTTPConnection(scope).cookies.get(COOKIE, "")
            if await from_the_store(visitor_of, self.context, token):
                with_its_form = MAX_UPLOAD_MIB * 2**20 + 2**16
                return _BodyLimit(with_its_form, _UPLOAD_SECONDS, UPLOAD_TOO_LARGE)
            message = "Your login had ended, so nothing was added. Log in, and upload it again."
        return _BodyLimit(MAX_BODY_BYTES, _BODY_SECONDS, message)

    async def _key_of(self, request: HTTPConnection) -> Key | Refusal | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if not scheme:
            return None
        if scheme.lower() != "bearer":
            return unauthenticated(self.context, "Only the Bearer scheme is taken.")
        secret, namespace = secret.strip(), request.headers.get(NAMESPACE_HEADER)
        try:
            if self._settings.database_url:
                return await from_the_store(authenticate, self.context, secret, namespace)
            # This read of SQLite waits for nobody, and is quicker than waking a thread.
            return authenticate(self.context, secret, namespace)
        except Refusal as refusal:
            is_the_callers = refusal.code in ("unauthenticated", "forbidden")
            return refusal if is_the_callers else not_ready(refusal)


def _check_host_and_origin(
    request: HTTPConnection, settings: Settings, also: Collection[str]
) -> str:
    """Check both Host and Origin, and return the host.

    Either check alone would let a web page reach a desk on its visitor's own machine.
    """
    host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
    public = urlsplit((settings.public_url or "").lower())
    named = {_name_in(name) or name for name in (*settings.http_hosts, *also)}
    if _name_in(host) not in {*_LOOPBACK, *named, public.hostname} - {None}:
        raise Stopped(
            421,
            "forbidden",
            "This host name is not served. The operator sets public_url or http_hosts.",
        )
    own = (f"http://{host}", f"https://{host}", f"{public.scheme}://{public.netloc}")
    if origin is not None and origin.lower() not in own:
        raise Stopped(403, "forbidden", "Requests from another site's pages are refused.")
    return host


def _name_in(host: str) -> str | None:
    found = re.fullmatch(r"(?:\[([0-9a-f:]+)\]|([a-z0-9._-]+))(?::\d{1,5})?", host)
    return (found[1] or found[2]) if found else None


async def _with_whole_body(scope: Scope, receive: Receive, limit: _BodyLimit) -> Receive:
    too_large = Stopped(413, "invalid_argument", limit.message)
    if int(HTTPConnection(scope).headers.get("content-length", 0)) > limit.most_bytes:
        raise too_large
    body = bytearray()
    message: Message = {"more_body": True}
    with anyio.move_on_after(limit.seconds):
        while message.get("more_body"):
            message = await receive()
            body += message.get("body", b"")
            if len(body) > limit.most_bytes:
                raise too_large
    if message.get("more_body") or message.get("type") != "http.request":
        raise Stopped(408, "invalid_argument", "The body did not all arrive in time.")
    waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
