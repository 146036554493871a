"""Decides whether two ids of one odds feed, with the same two sides, can only be one game."""

from collections.abc import Callable, Collection
from functools import cache, lru_cache

import msgspec

from oddsdesk.model.events import Event
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.time import MINUTE

Quoted = Collection[tuple[str, Evidence]]
"""Each source that priced an event, with each capture in which it did."""

_SAME_TYPED_MINUTES = 15  # Users' tables give one start in slightly different ways.


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Sets how soon two sides may meet again. `data/rematches.toml` explains the fields."""

    minutes: int
    may_repeat: bool = False
    words: tuple[str, ...] = ()


def greatest_distance(event: Event) -> int:
    """Return how far from this event's start another id of the same game may start."""
    return _schedule_of(event.sport, event.feed).minutes * MINUTE


def are_one_game(one: Event, other: Event, quoted: Callable[[Event], Quoted]) -> bool:
    """Whether no second game is possible. The caller checks that the sides are the same two."""
    distance = abs(one.starts_at - other.starts_at)
    if one.feed != other.feed or distance > min(map(greatest_distance, (one, other))):
        return False
    if distance > _SAME_TYPED_MINUTES * MINUTE and (
        one.start_is_date_only or other.start_is_date_only
    ):
        return False  # The end of a date says little of when its game began.
    if not any(_schedule_of(each.sport, each.feed).may_repeat for each in (one, other)):
        return True
    if one.feed == OWN_CSV:
        # Only a table that has a book's prices for both starts at once shows two games.
        return distance == 0 or {*quoted(one)}.isdisjoint(quoted(other))
    if fold(one.home or "") == fold(other.away or ""):
        return False
    # A book that prices the second game of a doubleheader prices the first as well.
    ours, theirs = ({source for source, _ in quoted(each)} for each in (one, other))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def is_replaced(old: Event, new: Event) -> bool:
    """Whether the feed dropped one id before its start, and only then listed the other."""
    has_ended_early = old.last_listed_at < min(old.starts_at, new.first_listed_at)
    return has_ended_early and old.feed != OWN_CSV


@lru_cache(maxsize=1024)
def _schedule_of(sport: str, feed: str) -> Schedule:
    unlisted = Schedule(minutes=_SAME_TYPED_MINUTES if feed == OWN_CSV else 0, may_repeat=True)
    fitting = (each for each in _schedules() if any(f"_{w}_" in f"_{sport}_" for w in each.words))
    return next(fitting, unlisted)


@cache
def _schedules() -> list[Schedule]:
    table = shipped_table("oddsdesk.matching", "data/rematches.toml")
    return msgspec.convert(table["schedules"], list[Schedule])
