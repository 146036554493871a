"""Reads the records of captures, and totals over what they held."""

from collections.abc import Collection

from sqlalchemy import bindparam, exists, func, null, select, update

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.imports import EXCERPT
from oddsdesk.model.quotes import Evidence, ExclusionReason
from oddsdesk.model.records import FeedTotals, KeptOut, KnownCapture, SourceTotals
from oddsdesk.model.speech import TRANSCRIPT
from oddsdesk.model.time import Instant
from oddsdesk.store.core.grants import GrantedQueries, SqlConditions, among
from oddsdesk.store.core.import_tables import IS_KEPT
from oddsdesk.store.core.tables import captures
from oddsdesk.store.gate.tables import citations
from oddsdesk.store.markets.tables import contract_records
from oddsdesk.store.odds.grants import seen_captures, seen_tallies
from oddsdesk.store.odds.tables import kept_out, sport_titles, tallies

_KNOWN = select(
    captures.c.id, captures.c.captured_at, captures.c.read_as, captures.c.pruned_at.is_not(None)
).where(captures.c.sha256 == bindparam("sha256"), captures.c.visible, captures.c.read_as != EXCERPT)


class Captures(GrantedQueries):
    def known(self, sha256: str) -> list[KnownCapture]:
        return [KnownCapture(*row) for row in self.connection.execute(_KNOWN, {"sha256": sha256})]

    def known_of(self, sha256: str, market_id: str) -> list[KnownCapture]:
        """Return the captures with this hash that were read as this market's."""
        held = contract_records.c
        its = exists().where(held.capture_id == captures.c.id, held.market_id == market_id)
        rows = self.connection.execute(_KNOWN.where(its), {"sha256": sha256})
        return [KnownCapture(*row) for row in rows]

    def on_disk(self) -> list[str]:
        held = select(captures.c.sha256).where(IS_KEPT, captures.c.pruned_at.is_(None))
        return list(self.connection.scalars(held.distinct()))

    def prunable(
        self, stored_before: Instant, among_hashes: Collection[str] | None = None
    ) -> dict[str, int]:
        """Return the size of each capture that may be pruned, by hash.

        Transcripts, captures that a proposal cites, and bytes stored again since are kept.
        """
        old = (
            select(captures.c.sha256, func.max(captures.c.size))
            .where(captures.c.pruned_at.is_(None))
            .where(captures.c.sha256.not_in(select(citations.c.sha256)))
            .where(captures.c.feed != TRANSCRIPT)
            .group_by(captures.c.sha256)
            .having(func.max(captures.c.stored_at) <= stored_before)
            .having(func.count().filter(~captures.c.visible) == 0)
        )
        if among_hashes is not None:
            old = old.where(captures.c.sha256.in_(among_hashes))
        return dict(self.connection.execute(old).all())

    def mark_pruned(self, hashes: Collection[str], at: Instant) -> None:
        pruned = update(captures).where(captures.c.sha256.in_(hashes)).values(pruned_at=at)
        self.connection.execute(pruned)

    def mark_restored(self, sha256: str, at: Instant) -> None:
        restored = update(captures).where(captures.c.sha256 == sha256)
        self.connection.execute(restored.values(pruned_at=None, stored_at=at))

    def feed_totals(self) -> list[FeedTotals]:
        totals = select(captures.c.feed, func.count(), func.max(captures.c.captured_at))
        grouped = (
            totals.where(captures.c.visible, *seen_captures(self.grants))
            .group_by("feed")
            .order_by("feed")
        )
        return [FeedTotals(*row) for row in self.connection.execute(grouped)]

    def venue_totals(self) -> list[SourceTotals]:
        """Return each granted venue's span of captures. Venues have no quotes to count."""
        at, seen = captures.c.captured_at, list(filter(self.grants.has_venue, VENUES))
        spans = select(captures.c.feed, func.min(at), func.max(at)).group_by("feed")
        rows = self.connection.execute(spans.where(captures.c.visible, captures.c.feed.in_(seen)))
        return [SourceTotals(venue, venue, 0, 0, first, last) for venue, first, last in rows]

    def source_totals(self, sport: str | None = None) -> list[SourceTotals]:
        totals = (
            select(
                tallies.c.source,
                captures.c.feed,
                func.sum(tallies.c.quotes),
                func.sum(tallies.c.prices),
                func.min(tallies.c.first_seen_at),
                func.max(tallies.c.last_seen_at),
            )
            .join(captures)
            .where(captures.c.visible, *([tallies.c.sport == sport] if sport else []))
            .where(*seen_tallies(self.grants))
            .group_by("source", "feed")
            .order_by("source", "feed")
        )
        return [SourceTotals(*row) for row in self.connection.execute(totals)]

    def priced_spans(self, sport: str, feed: str) -> list[tuple[Instant, Evidence]]:
        """Return each capture with prices for the sport, paired with its oldest price's time."""
        spans = (
            select(func.min(tallies.c.first_seen_at), captures.c.sha256, captures.c.captured_at)
            .join(captures)
            .where(captures.c.visible, captures.c.feed == feed, tallies.c.sport == sport)
            .where(*seen_tallies(self.grants))
            .group_by(captures.c.id)
            .order_by(captures.c.captured_at, captures.c.sha256)
        )
        rows = self.connection.execute(spans)
        return [(first, Evidence(sha256, feed, at)) for first, sha256, at in rows]

    def last_seen_by_sport(self) -> dict[str, Instant]:
        seen = select(tallies.c.sport, func.max(tallies.c.last_seen_at)).join(captures)
        rows = self.connection.execute(
            seen.where(captures.c.visible, *seen_tallies(self.grants)).group_by("sport")
        )
        return dict(rows.all())

    def sport_titles(self) -> dict[str, str]:
        titles = select(sport_titles.c.sport, func.min(sport_titles.c.title)).join(captures)
        rows = self.connection.execute(
            titles.where(captures.c.visible, *seen_captures(self.grants)).group_by("sport")
        )
        return dict(rows.all())

    def kept_out_counts(self, event_id: str | None) -> dict[ExclusionReason, int]:
        counts = select(kept_out.c.reason, func.count()).join(captures).where(*self._seen_kept_out)
        if event_id:
            counts = counts.where(kept_out.c.event_id == event_id)
        return dict(self.connection.execute(counts.group_by("reason")).all())

    def kept_out(
        self, reason: ExclusionReason | None, event_id: str | None, offset: int, limit: int
    ) -> list[tuple[KeptOut, str | None, Evidence]]:
        """Return excluded quotes and rows, newest first, each with its capture's origin."""
        fields = [kept_out.c[name] for name in KeptOut._fields]
        # A file's name may be a source's.
        origin = captures.c.origin if self.grants.is_whole else null()
        entries = (
            select(*fields, origin.label("origin"), captures.c.sha256, captures.c.feed)
            .join(captures)
            .where(*self._seen_kept_out)
            .order_by(
                kept_out.c.known_at.desc(),
                captures.c.sha256,
                *(field.nulls_first() for field in fields),
            )
            .offset(offset)
            .limit(limit)
        )
        if reason:
            entries = entries.where(kept_out.c.reason == reason)
        if event_id:
            entries = entries.where(kept_out.c.event_id == event_id)
        return [
            (KeptOut(*row[: len(fields)]), row.origin, Evidence(row.sha256, row.feed, row.known_at))
            for row in self.connection.execute(entries)
        ]

    @property
    def _seen_kept_out(self) -> SqlConditions:
        """Return the conditions for granted exclusions. A row with no source needs every source."""
        feeds, sources = self.grants.feeds, self.grants.sources
        return [
            captures.c.visible,
            *among(captures.c.feed, feeds),
            *among(kept_out.c.source, sources),
        ]
