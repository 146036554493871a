"""Events, and what feeds have said about them."""

from typing import Literal, NamedTuple

from msgspec import Struct

from oddsdesk.model.time import Instant

Status = Literal["upcoming", "live", "finished", "vanished"]


class Listing(Struct, gc=False):
    """One capture's account of an event. Start times move, so every account is kept."""

    event_id: str
    feed_key: str
    known_at: Instant
    sport: str
    name: str
    home: str | None
    away: str | None
    starts_at: Instant
    start_is_date_only: bool = False
    completed: bool = False
    home_score: int | None = None
    away_score: int | None = None


class Event(NamedTuple):
    event_id: str
    feed: str
    feed_key: str
    sport: str
    name: str
    home: str | None
    away: str | None
    starts_at: Instant
    start_is_date_only: bool
    first_listed_at: Instant
    last_listed_at: Instant
    completed: bool
    home_score: int | None
    away_score: int | None
    status: Status


def game_name(home: str, away: str) -> str:
    return f"{home} vs {away}"
