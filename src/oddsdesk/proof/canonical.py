"""One spelling for each JSON value (RFC 8785), so that any language can recompute a hash."""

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
    """Every count hashes a whole chain, whose entries a far quicker encoder spells the same."""
    return (_sorted_json if _is_plain(value) else rfc8785.dumps)(dict(value))


def digest(value: Mapping[str, Any]) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def read_object(text: str | bytes) -> dict[str, Any]:
    """Raises ValueError for anything but one JSON object that has a canonical form."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_shortest)
        if isinstance(value, dict):
            canonical(value)
            return value
    except (ArithmeticError, RecursionError):
        pass
    raise ValueError("not a JSON object")


def bare_hash(typed: str) -> str:
    """From a hash as an answer shows it or a person pastes it."""
    return typed.strip().lower().removeprefix("sha256:")


def read_head(stored: str | None) -> dict[str, Any]:
    """A signed head that is absent or damaged is empty, and so fails every check."""
    try:
        return read_object(stored or "")
    except ValueError:
        return {}


def _is_plain(value: Mapping[str, Any]) -> bool:
    """Encoders differ in fractions, in long integers and in the order of names beyond ASCII."""
    return all(type(name) is str and name.isascii() for name in value) and all(
        each is None or type(each) in (str, bool) or (type(each) is int and each in _EXACT_INTEGERS)
        for each in value.values()
    )


def _shortest(text: str) -> float:
    """Neighbouring decimals can read as one double, and a changed last digit would go unseen."""
    if Decimal(text) != Decimal(repr(value := float(text))):
        raise ValueError("a number has digits that no signature covers")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated name could show one value to a reader while another is hashed."""
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a name is repeated")
    return value
