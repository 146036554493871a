"""Reads stored odds snapshots."""

from collections.abc import Collection, Container, Iterator, Set
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    FromClause,
    Row,
    Select,
    Subquery,
    and_,
    bindparam,
    false,
    func,
    or_,
    select,
)

from oddsdesk.model.access import Grants
from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.markets import market_order
from oddsdesk.model.quotes import Evidence, Quote, StoredSnapshot
from oddsdesk.model.scopes import OPENING, source_in
from oddsdesk.model.time import Instant
from oddsdesk.store.core.given import given, given_table
from oddsdesk.store.core.grants import GrantedQueries, among
from oddsdesk.store.core.rows import END_OF_TIME, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.odds.grants import seen_events
from oddsdesk.store.odds.tables import events, scopes, snapshots

_decode = msgspec.json.Decoder(list[Quote]).decode

MarketAt = tuple[str, str, Instant]
"""An event's id, a market type and a moment."""

_earlier, _its_capture = snapshots.alias("earlier"), captures.alias("its_capture")
_markets = given_table(event_id=str, market_type=str, until=int)
_events = given_table(event_id=str, until=int)


def _known_by(asked: Subquery) -> Select[Any]:
    return (
        select(_earlier.c.known_at)
        .join(_its_capture, _its_capture.c.id == _earlier.c.capture_id)
        .where(*(_earlier.c[key.name] == key for key in scopes.c))
        .where(_earlier.c.known_at <= asked.c.until, _its_capture.c.visible)
        .order_by(_earlier.c.known_at.desc())
        .correlate(scopes, asked)
    )


def _scopes_of(asked: Subquery, *, opening: bool = False) -> FromClause:
    """Join the scopes. Opening prices stand apart, so that no read takes them for current ones."""
    kind = scopes.c.scope == OPENING if opening else scopes.c.scope != OPENING
    keys = (scopes.c[key.name] == key for key in asked.c if key.name in scopes.c)
    return asked.join(scopes, and_(*keys, kind))


