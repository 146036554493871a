"""Defines the routes and headers that a desk's REST API shares with its remote clients."""

import base64
from typing import Any, NotRequired

import msgspec
from typing_extensions import TypedDict

from oddsdesk.model.refusal import Code

STREAM_ROUTE = "/v1/stream"

SEE_THE_ROUTES = "/openapi.json lists the routes and their methods."
"""The ending of an unknown route's refusal, by which a client tells it from an unknown id's."""

NAMESPACE_HEADER = "oddsdesk-namespace"
"""The namespace that a client expects its key to have, as a guard against a mixed-up key."""

OFFER_HEADER = "payment-required"
PAYMENT_HEADER = "payment-signature"
SETTLEMENT_HEADER = "payment-response"
OFFER_FIELDS = ("x402Version", "resource", "accepts")


class _Envelope(TypedDict):
    ok: bool
    error: NotRequired[Code]
    message: NotRequired[str]
    missing: NotRequired[list[dict[str, Any]]]
    meta: NotRequired[dict[str, Any]]


def is_envelope(body: dict[str, Any]) -> bool:
    try:
        msgspec.convert(body, _Envelope)
    except msgspec.ValidationError:
        return False
    return ("data" if body["ok"] else "error") in body


def to_header(value: object) -> str:
    return base64.b64encode(msgspec.json.encode(value)).decode()


def from_header(text: str | None) -> dict[str, Any] | None:
    """Decode a payment header. An unreadable one gives `{}`, which is no payment and no offer."""
    try:
        return (
            None
            if text is None
            else msgspec.json.decode(base64.b64decode(text), type=dict[str, Any])
        )
    except (ValueError, RecursionError):
        return {}
