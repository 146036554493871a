"""Declares the response fields that are used. A response that lacks one fails to decode."""

from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Raw, Struct

from oddsdesk.feeds.formats.limits import MAX_NAME_LENGTH, WITHOUT_NUL

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Key = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH, pattern=WITHOUT_NUL)]
Stamp = str | float
"""A time in RFC 3339, or Unix time where the request said `dateFormat=unix`."""


class Outcome(Struct, frozen=True, gc=False):
    name: Name
    price: float | str | None
    """The price, loosely typed so that a bad one loses its quote and not the whole book."""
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
    """The book's update time. It is deprecated, but the only one in responses before 2022."""


class Score(Struct):
    name: str
    score: str | float | None


B = TypeVar("B", Book, Raw)


class Event(Struct, Generic[B]):
    """An event from `/events`, with `bookmakers` in `/odds` and `completed` in `/scores`."""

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
    """A top-level object, which is a historical envelope, an error or a single event."""

    timestamp: object = None
    data: Raw = Raw()
    message: object = None
    error_code: object = None
