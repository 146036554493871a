"""Encodes JSON canonically (RFC 8785), so that any language can recompute a hash."""

import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec
import rfc8785

_EXACT_INTEGERS = range(1 - 2**53, 2**53)
_sorted_json = msgspec.json.Encoder(order="sorted").encode


def canonical(value: Mapping[str, Any]) -> bytes:
    """Encode an object by RFC 8785, with a much faster encoder where the result is the same."""
    return (_sorted_json if _is_plain(value) else rfc8785.dumps)(dict(value))


def digest(value: Mapping[str, Any]) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def read_object(text: str | bytes) -> dict[str, Any]:
    """Parse one JSON object that has a canonical form, or raise ValueError."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_shortest)
        if isinstance(value, dict):
            canonical(value)
            return value
    except (ArithmeticError, RecursionError):
        pass
    raise ValueError("not a JSON object")


def bare_hash(typed: str) -> str:
    """Return a pasted hash in lower case, without its `sha256:` prefix."""
    return typed.strip().lower().removeprefix("sha256:")


def read_head(stored: str | None) -> dict[str, Any]:
    """Parse a signed head. An absent or damaged one gives `{}`, which fails every check."""
    try:
        return read_object(stored or "")
    except ValueError:
        return {}


def _is_plain(value: Mapping[str, Any]) -> bool:
    """Whether the object is flat and has no floats, huge integers or non-ASCII names.

    Those are where encoders differ.
    """
    return all(type(name) is str and name.isascii() for name in value) and all(
        each is None or type(each) in (str, bool) or (type(each) is int and each in _EXACT_INTEGERS)
        for each in value.values()
    )


def _shortest(text: str) -> float:
    """Parse a float, rejecting digits that a double drops, since they could change unseen."""
    if Decimal(text) != Decimal(repr(value := float(text))):
        raise ValueError("a number has digits that no signature covers")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Reject a repeated name, which could show a reader one value while another is hashed."""
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a name is repeated")
    return value
