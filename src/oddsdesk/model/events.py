"""Defines sports events and the listings that feeds give of them."""

from typing import Literal, NamedTuple

from msgspec import Struct

from oddsdesk.model.time import Instant
from oddsdesk.model.venues import VENUES

EventStatus = Literal["upcoming", "live", "finished", "vanished"]


class Listing(Struct, gc=False):
    """An event as one capture lists it. Start times move, so every listing is kept."""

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


class EventLink(NamedTuple):
    """Another feed's event on the same game."""

    event_id: str
    feed: str
    away: str
    starts_at: Instant
    is_swapped: bool
    """Whether home and away are swapped between the two events."""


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
    first_starts_at: Instant
    first_listed_at: Instant
    last_listed_at: Instant
    completed: bool
    home_score: int | None
    away_score: int | None
    status: EventStatus
    links: tuple[EventLink, ...] = ()

    @property
    def ids(self) -> list[str]:
        return [self.event_id, *(link.event_id for link in self.links)]

    @property
    def begins_by(self) -> Instant:
        """Return the start time, using a linked feed's time of day if this one has only a date."""
        others = [link.starts_at for link in self.links] if self.start_is_date_only else []
        return min([self.starts_at, *others])

    @property
    def book_links(self) -> tuple[EventLink, ...]:
        return tuple(link for link in self.links if link.feed not in VENUES)

    @property
    def venue_events(self) -> dict[str, bool]:
        """Map each venue event on this game to whether its home and away are swapped."""
        own = {self.event_id: False} if self.feed in VENUES else {}
        return own | {link.event_id: link.is_swapped for link in self.links if link.feed in VENUES}


def game_name(home: str, away: str) -> str:
    return f"{home} vs {away}"
