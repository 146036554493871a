"""Trims a page of listings to the fields that are read, and refuses one that has lost a field.

Most of a listing's fields are optional, so a renamed one would read as "none" in every row.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct

from oddsdesk.model.responses import Changed
from oddsdesk.venues.requests import Fields, decode

MANY = 20
"""If this many rows all lack a field that most rows have, that is no coincidence."""

_CURSOR_WORDS = ("cursor", "next", "token", "after", "continu")
_EMPTY = (b"null", b'""', b"false", b"0", b"[]", b"{}")


class Expected(NamedTuple):
    """A field that at least one of a page's rows must have."""

    name: str
    among: Callable[[Fields], bool] = lambda row: True
    """Chooses the rows that should have it."""
    fewest: int = 1
    """The number of such rows from which its absence means a change."""


@dataclass(frozen=True)
class RowShape:
    noun: str
    wire: type[Struct]
    """Declares the fields to keep."""
    expected: Sequence[Expected] = ()
    nested: Mapping[str, "RowShape"] = field(default_factory=dict)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.wire.__struct_encode_fields__)


@dataclass(frozen=True)
class PageShape:
    """Calling it with a page's body returns the trimmed body, or raises `Changed`."""

    lists: Mapping[str, RowShape]
    cursor: str | None = None
    """The field that holds the next page's cursor."""
    states_cursor: bool = False
    """Whether the last page has that field too."""

    def __call__(self, body: bytes) -> bytes:
        top, seen = decode(body, Fields), dict[str, tuple[RowShape, list[Fields]]]()
        self._check_cursor(top)
        kept = top | {n: _trimmed(top[n], self.lists[n], seen) for n in top if n in self.lists}
        for shape, rows in seen.values():
            _check_fields(shape, rows)
        return msgspec.json.encode(kept)

    def _check_cursor(self, top: Fields) -> None:
        if self.cursor is None or is_filled(top, self.cursor):
            return
        if self.states_cursor and self.cursor not in top:
            raise Changed(f"it has no `{self.cursor}`")
        for name in top:
            if is_filled(top, name) and any(word in name.lower() for word in _CURSOR_WORDS):
                raise Changed(f"it has `{name}` in place of `{self.cursor}`")


def is_filled(row: Fields, name: str) -> bool:
    return name in row and bytes(row[name]) not in _EMPTY


def states(row: Fields, name: str, value: object) -> bool:
    return name in row and bytes(row[name]) == msgspec.json.encode(value)


def _trimmed(
    listed: Raw, shape: RowShape, seen: dict[str, tuple[RowShape, list[Fields]]]
) -> object:
    """Trim a list's rows and add them to `seen`. What is malformed is left for the parser."""
    try:
        rows = decode(listed, list[Raw])
    except msgspec.DecodeError:
        return listed
    kept: list[object] = []
    for raw in rows:
        try:
            row = {
                name: value for name, value in decode(raw, Fields).items() if name in shape.names
            }
        except msgspec.DecodeError:
            kept.append(raw)
            continue
        if shape.expected:
            seen.setdefault(shape.noun, (shape, []))[1].append(row)
        inner = {n: _trimmed(row[n], its, seen) for n, its in shape.nested.items() if n in row}
        kept.append(row | inner if inner else row)
    return kept


def _check_fields(shape: RowShape, rows: Sequence[Fields]) -> None:
    for name, among, fewest in shape.expected:
        if any(name in row for row in rows):
            continue
        if (count := sum(map(among, rows))) >= fewest:
            raise Changed(
                f"`{name}` is missing from all {count} {shape.noun}(s) that should have it"
            )
