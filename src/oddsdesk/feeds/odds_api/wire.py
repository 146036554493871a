"""The payloads, with only the fields that are used. A removed field fails to decode."""

from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Raw, Struct

from oddsdesk.feeds.formats.limits import MAX_NAME_LENGTH, WITHOUT_NUL

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Key = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH, pattern=WITHOUT_NUL)]
Stamp = str | float
"""RFC 3339, or Unix time where the request said `dateFormat=unix`."""


class Outcome(Struct, frozen=True, gc=False):
    name: Name
    price: float | str | None
    """Any junk decodes here, so that it costs one quote and not the book's others."""
    point: float | None = None
    description: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)] | None = None


class Market(Struct, gc=False):
    key: Key
    outcomes: tuple[Outcome, ...]
    last_update: Stamp | None = None


class Book(Struct, gc=False):
    key: Key
    markets: list[Market]
    last_update: Stamp | None = None
    """Deprecated, but the only stamp in responses from before 2022."""


class Score(Struct):
    name: str
    score: str | float | None


B = TypeVar("B", Book, Raw)


class Event(Struct, Generic[B]):
    """The shape of `/events`, with `bookmakers` in `/odds` and `completed` in `/scores`."""

    id: Key
    sport_key: Key
    commence_time: Stamp
    home_team: Name | None
    away_team: Name | None
    sport_title: Name | None = None
    bookmakers: list[B] | None = None
    completed: bool | None = None
    scores: list[Score] | None = None
    last_update: Stamp | None = None


class Sport(Struct):
    key: Key
    title: Name
    has_outrights: bool


class Outer(Struct):
    """Any object at the top: a historical envelope, an error, or else a single event."""

    timestamp: object = None
    data: Raw = Raw()
    message: object = None
    error_code: object = None
