"""Calls another desk's REST API, within bounds that keep an agent from running up a bill."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import msgspec

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.operations import wire
from oddsdesk.operations.audiences import narrowed
from oddsdesk.operations.caller import NOBODY, Caller
from oddsdesk.operations.envelope import MAX_ANSWER_BYTES, Envelope, refusal_envelope
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.resources import RESOURCES, Resource
from oddsdesk.operations.visibility import check_toolsets, find_operation, visible
from oddsdesk.services.answers import Arguments
from oddsdesk.services.context import Context

if TYPE_CHECKING:
    from oddsdesk.net.http import Response

MAX_ROWS = 10
TIMEOUT_SECONDS = 10.0

_WAITING_SHARE = 0.8
"""The share of the timeout that a wait may use. The rest is for the network."""
_MAX_QUERY_BYTES = 60_000
_UNPAGED = ("equity_curve", "gaps", "columns", "thresholds", "groups", "assumptions", "caveats")
"""Lists that are exempt from the row limit, being one series or about the whole answer."""
_FIRST_PAGES = {"fills"}
"""Lists that are checked against the row limit although their tool takes no `limit`."""

_NAME = "The remote desk"
_MAY_BE_SPENT = "A credit may have been spent; get_usage shows it. The call was not repeated."


@dataclass
class Remote:
    settings: Settings
    toolsets: Sequence[str] = ()
    read_only: bool = False
    timeout_seconds: float = TIMEOUT_SECONDS
    audience: str | None = None
    _calls: int = 0
    _cancelled: list[str] = field(default_factory=list)
    _in_flight: threading.Lock = field(default_factory=threading.Lock)

    def listed(self) -> dict[str, Operation]:
        toolsets = self.toolsets or self.settings.toolsets
        offered = visible("remote", toolsets, self.read_only or self.settings.read_only)
        offered = narrowed(offered, self.audience)
        return {name: _as_offered(each, self._longest_wait) for name, each in offered.items()}

    @property
    def _longest_wait(self) -> float:
        return self.timeout_seconds * _WAITING_SHARE

    def per_call_usd(self, operation: Operation) -> Decimal | None:
        """Return None, since only the other desk knows its prices. `get_pricing` asks it."""
        return None

    def admit(self, caller: Caller) -> None:
        """Admit every caller, since whoever started this process may use its key."""

    def suggest(self, argument: str, typed: str, caller: Caller) -> list[str]:
        """Suggest nothing, because each keystroke would take a call from the budget."""
        return []

    def call(self, name: str, arguments: Mapping[str, object], caller: Caller = NOBODY) -> Envelope:
        with self._in_flight:
            try:
                operation = find_operation(self.listed(), name)
                given = _checked(operation, arguments, self._longest_wait)
                envelope = self._forward(operation, given, caller)
            except Refusal as refusal:
                envelope = refusal_envelope(refusal)
            left = self.settings.remote_max_calls - self._calls
            envelope["meta"] = {**envelope.get("meta", {}), "remote_calls_left": left}
            while self._cancelled:
                why = f"it was cancelled after it was sent. {_MAY_BE_SPENT}"
                lost = Missing(what=self._cancelled.pop(), why=why, reason="outcome_uncertain")
                envelope.setdefault("missing", []).append(lost)
        return envelope

    def note_cancelled(self, name: str, dropped: Envelope) -> None:
        """Remember a cancelled call for the next answer to report, as MCP allows it no reply."""
        if dropped.get("error") not in ("invalid_argument", "budget_exhausted", "not_configured"):
            self._cancelled.append(name)

    def _forward(self, operation: Operation, given: dict[str, Any], caller: Caller) -> Envelope:
        from oddsdesk.net import http

        url, headers = f"{self.settings.remote_url}{operation.route}", self.headers(caller)
        self.settings.require_reachable(_NAME, url)
        if self._calls >= self.settings.remote_max_calls:
            raise Refusal(
                "budget_exhausted",
                f"This process has made its {self._calls} calls, and nothing was sent. A person "
                "can restart it, or raise ODDSDESK_REMOTE_MAX_CALLS as far as 100.",
            )
        self._calls += 1
        parts: dict[str, Any] = {
            "headers": headers,
            "json" if operation.writes else "params": given,
        }
        limits = http.RequestLimits(
            seconds=self.timeout_seconds,
            connect_seconds=self.timeout_seconds / 2,
            max_bytes=MAX_ANSWER_BYTES,
            decompress=False,
        )
        try:
            with closing(http.Http()) as client:
                response = client.request(_NAME, operation.method, url, limits=limits, **parts)
        except http.NotSent as error:
            message = f"{_NAME} cannot be reached ({error.cause}). Nothing was sent."
            raise Refusal("upstream_unavailable", message) from None
        except http.TooLarge:
            raise _oversized(f"over {MAX_ANSWER_BYTES // 1024} KiB") from None
        except (http.Unanswered, KeyboardInterrupt) as error:
            cause = error.cause if isinstance(error, http.Unanswered) else type(error).__name__
            raise Refusal(
                "outcome_uncertain",
                f"The request was sent, but no whole answer came ({cause}). {_MAY_BE_SPENT}",
            ) from None
        envelope = _envelope_of(response, headers["authorization"].removeprefix("Bearer "))
        if any(len(rows) > MAX_ROWS for rows in _lists_of_rows(operation, envelope.get("data"))):
            raise _oversized(f"an unpaged list of over {MAX_ROWS} rows")
        return envelope

    def headers(self, caller: Caller = NOBODY) -> dict[str, str]:
        settings = self.settings
        if settings.remote_key is None:
            raise Refusal(
                "not_configured",
                "Remote mode needs a key from that desk's operator. Store it with `oddsdesk config "
                "set remote_key` in a terminal.",
            )
        headers = {"authorization": f"Bearer {settings.remote_key.get_secret_value()}"}
        if settings.remote_namespace:
            headers[wire.NAMESPACE_HEADER] = settings.remote_namespace
        if caller.payment is not None:
            headers[wire.PAYMENT_HEADER] = wire.to_header(caller.payment)
        return headers


def remote_of(
    context: Context,
    toolsets: Sequence[str] = (),
    read_only: bool = False,
    audience: str | None = None,
) -> Remote | None:
    """Return the remote desk, or None if none is set. A local call reports broken settings."""
    try:
        settings = context.settings
        check_toolsets(settings.toolsets)
    except Refusal:
        return None
    return Remote(settings, toolsets, read_only, audience=audience) if settings.remote_url else None


@cache
def _as_offered(operation: Operation, longest_wait: float) -> Operation:
    """Add the longest wait to a description. A schema maximum would make hosts refuse more."""
    if not operation.waits:
        return operation
    note = f" Here a wait ends after {longest_wait:g} seconds, however long is asked."
    return replace(operation, description=operation.description + note)


def _checked(
    operation: Operation, given: Mapping[str, object], longest_wait: float
) -> dict[str, Any]:
    """Validate and return the arguments to send. A long wait is shortened, which loses nothing."""
    if any(_implies_limit(each, operation, given) for each in RESOURCES):
        given = {**given, "limit": MAX_ROWS}
    arguments: Arguments = operation.arguments.of(given)
    if getattr(arguments, "limit", 0) is None:  # The tool would fill a page by its size.
        return _checked(operation, {**given, "limit": MAX_ROWS}, longest_wait)
    if (counter := row_counter(operation)) and getattr(arguments, counter) > MAX_ROWS:
        more = "Use the cursor for more." if counter == "limit" else "A cost uses the whole book."
        raise Refusal("invalid_argument", f"In remote mode {counter} is at most {MAX_ROWS}. {more}")
    sent = {name: value for name, value in given.items() if name in arguments.model_fields_set}
    if operation.waits:
        sent["wait_seconds"] = min(arguments.model_dump()["wait_seconds"], longest_wait)
    if operation.writes:
        return sent
    # A query has no objects, so one goes as the text that it was read into.
    sent |= {name: getattr(arguments, name) for name in sent if isinstance(sent[name], dict)}
    if len(urlencode(sent, doseq=True)) > _MAX_QUERY_BYTES:
        raise Refusal(
            "invalid_argument",
            "These arguments are too long for an address. Name a receipt by its id, or check its "
            "file with `oddsdesk verify`.",
        )
    return sent


def _implies_limit(resource: Resource, operation: Operation, given: Mapping[str, object]) -> bool:
    """Whether the limit comes from a resource's address, so that its reader cannot lower it."""
    limit = dict(resource.given).get("limit")
    return resource.tool == operation.name and limit is not None and limit == given.get("limit")


