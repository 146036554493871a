"""Removing what identifies a person, before anything is stored."""

from decimal import Decimal

import msgspec

from oddsdesk.model.trading import Kind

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


def without_personal_fields(kind: Kind, raw: bytes) -> bytes:
    if kind != "trades" and not any(mark in raw for mark in _MARKS):
        return raw
    return _encode(_cleaned(_decode(raw), kind == "trades"))


def _cleaned(value: object, of_trades: bool) -> object:
    if isinstance(value, list):
        rows = (_only_a_trade(item) for item in value) if of_trades else value
        return [_cleaned(item, of_trades) for item in rows]
    if isinstance(value, dict):
        return {k: _cleaned(item, of_trades) for k, item in value.items() if k not in _PERSONAL}
    return value


def _only_a_trade(row: object) -> object:
    return {k: v for k, v in row.items() if k in _OF_A_TRADE} if isinstance(row, dict) else None
