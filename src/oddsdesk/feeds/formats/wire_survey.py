"""Compares JSON with the wire types that a parser declares, and notes names and types only."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from msgspec import Raw, Struct

T = TypeVar("T")

UNNAMED = "*"
_FIELD_NAME = re.compile(r"[a-z_](?:[A-Za-z_]|\d{1,3}(?![\da-f]\d)){0,39}")
_JSON_TYPES = {"{": "object", "[": "array", '"': "string", "t": "boolean", "f": "boolean"}


@dataclass
class WireSurvey:
    """Holds what some responses showed. A field is named as `Market.bestBid`."""

    declared: set[str] = field(default_factory=set)
    types: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The JSON types of every field that came, whether it is declared or not."""
    faults: dict[str, str] = field(default_factory=dict)
    """The broken assumption about each field that is missing or has another type."""

    def note_envelope(self, body: bytes) -> None:
        """Note the fields of a response or a frame, or of its first object if it is a list."""
        if json_type(body) == "array":
            with suppress(msgspec.DecodeError, RecursionError):
                body = bytes(next(iter(msgspec.json.decode(body, type=list[Raw])), b""))
        for name, value in _fields(body).items():
            self.types[f"response.{_safe(name)}"].add(json_type(value))

    def compare(self, raw: bytes | Raw, shape: Any) -> bool:
        """Note every object that a declared type describes. Return whether one has a fault."""
        struct, kind = _struct_in(shape), json_type(raw)
        if struct is None or kind not in ("array", "object"):
            return False
        if kind == "array":
            rows = msgspec.json.decode(raw, type=list[Raw])
            return sum(self.compare(row, struct) for row in rows) > 0
        owner, came, is_faulty = struct.__name__, _fields(raw), False
        declared = _declared(struct)
        # An object with no declared field may be a map, whose keys are ids or people's names.
        is_known = not declared.keys().isdisjoint(came)
        for name, value in came.items():
            shown = name if name in declared else _safe(name) if is_known else UNNAMED
            self.types[f"{owner}.{shown}"].add(json_type(value))
        for name, its in declared.items():
            self.declared.add(path := f"{owner}.{name}")
            if name not in came:
                fault = f"{path} is always present." if its.required else None
            elif self.compare(came[name], its.type):
                fault, is_faulty = None, True
            else:
                fault = _type_fault(path, came[name], its.type)
            if fault:
                self.faults[path], is_faulty = fault, True
        return is_faulty


_watched: ContextVar[WireSurvey | None] = ContextVar("watched", default=None)


def decode(raw: bytes | Raw, shape: type[T]) -> T:
    """Decode JSON as a wire type. Inside `watching`, the two are also compared field by field."""
    if survey := _watched.get():
        survey.compare(raw, shape)
    return msgspec.json.decode(raw, type=shape)


@contextmanager
def watching(survey: WireSurvey) -> Iterator[None]:
    token = _watched.set(survey)
    try:
        yield
    finally:
        _watched.reset(token)


def json_type(raw: bytes | Raw) -> str:
    first = bytes(raw).lstrip()[:1].decode("latin-1")
    return "null" if first == "n" else _JSON_TYPES.get(first, "number")


@cache
def _declared(struct: Any) -> dict[str, msgspec.structs.FieldInfo]:
    return {each.encode_name: each for each in msgspec.structs.fields(struct)}


def _fields(raw: bytes | Raw) -> dict[str, Raw]:
    try:
        return msgspec.json.decode(raw, type=dict[str, Raw])
    except (msgspec.DecodeError, RecursionError):
        return {}


def _safe(name: str) -> str:
    """Return a key that is written like a field's name. Any other may be an id."""
    return name if _FIELD_NAME.fullmatch(name) else UNNAMED


def _struct_in(shape: Any) -> Any:
    """Return the struct that a type is, or is a list of or a union with."""
    origin = get_origin(shape) or shape
    if isinstance(origin, type) and issubclass(origin, Struct):
        return shape
    return None if origin is dict else next(filter(None, map(_struct_in, get_args(shape))), None)


def _type_fault(path: str, raw: Raw, shape: Any) -> str | None:
    try:
        msgspec.json.decode(raw, type=shape)
    except msgspec.DecodeError as error:
        # Only this part of the message is sure to hold no value.
        wanted = re.match(r"Expected (`[\w |]+`), got", str(error))
        form = wanted[1] if wanted else "in a known form"
        return f"{path} is {form}, but this {json_type(raw)} is not."
    return None
