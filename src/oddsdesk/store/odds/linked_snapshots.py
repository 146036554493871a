"""Reading the quotes of a game across all the ids under which odds feeds list it."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from oddsdesk.model.events import Event, EventLink
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.markets import market_order
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import Evidence, StoredSnapshot
from oddsdesk.model.scopes import under_id
from oddsdesk.model.time import Instant
from oddsdesk.store.odds.snapshots import OddsSnapshots


@dataclass(slots=True)
class LinkedSnapshots:
    """Reads a game's snapshots from every feed, restated for the event that is given."""

    own: OddsSnapshots

    def latest(self, event: Event, market_type: str, until: Instant) -> list[StoredSnapshot]:
        found = self.own.latest(event.event_id, market_type, until)
        for link in event.book_links:
            theirs = self.own.latest(link.event_id, market_type, _until(event, link, until))
            found = sorted([*found, *_restated(event, link, theirs, None, until)], key=_known_at)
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

    def times_before(
        self, event: Event, market_type: str, until: Instant, limit: int
    ) -> list[Instant]:
        times = {
            at
            for key in _ids(event)
            for at in self.own.times_before(key, market_type, until, limit)
        }
        return sorted(times, reverse=True)[:limit]

    def market_types(self, event: Event, until: Instant) -> list[str]:
        held = {name for key in _ids(event) for name in self.own.market_types(key, until)}
        return sorted(held, key=market_order)

    def quoted_under_own_id(self, event: Event, until: Instant) -> set[tuple[str, Evidence]]:
        """Return each source that had priced this one id by then, with each such capture."""
        return {
            (quote.source, snapshot.evidence)
            for market_type in self.own.market_types(event.event_id, until)
            for snapshot in self.own.between(event.event_id, market_type, None, until)
            for quote in snapshot.quotes
        }


def _ids(event: Event) -> list[str]:
    return [event.event_id, *(link.event_id for link in event.book_links)]


def _known_at(snapshot: StoredSnapshot) -> Instant:
    return snapshot.known_at


def _until(event: Event, link: EventLink, until: Instant) -> Instant:
    """An untimed close is stored at its own feed's idea of the start."""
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