def row_counter(operation: Operation) -> str | None:
    if operation.lists_rows:
        return "limit"
    return "depth" if "depth" in operation.arguments.model_fields else None


def _lists_of_rows(operation: Operation, data: object) -> list[list[Any]]:
    """Return the lists that count as rows. An unpaged object, such as a market, is one row."""
    parts = [data]
    if isinstance(data, dict):
        names = data.keys() - _UNPAGED if row_counter(operation) else _FIRST_PAGES
        parts = [data.get(name) for name in names]
    return [part for part in parts if isinstance(part, list)]


def _oversized(how: str) -> Refusal:
    return Refusal(
        "output_too_large",
        f"{_NAME}'s answer is {how}, and was dropped. Narrow the request. {_MAY_BE_SPENT}",
    )


def _envelope_of(response: "Response", key: str) -> Envelope:
    text = response.body.replace(key.encode(), b"***")
    body: dict[str, Any] = {}
    with suppress(msgspec.DecodeError, RecursionError):
        body = msgspec.json.decode(text, type=dict[str, Any])
    if str(body.get("message")).endswith(wire.SEE_THE_ROUTES):
        raise Refusal(
            "not_configured",
            f"{_NAME} has no such route. ODDSDESK_REMOTE_URL is its address without /mcp or /v1. "
            "If that is right, the desk is older than this client.",
        )
    if wire.is_envelope(body) and body["ok"] is (response.status == 200):
        return body
    said = next((body[name] for name in ("message", "detail", "error") if body.get(name)), None)
    reason = str(said or text.decode(errors="replace") or "it gave no reason")[:300]
    if response.status == 402:
        offer = wire.from_header(response.headers.get(wire.OFFER_HEADER)) or body
        if "accepts" not in offer:
            raise Refusal("credits_exhausted", f"{_NAME} answered 402: {reason}")
        fields = {name: offer[name] for name in wire.OFFER_FIELDS if name in offer}
        raise Refusal(
            "payment_required", f"{_NAME} asks for payment.", fields={"status": 402} | fields
        )
    if 300 <= response.status < 400:
        raise Refusal(
            "not_configured",
            f"{_NAME} redirects, which is not followed. Check ODDSDESK_REMOTE_URL.",
        )
    raise Refusal(
        "outcome_uncertain",
        f"{_NAME} answered {response.status}, and not as a desk does. {_MAY_BE_SPENT}",
    )
