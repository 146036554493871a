"""Reading quotes back."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import FromClause, Row, Select, and_, bindparam, exists, false, func, or_, select

from oddsdesk.model.access import Grants
from oddsdesk.model.markets import market_order
from oddsdesk.model.quotes import Evidence, Quote, StoredSnapshot
from oddsdesk.model.scopes import source_in
from oddsdesk.model.time import Instant
from oddsdesk.store.core.grants import GrantedQueries, among
from oddsdesk.store.core.rows import END_OF_TIME
from oddsdesk.store.core.tables import captures
from oddsdesk.store.odds.grants import seen_events
from oddsdesk.store.odds.tables import events, scopes, snapshots

_decode = msgspec.json.Decoder(list[Quote]).decode

_earlier, _its_capture = snapshots.alias("earlier"), captures.alias("its_capture")
_known_by_then = (
    select(_earlier.c.known_at)
    .join(_its_capture, _its_capture.c.id == _earlier.c.capture_id)
    .where(*(_earlier.c[key.name] == key for key in scopes.c))
    .where(_earlier.c.known_at <= bindparam("until"), _its_capture.c.visible)
    .correlate(scopes)
)
_ITS_SCOPES = scopes.c.event_id == bindparam("event_id"), scopes.c.market_type == bindparam("type")
_last_known = _known_by_then.order_by(_earlier.c.known_at.desc()).limit(1).scalar_subquery()


def _snapshots_in(wanted: FromClause) -> Select[*tuple[Any, ...]]:
    return (
        select(
            snapshots.c.scope,
            snapshots.c.timing,
            snapshots.c.home,
            snapshots.c.quotes,
            captures.c.sha256,
            captures.c.feed,
            snapshots.c.known_at,
        )
        .select_from(wanted)
        .join(snapshots, and_(*(snapshots.c[key.name] == key for key in wanted.c)))
        .join(captures, captures.c.id == snapshots.c.capture_id)
        .where(captures.c.visible)
        .order_by(
            snapshots.c.known_at, captures.c.captured_at, captures.c.sha256, snapshots.c.scope
        )
    )


_SNAPSHOTS = _snapshots_in(scopes).where(*_ITS_SCOPES)
# Left to itself, SQLite begins from the snapshots, and so reads the market's whole history.
_LATEST = _snapshots_in(
    select(scopes, _last_known.label("known_at"))
    .where(*_ITS_SCOPES)
    .cte("latest")
    .prefix_with("MATERIALIZED")
)
_BETWEEN = _SNAPSHOTS.where(snapshots.c.known_at.between(bindparam("since"), bindparam("until")))
_TIMES = (
    _SNAPSHOTS.with_only_columns(snapshots.c.known_at)
    .where(snapshots.c.known_at <= bindparam("until"))
    .distinct()
    .order_by(None)
    .order_by(snapshots.c.known_at.desc())
    .limit(bindparam("limit"))
)


class OddsSnapshots(GrantedQueries):
    def latest(self, event_id: str, market_type: str, until: Instant) -> list[StoredSnapshot]:
        """Each scope's last snapshot by then (all of them, where captures tie), oldest first."""
        parameters = {"event_id": event_id, "type": market_type, "until": until}
        return list(self._seen(self.connection.execute(_LATEST, parameters)))

    def between(
        self, event_id: str, market_type: str, since: Instant | None, until: Instant
    ) -> Iterator[StoredSnapshot]:
        """Oldest first, with both ends. Quotes are decoded only as far as the caller reads."""
        parameters = {
            "event_id": event_id,
            "type": market_type,
            "since": -END_OF_TIME if since is None else since,
            "until": until,
        }
        return self._seen(self.connection.execute(_BETWEEN, parameters).all())

    def times_before(
        self, event_id: str, market_type: str, until: Instant, limit: int
    ) -> list[Instant]:
        """The last times at which anything was sighted, newest first."""
        parameters = {"event_id": event_id, "type": market_type, "until": until, "limit": limit}
        return list(self.connection.scalars(_TIMES, parameters))

    def market_types(self, event_id: str, until: Instant) -> list[str]:
        found = self.connection.scalars(
            _market_types(self.grants), {"event_id": event_id, "until": until}
        )
        return sorted(found, key=market_order)

    def with_several_scopes(self, limit: int) -> list[str]:
        """The latest events in which quotes of different snapshots meet."""
        several = (
            select(scopes.c.event_id).group_by("event_id", "market_type").having(func.count() > 1)
        )
        latest = select(events.c.event_id).where(
            events.c.event_id.in_(several), *seen_events(self.grants)
        )
        ordered = latest.order_by(events.c.starts_at.desc(), events.c.event_id).limit(limit)
        return list(self.connection.scalars(ordered))

    def _seen(self, rows: Iterable[Row[*tuple[Any, ...]]]) -> Iterator[StoredSnapshot]:
        """One that is left with no quote stays, since it may withdraw a source that is in sight."""
        grants = self.grants
        for scope, timing, home, text, sha256, feed, known_at in rows:
            if not grants.has_feed(feed):
                continue
            quotes = _decode(text)
            if grants.sources is not None:
                if source_in(scope) not in (None, *grants.sources):
                    continue
                quotes = [quote for quote in quotes if quote.source in grants.sources]
            yield StoredSnapshot(scope, timing, home, quotes, Evidence(sha256, feed, known_at))


@lru_cache(maxsize=256)
def _market_types(grants: Grants) -> Select[str]:
    known = _known_by_then.where(*among(_its_capture.c.feed, grants.feeds))
    if grants.sources is not None:
        openings = (f'["{source}",' for source in sorted(grants.sources))  # Of a stored quote.
        known = known.where(
            or_(false(), *(_earlier.c.quotes.contains(o, autoescape=True) for o in openings))
        )
    own = scopes.c.event_id == bindparam("event_id")
    return select(scopes.c.market_type).where(own, exists(known)).distinct()
