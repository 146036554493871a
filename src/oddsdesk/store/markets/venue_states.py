"""Stores what processes share about each venue: its pace, sync state and raw pages."""

import msgspec
from sqlalchemy import bindparam, func, select, union

from oddsdesk.model.contracts import VENUES, AnnouncedFees, SyncState, Venue
from oddsdesk.model.pace import Pace
from oddsdesk.model.time import Instant
from oddsdesk.store.core.rows import Queries, as_json
from oddsdesk.store.core.tables import captures
from oddsdesk.store.markets.tables import (
    contracts,
    series_reads,
    venue_events,
    venue_series,
    venue_states,
)

CATALOGUE_PAGES = "live-catalogue"
"""The `import_id` of fetched listings."""

_SYNCS = select(venue_states.c.venue, venue_states.c.sync).where(venue_states.c.sync.is_not(None))
_IS_VENUE = venue_states.c.venue == bindparam("venue")
_PACE = select(venue_states.c.pace).where(_IS_VENUE)
_ANNOUNCED_FEES = select(venue_states.c.announced_fees).where(_IS_VENUE)
_decode = msgspec.json.Decoder(SyncState).decode


class VenueStates(Queries):
    def syncs(self) -> dict[Venue, SyncState]:
        held = {venue: _decode(body) for venue, body in self.connection.execute(_SYNCS).all()}
        return {venue: held.get(venue) or SyncState() for venue in VENUES}

    def open_events(self, venue: Venue) -> int:
        its = venue_events.c.venue == venue, venue_events.c.open_count > 0
        return self.connection.scalar(select(func.count()).where(*its)) or 0

    def save_sync(self, venue: Venue, state: SyncState) -> None:
        self._upsert(venue_states, [{"venue": venue, "sync": as_json(state)}])

    def series_read_at(self, venue: Venue, key: str) -> Instant | None:
        found = select(series_reads.c.read_at).filter_by(venue=venue, key=key)
        read_at: Instant | None = self.connection.scalar(found)
        return read_at

    def save_series_read(self, venue: Venue, key: str, at: Instant) -> None:
        self._upsert(series_reads, [{"venue": venue, "key": key, "read_at": at}])

    def announced_fees(self, venue: Venue) -> AnnouncedFees:
        body = self.connection.scalar(_ANNOUNCED_FEES, {"venue": venue})
        return msgspec.json.decode(body or "{}", type=AnnouncedFees)

    def save_announced_fees(self, venue: Venue, announced: AnnouncedFees) -> None:
        self._upsert(venue_states, [{"venue": venue, "announced_fees": as_json(announced)}])

    def pace(self, venue: Venue, now: Instant) -> Pace:
        """Return the venue's pace, or a fresh one if the clock has been set back since."""
        body = self.connection.scalar(_PACE, {"venue": venue})
        pace = msgspec.json.decode(body or "{}", type=Pace)
        return Pace() if pace.is_from_the_future(now) else pace

    def save_pace(self, venue: Venue, pace: Pace) -> None:
        self._upsert(venue_states, [{"venue": venue, "pace": as_json(pace)}])

    def pages_beyond(self, kept_bytes: int, limit: int) -> list[str]:
        """Return the hashes of fetched listings that no longer fit in `kept_bytes`.

        The oldest go first, but those that a held listing cites go only after all the others.
        """
        pages = (
            select(
                captures.c.sha256,
                func.max(captures.c.size).label("size"),
                func.max(captures.c.id).label("newest"),
            )
            .where(captures.c.pruned_at.is_(None))
            .group_by(captures.c.sha256)
            .having(func.count().filter(captures.c.import_id != CATALOGUE_PAGES) == 0)
            .subquery()
        )
        if (self.connection.scalar(select(func.sum(pages.c.size))) or 0) <= kept_bytes:
            return []
        cited = union(*(select(each.c.sha256) for each in (contracts, venue_events, venue_series)))
        order = pages.c.sha256.in_(cited).desc(), pages.c.newest.desc()
        total = func.sum(pages.c.size).over(order_by=order).label("total")
        ranked = select(pages.c.sha256, total).subquery()
        beyond = select(ranked.c.sha256).where(ranked.c.total > kept_bytes).limit(limit)
        return list(self.connection.scalars(beyond))
