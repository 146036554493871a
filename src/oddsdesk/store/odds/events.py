"""Reads events as they are known now, and as they were known at any earlier moment."""

from collections.abc import Collection, Iterable, Sequence, Set
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    ScalarSelect,
    Select,
    and_,
    bindparam,
    case,
    delete,
    func,
    or_,
    select,
)

from oddsdesk.model.access import Grants
from oddsdesk.model.events import Event, EventStatus
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.records import SportTotals
from oddsdesk.model.time import DAY, HOUR, MINUTE, Instant
from oddsdesk.store.core.given import given, given_table, is_given
from oddsdesk.store.core.grants import GrantedQueries
from oddsdesk.store.core.rows import has_each, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.odds.grants import seen_events
from oddsdesk.store.odds.tables import events, listings

_SLIDE = HOUR
_MARKETS_MAY_CLOSE_EARLY = 15 * MINUTE
_SHORTEST_GAME = 90 * MINUTE
_USUAL_GAME = 4 * HOUR
_LONGEST_GAME = 5 * DAY
_STILL_LISTED = 15 * MINUTE

_now = bindparam("now", type_=BigInteger)
_slid = events.c.starts_at - events.c.first_starts_at >= _SLIDE
# One saved response may have been filtered, so it counts only against an event that slid.
_gone_at = (
    select(captures.c.captured_at)
    .where(
        captures.c.roster_of == events.c.sport,
        captures.c.captured_at > events.c.last_listed_at,
        captures.c.feed == events.c.feed,
        captures.c.visible,
        or_(captures.c.roster_is_whole, _slid),
    )
    .order_by(captures.c.captured_at)
    .limit(1)
    .scalar_subquery()
)
_too_soon = events.c.starts_at + case((_slid, _SHORTEST_GAME), else_=-_MARKETS_MAY_CLOSE_EARLY)
_listed_lately = and_(
    events.c.last_listed_at > _now - _STILL_LISTED, events.c.starts_at > _now - _LONGEST_GAME
)
_status = case(
    (events.c.completed, "finished"),
    (and_(events.c.last_listed_at <= events.c.starts_at, _gone_at < _too_soon), "vanished"),
    (events.c.starts_at > _now, "upcoming"),
    (
        and_(or_(events.c.starts_at > _now - _USUAL_GAME, _listed_lately), _gone_at.is_(None)),
        "live",
    ),
    else_="finished",
)
_EVENTS = select(*(events.c[name] for name in Event._fields[:-2]), _status.label("status"))

_ACCOUNT = ("name", "home", "away", "starts_at", "start_is_date_only")
_asked = given_table(event_id=str, moment=int)


