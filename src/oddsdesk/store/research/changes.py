"""Tells which captures and contracts the research tables rest on, and what each one touches."""

import zlib
from collections.abc import Collection
from typing import Any, cast

from sqlalchemy import Select, func, select

from oddsdesk.model.time import Instant
from oddsdesk.store.core.grants import GrantedQueries, of_granted_venues
from oddsdesk.store.core.import_tables import shared_facts
from oddsdesk.store.core.rows import in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.markets.tables import contract_records, contracts
from oddsdesk.store.mentions.tables import mention_markets, transcript_links, transcripts
from oddsdesk.store.odds.tables import events, listings

_RECENT = 1000


class Changes(GrantedQueries):
    def stamp(self, feeds: Collection[str]) -> list[int]:
        """Return a few numbers that change whenever `versions` would."""
        key, version = (found := self._versions(feeds).subquery()).c
        totals = select(func.count(), func.sum(key), func.sum(version % 2**31)).select_from(found)
        return [int(each or 0) for each in self.connection.execute(totals).one()]

    def versions(self, feeds: Collection[str]) -> dict[int, int]:
        """Return each visible capture of these feeds, with a number that a reused id lacks.

        With no feeds, return each contract of the catalogue instead.
        """
        return dict(self.connection.execute(self._versions(feeds)).all())

    def newest(self, feeds: Collection[str]) -> int | None:
        """Return the last visible capture of these feeds, if it is among the latest of any feed."""
        recent = captures.c.id > select(func.max(captures.c.id) - _RECENT).scalar_subquery()
        found = self._versions(feeds).where(recent).order_by(captures.c.id.desc()).limit(1)
        return cast(int | None, self.connection.scalar(found))

    def transcript_versions(self) -> dict[int, int]:
        """Return each transcript, with a number that changes with it or the mention markets."""
        seen = of_granted_venues(mention_markets.c.venue, self.grants)
        markets = select(func.count(), func.sum(func.length(mention_markets.c.body))).where(*seen)
        links = self.connection.execute(select(transcript_links).order_by(*transcript_links.c))
        shared = zlib.crc32(repr((links.all(), self.connection.execute(markets).one())).encode())
        bodies = self.connection.execute(select(transcripts.c.id, transcripts.c.body))
        return {key: zlib.crc32(body.encode(), shared) for key, body in bodies}

    def feeds_of(self, capture_ids: Collection[int]) -> dict[int, str]:
        """Return the feed of each of these captures that is still stored, hidden or not."""
        found = select(captures.c.id, captures.c.feed)
        chunks = (found.where(captures.c.id.in_(each)) for each in in_chunks(capture_ids))
        return {key: feed for chunk in chunks for key, feed in self.connection.execute(chunk)}

    def events_in(self, capture_ids: Collection[int]) -> set[str]:
        tables = listings, shared_facts
        return set().union(
            *(self._keys(it.c.event_id, it.c.capture_id, capture_ids) for it in tables)
        )

    def markets_in(self, capture_ids: Collection[int]) -> set[str]:
        return self._keys(contract_records.c.market_id, contract_records.c.capture_id, capture_ids)

    def contracts_with(self, ids: Collection[int]) -> set[str]:
        return self._keys(contracts.c.market_id, contracts.c.id, ids)

    def events_begun(self, after: Instant, until: Instant) -> set[str]:
        begun = select(events.c.event_id).where(events.c.starts_at.between(after + 1, until))
        return set(self.connection.scalars(begun))

    def _keys(self, key: Any, by: Any, ids: Collection[int]) -> set[str]:
        chunks = (select(key).where(by.in_(each)).distinct() for each in in_chunks(ids))
        return {each for chunk in chunks for each in self.connection.scalars(chunk)}

    def _versions(self, feeds: Collection[str]) -> Select[*tuple[Any, ...]]:
        if not feeds:
            version = (contracts.c.seen_at + func.length(contracts.c.body)).label("version")
            seen = of_granted_venues(contracts.c.venue, self.grants)
            return select(contracts.c.id, version).where(*seen)
        granted = sorted(filter(self.grants.has_feed, feeds))
        shown = captures.c.visible, captures.c.feed.in_(granted)
        return select(captures.c.id, captures.c.stored_at).where(*shown)
