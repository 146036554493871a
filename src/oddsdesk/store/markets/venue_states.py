"""Stores what processes share about each venue: its pace, sync state and raw pages."""

import msgspec
from sqlalchemy import bindparam, func, select

from oddsdesk.model.contracts import VENUES, SyncState, Venue
from oddsdesk.model.pace import Pace
from oddsdesk.model.time import Instant
from oddsdesk.store.core.rows import Queries, as_json
from oddsdesk.store.core.tables import captures
from oddsdesk.store.markets.tables import venue_states

CATALOGUE_PAGES = "live-catalogue"
"""The `import_id` of fetched listings."""

_SYNCS = select(venue_states.c.venue, venue_states.c.sync).where(venue_states.c.sync.is_not(None))
_PACE = select(venue_states.c.pace).where(venue_states.c.venue == bindparam("venue"))
_decode = msgspec.json.Decoder(SyncState).decode


class VenueStates(Queries):
    def syncs(self) -> dict[Venue, SyncState]:
        held = {venue: _decode(body) for venue, body in self.connection.execute(_SYNCS).all()}
        return {venue: held.get(venue) or SyncState() for venue in VENUES}

    def save_sync(self, venue: Venue, state: SyncState) -> None:
        self._upsert(venue_states, [{"venue": venue, "sync": as_json(state)}])

    def pace(self, venue: Venue, now: Instant) -> Pace:
        """Return the venue's pace, or a fresh one if the clock has been set back since."""
        body = self.connection.scalar(_PACE, {"venue": venue})
        pace = msgspec.json.decode(body or "{}", type=Pace)
        return Pace() if pace.is_from_the_future(now) else pace

    def save_pace(self, venue: Venue, pace: Pace) -> None:
        self._upsert(venue_states, [{"venue": venue, "pace": as_json(pace)}])

    def pages_beyond(self, kept_bytes: int, limit: int) -> list[str]:
        """Return the hashes of fetched listings that no longer fit in `kept_bytes`."""
        newest = func.max(captures.c.id)
        pages = (
            select(
                captures.c.sha256,
                func.sum(func.max(captures.c.size)).over(order_by=newest.desc()).label("total"),
            )
            .where(captures.c.pruned_at.is_(None))
            .group_by(captures.c.sha256)
            .having(func.count().filter(captures.c.import_id != CATALOGUE_PAGES) == 0)
            .subquery()
        )
        beyond = select(pages.c.sha256).where(pages.c.total > kept_bytes).limit(limit)
        return list(self.connection.scalars(beyond))