class Events(GrantedQueries):
    def get(self, event_id: str, now: Instant) -> Event | None:
        return self.named({event_id}, now).get(event_id)

    def named(self, ids: Set[str], now: Instant) -> dict[str, Event]:
        """Return the event of each id, which may be its feed's own."""
        found: dict[str, Event] = {}
        own = {key for key in ids if key.startswith("evt_")}
        for column, keys in (("event_id", own), ("feed_key", ids - own)):
            if keys:
                query = _events_by(column, self.grants)
                for row in self.connection.execute(query, given(keys) | {"now": now}).all():
                    event = Event._make((*row, ()))
                    found.setdefault(getattr(event, column), event)
        return found

    def as_known(self, held: Iterable[Event], moment: Instant) -> dict[str, tuple[Event, Evidence]]:
        """Return each event with the teams and start of its last listing by then."""
        by_id, found = {event.event_id: event for event in held}, {}
        for row in self.connection.execute(_listings_then(), given((k, moment) for k in by_id)):
            then = by_id[row.event_id]._replace(
                **{name: getattr(row, name) for name in _ACCOUNT},
                last_listed_at=row.known_at,
                completed=False,
                home_score=None,
                away_score=None,
                status="upcoming" if row.starts_at > moment else "live",
            )
            found[row.event_id] = then, Evidence(row.sha256, then.feed, row.known_at)
        return found

    def search(
        self,
        now: Instant,
        *,
        words: Sequence[Sequence[str]] = (),
        sport: str | None = None,
        feed: str | None = None,
        statuses: Collection[EventStatus] = (),
        starts_after: Instant | None = None,
        starts_before: Instant | None = None,
        listed_by: Instant | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> list[Event]:
        """Return live and upcoming events by start, then the others, latest first."""
        text = events.c.search_text + " " + events.c.sport
        conditions = has_each(text, words)
        conditions += seen_events(self.grants)
        if sport:
            conditions.append(events.c.sport == sport)
        if feed:
            conditions.append(events.c.feed == feed)
        if statuses:
            conditions.append(_status.in_(list(statuses)))
        if starts_after is not None:
            conditions.append(events.c.starts_at >= starts_after)
        if starts_before is not None:
            conditions.append(events.c.starts_at <= starts_before)
        if listed_by is not None:
            conditions.append(events.c.first_listed_at <= listed_by)
        ahead = case((_status.in_(["live", "upcoming"]), events.c.starts_at))
        order = (ahead.asc().nulls_last(), events.c.starts_at.desc(), events.c.name, "event_id")
        found = _EVENTS.where(*conditions).order_by(*order).offset(offset).limit(limit)
        return [Event._make((*row, ())) for row in self.connection.execute(found, {"now": now})]

    def any(self) -> bool:
        found = select(events.c.event_id).where(*seen_events(self.grants))
        return self._text(found.limit(1)) is not None

    def sport_totals(self, now: Instant) -> list[SportTotals]:
        upcoming = func.count().filter(events.c.starts_at > _now, _status == "upcoming")
        totals = select(events.c.sport, events.c.feed, func.count(), upcoming)
        grouped = (
            totals.where(*seen_events(self.grants))
            .group_by("sport", "feed")
            .order_by("sport", "feed")
        )
        return [SportTotals(*row) for row in self.connection.execute(grouped, {"now": now})]

    def derive(self, event_ids: Iterable[str]) -> None:
        """Recompute these events from their visible listings."""
        for chunk in in_chunks(event_ids):
            self.connection.execute(delete(events).where(events.c.event_id.in_(chunk)))
            derived = _derived(chunk)
            names = list(derived.selected_columns.keys())
            self.connection.execute(events.insert().from_select(names, derived))


@lru_cache(maxsize=256)
def _events_by(column: str, grants: Grants) -> Select[*tuple[Any, ...]]:
    return _EVENTS.where(is_given(events.c[column]), *seen_events(grants))


@cache
def _listings_then() -> Select[*tuple[Any, ...]]:
    return (
        select(
            *(listings.c[name] for name in ("event_id", "known_at", *_ACCOUNT)), captures.c.sha256
        )
        .select_from(_asked)
        .join(listings, listings.c.id == _one_listing(_asked.c.event_id, by=_asked.c.moment))
        .join(captures)
    )


def _derived(event_ids: list[str]) -> Select[*tuple[Any, ...]]:
    ids = (
        select(listings.c.event_id).where(listings.c.event_id.in_(event_ids)).distinct().subquery()
    )
    last, first, result = (listings.alias(name) for name in ("last", "first", "result"))
    copied = ("event_id", "feed_key", "sport", "search_text", *_ACCOUNT)
    swapped = result.c.home == last.c.away
    return (
        select(
            *(last.c[name] for name in copied),
            captures.c.feed,
            first.c.starts_at.label("first_starts_at"),
            first.c.known_at.label("first_listed_at"),
            last.c.known_at.label("last_listed_at"),
            result.c.id.is_not(None).label("completed"),
            case((swapped, result.c.away_score), else_=result.c.home_score).label("home_score"),
            case((swapped, result.c.home_score), else_=result.c.away_score).label("away_score"),
        )
        .select_from(ids)
        .join(last, last.c.id == _one_listing(ids.c.event_id))
        .join(first, first.c.id == _one_listing(ids.c.event_id, oldest=True))
        .join(captures, captures.c.id == last.c.capture_id)
        .outerjoin(result, result.c.id == _one_listing(ids.c.event_id, completed=True))
    )


def _one_listing(
    event_id: ColumnElement[str],
    *,
    oldest: bool = False,
    completed: bool = False,
    by: ColumnElement[int] | None = None,
) -> ScalarSelect[int]:
    """Select an event's last or first listing. The hash settles ties, so import order cannot."""
    listing, capture = listings.alias(), captures.alias()
    keys = (listing.c.known_at, capture.c.captured_at, capture.c.sha256)
    return (
        select(listing.c.id)
        .join(capture, capture.c.id == listing.c.capture_id)
        .where(listing.c.event_id == event_id, capture.c.visible)
        .where(*([listing.c.completed] if completed else []))
        .where(*([] if by is None else [listing.c.known_at <= by]))
        .order_by(*(key.asc() if oldest else key.desc() for key in keys))
        .limit(1)
        .correlate_except(listing, capture)
        .scalar_subquery()
    )
