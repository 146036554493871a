"""Finds the captures behind an event, a market or a hash, within the caller's grants."""

from sqlalchemy import ColumnElement, and_, exists, or_, select

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.records import CaptureRecord
from oddsdesk.store.core.grants import GrantedQueries
from oddsdesk.store.core.tables import captures
from oddsdesk.store.gate.tables import citations
from oddsdesk.store.markets.tables import contract_records
from oddsdesk.store.odds.grants import seen_captures
from oddsdesk.store.odds.tables import listings, snapshots


class CaptureOrigins(GrantedQueries):
    def of_hashes(self, hashes: list[str]) -> list[CaptureRecord]:
        """Return the captures with these hashes, even removed ones that a proposal cites."""
        other = captures.alias("other")
        shown_instead = or_(other.c.visible, other.c.id < captures.c.id)
        is_cited = and_(
            captures.c.sha256.in_(select(citations.c.sha256)),
            ~exists().where(other.c.sha256 == captures.c.sha256, shown_instead),
        )
        return self._where(captures.c.sha256.in_(hashes), also=is_cited)

    def of_event(self, event_id: str) -> list[CaptureRecord]:
        theirs = (
            captures.c.id.in_(select(table.c.capture_id).where(table.c.event_id == event_id))
            for table in (listings, snapshots)
        )
        return self._where(or_(*theirs))

    def of_market(self, market_id: str, listed_in: str) -> list[CaptureRecord]:
        records = select(contract_records.c.capture_id).filter_by(market_id=market_id)
        return self._where(or_(captures.c.id.in_(records), captures.c.sha256 == listed_in))

    def shown(self, record: CaptureRecord) -> CaptureRecord:
        """Withhold a file's name and size where they could give away a hidden source."""
        return record if self.grants.is_whole else record._replace(origin=None, size=None)

    def serves(self, feed: str) -> bool:
        """Whether the feed's terms let its captures be served to this reader."""
        return self.grants.has_feed(feed)

    def _where(
        self, condition: ColumnElement[bool], also: ColumnElement[bool] | None = None
    ) -> list[CaptureRecord]:
        """Return the granted captures that meet a condition, newest first."""
        feed = captures.c.feed
        is_shown = captures.c.visible if also is None else captures.c.visible | also
        is_seen = or_(
            feed.in_([venue for venue in VENUES if self.grants.has_venue(venue)]),
            and_(feed.not_in(VENUES), *seen_captures(self.grants)),
        )
        found = (
            select(*(captures.c[name] for name in CaptureRecord._fields))
            .where(is_shown, is_seen, condition)
            .order_by(captures.c.captured_at.desc(), captures.c.sha256)
        )
        return [self.shown(CaptureRecord(*row)) for row in self.connection.execute(found)]
