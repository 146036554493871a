"""Reading the catalogue of prediction markets."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Executable, Row, and_, bindparam, case, func, or_, select

from oddsdesk.model.access import Grants
from oddsdesk.model.contracts import (
    Contract,
    Listed,
    ListedEvent,
    Series,
    Terms,
    Venue,
    VenueEvent,
)
from oddsdesk.model.events import EventStatus
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.references import MarketReference
from oddsdesk.model.time import DAY, Instant
from oddsdesk.model.venues import VENUES
from oddsdesk.store.core.given import given, given_table, is_given
from oddsdesk.store.core.grants import GrantedQueries, SqlConditions, of_granted_venues
from oddsdesk.store.core.rows import has_each, in_chunks
from oddsdesk.store.markets.tables import contract_terms, contracts, venue_events, venue_series
from oddsdesk.venues.registry import adapter_of

decode_contract = msgspec.json.Decoder(Contract).decode
decode_event = msgspec.json.Decoder(VenueEvent).decode
decode_terms = msgspec.json.Decoder(Terms).decode
decode_series = msgspec.json.Decoder(Series).decode

_LISTED = select(
    contracts.c.id, contracts.c.body, venue_events.c.body, contracts.c.sha256, contracts.c.seen_at
).outerjoin(venue_events, venue_events.c.event_id == contracts.c.event_id)
_SERIES = select(venue_series).where(is_given(venue_series.c.key))
_ANY = select(contracts.c.id).limit(1)


class Contracts(GrantedQueries):
    def any(self) -> bool:
        return self.connection.execute(_ANY.where(*self._seen)).first() is not None

    def venues(self) -> list[Venue]:
        """Return the venues whose contracts the caller may read."""
        return list(filter(self.grants.has_venue, VENUES))

    def counts(self, sport: str | None = None) -> dict[Venue, int]:
        counted = select(contracts.c.venue, func.count()).where(*self._seen).group_by("venue")
        if sport:
            its_events = select(venue_events.c.event_id).where(venue_events.c.sport == sport)
            counted = counted.where(contracts.c.event_id.in_(its_events))
        return dict(self.connection.execute(counted).all())

    def by_ids(self, ids: Sequence[int]) -> Iterator[Listed]:
        for chunk in in_chunks(ids):
            yield from self.with_ids(chunk).values()

    def with_ids(self, ids: Sequence[int]) -> dict[int, Listed]:
        """Return a few hundred contracts at most, in the order of these ids."""
        found = self.connection.execute(_by_ids(self.grants), {"ids": ids})
        rows = {row[0]: row for row in found.all()}
        return {key: _listed(rows[key]) for key in ids if key in rows}

    def named(self, named: MarketReference) -> Listed | None:
        """Find a contract by its ticker, condition or slug, or by an outcome's asset id."""
        is_named = or_(contracts.c.market_id == named.market_id, contracts.c.slug == named.key)
        if adapter_of(named.venue).is_asset(named.key):
            is_named = contracts.c.body.contains(f'"{named.key}"')
        found = _LISTED.where(is_named, contracts.c.venue == named.venue, *self._seen)
        row = self.connection.execute(found.order_by(contracts.c.seen_at.desc())).first()
        return _listed(row) if row else None

    def ids_of_event(self, event_id: str) -> list[str]:
        its = select(contracts.c.market_id).where(contracts.c.event_id == event_id, *self._seen)
        return list(self.connection.scalars(its))

    def of_events(self, event_ids: Collection[str]) -> list[tuple[Listed, Terms]]:
        """Return every market of these events with its terms, in the order of their ids."""
        return self._with_terms(contracts.c.event_id, event_ids)

    def with_terms(self, market_ids: Collection[str]) -> list[tuple[Listed, Terms]]:
        return self._with_terms(contracts.c.market_id, market_ids)

    def _with_terms(
        self, column: ColumnElement[str], keys: Collection[str]
    ) -> list[tuple[Listed, Terms]]:
        found = (
            _LISTED.add_columns(contract_terms.c.body)
            .join(contract_terms, contract_terms.c.id == contracts.c.id)
            .where(is_given(column), *self._seen)
            .order_by(contracts.c.market_id)
        )
        rows = self.connection.execute(found, given(keys))
        return [(_listed(row), decode_terms(row[-1])) for row in rows]

    def terms(self, market_id: str) -> Terms:
        found = select(contract_terms.c.body).join(contracts, contracts.c.id == contract_terms.c.id)
        body = self.connection.scalar(found.where(contracts.c.market_id == market_id, *self._seen))
        return decode_terms(body) if body else Terms()

    def terms_of(self, market_ids: Collection[str]) -> dict[str, Terms]:
        found = select(contracts.c.market_id, contract_terms.c.body).join(
            contract_terms, contracts.c.id == contract_terms.c.id
        )
        return {
            market_id: decode_terms(body)
            for chunk in in_chunks(market_ids)
            for market_id, body in self.connection.execute(
                found.where(contracts.c.market_id.in_(chunk), *self._seen)
            )
        }

    def series(self, event: VenueEvent) -> tuple[Series, Evidence] | None:
        return self.cited_series([event]).get(event.event_id)

    def series_of(self, events: Collection[VenueEvent]) -> dict[str, Series]:
        return {event_id: series for event_id, (series, _) in self.cited_series(events).items()}

    def cited_series(self, events: Collection[VenueEvent]) -> dict[str, tuple[Series, Evidence]]:
        """Return the held series of these events, by the event's id."""
        if not (keys := {event.series or "" for event in events if self._has_series(event)}):
            return {}
        held = {row.key: row for row in self.connection.execute(_SERIES, given(keys))}
        return {
            event.event_id: (
                decode_series(row.body),
                Evidence(row.sha256, event.venue, row.seen_at),
            )
            for event in events
            if self._has_series(event) and (row := held.get(event.series))
        }

    def _has_series(self, event: VenueEvent) -> bool:
        return self.grants.has_venue(event.venue) and bool(
            event.series and adapter_of(event.venue).series_client
        )

    def event(self, event_id: str, now: Instant) -> ListedEvent | None:
        return self.events_of([event_id], now).get(event_id)

    def events_of(self, event_ids: Collection[str], now: Instant) -> dict[str, ListedEvent]:
        named = select(given_table(key=str)).params(given(event_ids))
        found = self._events(now, [venue_events.c.event_id.in_(named)], len(event_ids))
        return {each.event.event_id: each for each in found}

    def event_named(self, named: MarketReference, now: Instant) -> ListedEvent | None:
        is_named = [venue_events.c.slug == named.key, venue_events.c.venue == named.venue]
        return next(iter(self._events(now, is_named, 1)), None)

    def events_in(self, series: Collection[str], *, only_open: bool = False) -> list[str]:
        held = venue_events.c
        its = held.series.in_(sorted(series)), held.open_count >= int(only_open)
        found = select(held.event_id).where(*its, *of_granted_venues(held.venue, self.grants))
        return sorted(self.connection.scalars(found))

    def events(
        self,
        now: Instant,
        *,
        words: Sequence[Sequence[str]],
        sport: str | None,
        feed: str | None,
        statuses: Collection[EventStatus],
        starts_after: Instant | None,
        starts_before: Instant | None,
        limit: int,
    ) -> list[ListedEvent]:
        """Live and upcoming events by start (else by close), then the others from the latest."""
        held = venue_events.c
        conditions = has_each(held.search_text, words)
        conditions += [held.market_count > 0]
        conditions += [_status(now).in_(list(statuses))] if statuses else []
        conditions += [held.sport == sport] if sport else []
        conditions += [held.venue == feed] if feed else []
        conditions += [] if starts_after is None else [held.starts_at >= starts_after]
        conditions += [] if starts_before is None else [held.starts_at <= starts_before]
        return self._events(now, conditions, limit)

    @property
    def _seen(self) -> SqlConditions:
        return of_granted_venues(contracts.c.venue, self.grants)

    def _events(
        self, now: Instant, conditions: Sequence[ColumnElement[bool]], limit: int
    ) -> list[ListedEvent]:
        held, status = venue_events.c, _status(now)
        at = func.coalesce(held.starts_at, held.closes_at)
        order = (case((status != "finished", at)).asc().nulls_last(), at.desc().nulls_last())
        found = select(venue_events, status.label("status")).where(
            *conditions, *of_granted_venues(held.venue, self.grants)
        )
        rows = self.connection.execute(found.order_by(*order, "event_id").limit(limit))
        return [
            ListedEvent(
                decode_event(row.body),
                Evidence(row.sha256, row.venue, row.seen_at),
                row.status,
                row.closes_at,
                row.market_count or 0,
            )
            for row in rows
        ]


def _status(now: Instant) -> ColumnElement[EventStatus]:
    """Return an event's status. Past its close, only a recent snapshot shows that it trades."""
    held = venue_events.c
    is_over = and_(held.closes_at < now, held.seen_at < now - DAY)
    return case(
        (or_(held.open_count == 0, is_over), "finished"),
        (held.starts_at <= now, "live"),
        else_="upcoming",
    )


@lru_cache(maxsize=64)
def _by_ids(grants: Grants) -> Executable:
    is_wanted = contracts.c.id.in_(bindparam("ids", expanding=True))
    return _LISTED.where(is_wanted, *of_granted_venues(contracts.c.venue, grants))


def _listed(row: Row[*tuple[Any, ...]]) -> Listed:
    _, body, event, sha256, seen_at = row[:5]
    contract = decode_contract(body)
    evidence = Evidence(sha256, contract.venue, seen_at)
    return Listed(contract, decode_event(event) if event else None, evidence)