def _snapshots_in(wanted: FromClause, *keys: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    held = snapshots.c
    if wanted is not snapshots:
        wanted = wanted.join(snapshots, and_(*(held[key.name] == key for key in keys)))
    return (
        select(held.scope, held.timing, held.home, held.quotes, captures.c.sha256, captures.c.feed)
        .add_columns(held.known_at, captures.c.captured_at, held.event_id, held.market_type)
        .select_from(wanted)
        .join(captures, captures.c.id == held.capture_id)
        .where(captures.c.visible)
        .order_by(held.known_at, captures.c.captured_at, captures.c.sha256, held.scope)
    )


_last_known = _known_by(_markets).limit(1).scalar_subquery()
# Left to itself, SQLite begins from the snapshots, and so reads the market's whole history.
_latest = (
    select(_markets.c.until, scopes, _last_known.label("known_at"))
    .select_from(_scopes_of(_markets))
    .cte("latest")
    .prefix_with("MATERIALIZED")
)
_LATEST = _snapshots_in(_latest, *list(_latest.c)[1:]).add_columns(_latest.c.until)
_of_markets = _snapshots_in(_scopes_of(_markets), *scopes.c).where(
    snapshots.c.known_at <= _markets.c.until
)
_BETWEEN = _of_markets.where(snapshots.c.known_at >= bindparam("since"))
_OPENINGS = _snapshots_in(_scopes_of(_markets, opening=True), *scopes.c).where(
    snapshots.c.known_at <= _markets.c.until
)
_TIMES = _of_markets.with_only_columns(_markets, snapshots.c.known_at).distinct().order_by(None)
_HISTORIES = _snapshots_in(_scopes_of(_events), *scopes.c).where(
    snapshots.c.known_at <= _events.c.until
)


class OddsSnapshots(GrantedQueries):
    def latest(self, event_id: str, market_type: str, until: Instant) -> list[StoredSnapshot]:
        market = event_id, market_type, until
        return self.latest_of({market})[market]

    def latest_of(self, markets: Set[MarketAt]) -> dict[MarketAt, list[StoredSnapshot]]:
        """Return each scope's last snapshot by then (all, where captures tie), oldest first."""
        found: dict[MarketAt, list[StoredSnapshot]] = {market: [] for market in markets}
        for row in self.connection.execute(_LATEST, given(markets)).all():
            if snapshot := self._seen(row):
                found[row[-3:]].append(snapshot)
        return found

    def between(
        self, event_id: str, market_type: str, since: Instant | None, until: Instant
    ) -> Iterator[StoredSnapshot]:
        """Yield snapshots oldest first, both ends included, decoding each only when it is read."""
        span = given([(event_id, market_type, until)]) | {
            "since": -END_OF_TIME if since is None else since
        }
        return filter(None, map(self._seen, self.connection.execute(_BETWEEN, span).all()))

    def openings(self, event_id: str, market_type: str, until: Instant) -> list[StoredSnapshot]:
        """Return the opening prices that a feed had told by then, oldest telling first."""
        rows = self.connection.execute(_OPENINGS, given([(event_id, market_type, until)]))
        return list(filter(None, map(self._seen, rows.all())))

    def histories(
        self,
        events: Set[tuple[str, Instant]],
        market_types: Collection[str] | None,
        captures_read: Collection[int] | None,
        among: Container[int] | None,
    ) -> dict[str, dict[str, list[StoredSnapshot]]]:
        """Return each event's snapshots by its moment, by market type and oldest first.

        Only `captures_read` are read, and of those only the ones `among` some others are kept.
        """
        found: dict[str, dict[str, list[StoredSnapshot]]] = {key: {} for key, _ in events}
        wanted = _snapshots_in(_events, _events.c.event_id).add_columns(captures.c.id)
        wanted = wanted.where(snapshots.c.known_at <= _events.c.until)
        if market_types is not None:
            wanted = wanted.where(snapshots.c.market_type.in_(market_types))
        if captures_read is None:
            rows = self.connection.execute(wanted, given(events)).all()
        else:
            until = dict(events)
            by_capture = _snapshots_in(snapshots).add_columns(captures.c.id)
            chunks = (by_capture.where(captures.c.id.in_(it)) for it in in_chunks(captures_read))
            rows = [row for chunk in chunks for row in self.connection.execute(chunk)]
            rows = [row for row in rows if row.known_at <= until.get(row.event_id, -END_OF_TIME)]
            rows.sort(key=lambda row: row.known_at)
        for row in rows:
            if (among is None or row[-1] in among) and (snapshot := self._seen(row)):
                found[row[8]].setdefault(row[9], []).append(snapshot)
        return found

    def times(self, markets: Set[MarketAt]) -> dict[MarketAt, set[Instant]]:
        """Return the times of each market's snapshots by then."""
        found: dict[MarketAt, set[Instant]] = {market: set() for market in markets}
        for event_id, market_type, until, at in self.connection.execute(_TIMES, given(markets)):
            found[event_id, market_type, until].add(at)
        return found

    def market_types(self, event_id: str, until: Instant) -> list[str]:
        return sorted(self.market_types_of({event_id}, until)[event_id], key=market_order)

    def market_types_of(self, event_ids: Set[str], until: Instant) -> dict[str, dict[str, Instant]]:
        """Return each event's market types, with when each was last priced by then."""
        found: dict[str, dict[str, Instant]] = {event_id: {} for event_id in event_ids}
        asked = given((event_id, until) for event_id in event_ids)
        for key, name, at in self.connection.execute(_market_types(self.grants), asked).all():
            if at is not None:
                found[key][name] = max(at, found[key].get(name, at))
        return found

    def quoted(self, event_ids: Set[str], until: Instant) -> dict[str, set[tuple[str, Evidence]]]:
        """Return each source that had priced each id by then, with each such capture."""
        found: dict[str, set[tuple[str, Evidence]]] = {event_id: set() for event_id in event_ids}
        for row in self.connection.execute(_HISTORIES, given((key, until) for key in event_ids)):
            if snapshot := self._seen(row):
                found[row.event_id] |= {(q.source, snapshot.evidence) for q in snapshot.quotes}
        return found

    def with_several_scopes(self, limit: int) -> list[str]:
        """Return the latest events that have a market with snapshots of several scopes."""
        several = (
            select(scopes.c.event_id)
            .where(scopes.c.scope != OPENING)
            .group_by("event_id", "market_type")
            .having(func.count() > 1)
        )
        latest = select(events.c.event_id).where(
            events.c.event_id.in_(several), *seen_events(self.grants)
        )
        ordered = latest.order_by(events.c.starts_at.desc(), events.c.event_id).limit(limit)
        return list(self.connection.scalars(ordered))

    def _seen(self, row: Row[*tuple[Any, ...]]) -> StoredSnapshot | None:
        """Decode a snapshot with only its granted quotes, or return None if it is hidden.

        A snapshot that is left with no quote stays, since it may withdraw a granted source.
        """
        scope, timing, home, text, sha256, feed, known_at, captured_at = row[:8]
        sources = self.grants.sources
        if not self.grants.has_feed(feed):
            return None
        quotes = _decode(text)
        if sources is not None:
            if source_in(scope) not in (None, *sources):
                return None
            quotes = [quote for quote in quotes if quote.source in sources]
        fetched_at = captured_at if timing == "closing" and not ODDS_FEEDS[feed].is_table else None
        evidence = Evidence(sha256, feed, known_at)
        return StoredSnapshot(scope, timing, home, quotes, evidence, fetched_at=fetched_at)


@lru_cache(maxsize=256)
def _market_types(grants: Grants) -> Select[*tuple[Any, ...]]:
    known = _known_by(_events).where(*among(_its_capture.c.feed, grants.feeds))
    if grants.sources is not None:
        openings = (f'["{source}",' for source in sorted(grants.sources))  # Of a stored quote.
        known = known.where(
            or_(false(), *(_earlier.c.quotes.contains(o, autoescape=True) for o in openings))
        )
    last = known.limit(1).scalar_subquery()
    return select(scopes.c.event_id, scopes.c.market_type, last).select_from(_scopes_of(_events))
