"""Reads the quotes of a game across all the ids under which odds feeds list it."""

import heapq
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from oddsdesk.model.events import Event, EventLink
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import StoredSnapshot
from oddsdesk.model.scopes import under_id
from oddsdesk.model.time import Instant
from oddsdesk.store.odds.snapshots import OddsSnapshots

GameMarketAt = tuple[Event, str, Instant]
"""A game, a market type and a moment."""


@dataclass(slots=True)
class LinkedSnapshots:
    """Reads a game's snapshots from every feed, restated for the event that is given."""

    own: OddsSnapshots

    def latest(self, event: Event, market_type: str, until: Instant) -> list[StoredSnapshot]:
        return self.latest_of([(event, market_type, until)])[0]

    def latest_of(self, markets: Sequence[GameMarketAt]) -> list[list[StoredSnapshot]]:
        """Return each market's last snapshot of every scope by then, oldest first."""
        keys = {(event.event_id, market_type, until) for event, market_type, until in markets}
        keys.update(
            (link.event_id, market_type, _until(event, link, until))
            for event, market_type, until in markets
            for link in event.book_links
        )
        held, found = self.own.latest_of(keys), []
        for event, market_type, until in markets:
            its = held[event.event_id, market_type, until]
            for link in event.book_links:
                theirs = held[link.event_id, market_type, _until(event, link, until)]
                its = sorted([*its, *_restated(event, link, theirs, None, until)], key=_known_at)
            found.append(its)
        return found

    def between(
        self, event: Event, market_type: str, since: Instant | None, until: Instant
    ) -> Iterator[StoredSnapshot]:
        streams = [self.own.between(event.event_id, market_type, since, until)]
        for link in event.book_links:
            earliest = since if ODDS_FEEDS[link.feed].is_timed else None
            latest = _until(event, link, until)
            theirs = self.own.between(link.event_id, market_type, earliest, latest)
            streams.append(_restated(event, link, theirs, since, until))
        return iter(heapq.merge(*streams, key=_known_at))

    def histories(
        self,
        events: Sequence[Event],
        until: Instant | None,
        *,
        market_types: Collection[str] | None = None,
        captures: Collection[int] | None = None,
        among: Container[int] | None = None,
    ) -> list[dict[str, list[StoredSnapshot]]]:
        """Return every snapshot of each game by market type, opening prices too, oldest first.

        With no `until`, a game's history ends at its start.
        """
        ends = [event.starts_at if until is None else until for event in events]
        keys = {(event.event_id, end) for event, end in zip(events, ends, strict=True)}
        for event, end in zip(events, ends, strict=True):
            keys.update((link.event_id, _until(event, link, end)) for link in event.book_links)
        held = self.own.histories(keys, market_types, captures, among) if keys else {}
        for event, end in zip(events, ends, strict=True):
            its = held[event.event_id]
            for link in event.book_links:
                for name, theirs in held[link.event_id].items():
                    both = [*its.get(name, ()), *_restated(event, link, theirs, None, end)]
                    its |= {name: sorted(both, key=_known_at)} if both else {}
        return [held[event.event_id] for event in events]

    def openings(self, event: Event, market_type: str, until: Instant) -> list[StoredSnapshot]:
        """Return the opening prices that any feed had told by then, oldest telling first."""
        found = self.own.openings(event.event_id, market_type, until)
        for link in event.book_links:
            theirs = self.own.openings(link.event_id, market_type, until)
            found += _restated(event, link, theirs, None, until)
        return sorted(found, key=_known_at)

    def times(self, markets: Sequence[GameMarketAt]) -> list[list[Instant]]:
        """Return the times of each market's snapshots by then, newest first."""
        keys = [[(key, name, until) for key in _ids(event)] for event, name, until in markets]
        held = self.own.times({key for its in keys for key in its})
        return [sorted({at for key in its for at in held[key]}, reverse=True) for its in keys]

    def market_types(self, events: Sequence[Event], until: Instant) -> list[dict[str, Instant]]:
        """Return each game's market types, with when each was last priced by then."""
        held = self.own.market_types_of({key for event in events for key in _ids(event)}, until)
        return [
            dict(sorted(each for key in _ids(event) for each in held[key].items()))
            for event in events
        ]


def _ids(event: Event) -> list[str]:
    return [event.event_id, *(link.event_id for link in event.book_links)]


def _known_at(snapshot: StoredSnapshot) -> Instant:
    return snapshot.known_at


def _until(event: Event, link: EventLink, until: Instant) -> Instant:
    """Extend `until` to cover an untimed close, which is stored at its own feed's start time."""
    has_closed = not ODDS_FEEDS[link.feed].is_timed and until >= event.starts_at
    return max(until, link.starts_at) if has_closed else until


def _restated(
    event: Event,
    link: EventLink,
    snapshots: Iterable[StoredSnapshot],
    since: Instant | None,
    until: Instant,
) -> Iterator[StoredSnapshot]:
    first_of_feed = next(each for each in event.links if each.feed == link.feed)
    is_further_id = link.feed == event.feed or link != first_of_feed
    for snapshot in snapshots:
        if is_further_id:
            snapshot = snapshot._replace(scope=under_id(link.event_id, snapshot.scope))
        if snapshot.timing == "closing":
            snapshot = snapshot._replace(
                quotes=[replace(quote, seen_at=event.starts_at) for quote in snapshot.quotes],
                evidence=snapshot.evidence._replace(at=event.starts_at),
            )
        if (since is None or since <= snapshot.known_at) and snapshot.known_at <= until:
            was_swapped = fold(snapshot.home or "") == fold(link.away)
            yield snapshot._replace(
                home=event.away if was_swapped != link.is_swapped else event.home
            )
