"""Removes the fields that identify a person, before anything is stored."""

from decimal import Decimal

import msgspec

from oddsdesk.model.trading import ResponseKind

# A trade keeps only these, so that a personal field added later is not stored either. Its
# transaction hash is not among them: it leads straight to the wallet.
_OF_A_TRADE = frozenset(
    {"condition_id", "token_id", "side", "size", "price", "timestamp", "outcome", "outcome_index"}
    | {"title", "slug", "event_slug"}
)
_PERSONAL = ("creator", "submitted_by", "createdBy", "updatedBy", "eventCreators", "profiles")
_MARKS = tuple(f'"{name}"'.encode() for name in _PERSONAL)

_decode = msgspec.json.Decoder(float_hook=Decimal).decode
_encode = msgspec.json.Encoder(decimal_format="number").encode


def without_personal_fields(kind: ResponseKind, raw: bytes) -> bytes:
    if kind != "trades" and not any(mark in raw for mark in _MARKS):
        return raw
    return _encode(_cleaned(_decode(raw), kind == "trades"))


def _cleaned(value: object, of_trades: bool, *, is_row: bool = False) -> object:
    if isinstance(value, list):
        return [_cleaned(item, of_trades, is_row=True) for item in value]
    if not isinstance(value, dict):
        return value
    is_trade = of_trades and (is_row or "side" in value)
    kept = (k for k in value if (k in _OF_A_TRADE if is_trade else k not in _PERSONAL))
    return {name: _cleaned(value[name], of_trades) for name in kept}
