"""Turns an envelope into an HTTP response."""

from collections.abc import Mapping

import msgspec
from starlette.responses import Response

from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.operations import wire
from oddsdesk.operations.envelope import Envelope, refusal_envelope

_CODES: dict[int, tuple[Code, ...]] = {
    400: ("invalid_argument",),
    401: ("unauthenticated",),
    402: ("credits_exhausted", "payment_required"),
    403: ("forbidden", "invalid_token", "not_approved", "approval_denied"),
    404: ("not_found",),
    409: ("not_configured", "approval_pending", "token_used", "expired", "budget_exhausted"),
    422: (
        "ambiguous_line",
        "insufficient_reference",
        "stale_reference",
        "outside_envelope",
        "output_too_large",
    ),
    429: ("rate_limited",),
    500: ("internal",),
    502: ("upstream_unavailable", "upstream_changed", "outcome_uncertain"),
}
STATUSES = {code: status for status, codes in _CODES.items() for code in codes}


def json_response(
    body: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    own = {"cache-control": "no-store", "x-content-type-options": "nosniff", **(headers or {})}
    return Response(msgspec.json.encode(body), status, own, "application/json")


def envelope_response(envelope: Envelope) -> Response:
    status, headers = 200 if envelope["ok"] else STATUSES[envelope["error"]], {}
    if status == 401:
        headers["www-authenticate"] = 'Bearer realm="oddsdesk"'
    if "accepts" in envelope:
        offer = {name: envelope[name] for name in wire.OFFER_FIELDS}
        headers[wire.OFFER_HEADER] = wire.to_header(offer | {"error": envelope["message"]})
    if settlement := envelope.get("meta", {}).get("payment"):
        headers[wire.SETTLEMENT_HEADER] = wire.to_header(settlement)
    return json_response(envelope, status, headers)


def refusal_response(
    refusal: Refusal, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    response = envelope_response(refusal_envelope(refusal))
    response.status_code = status or response.status_code
    response.headers.update(headers or {})
    return response
