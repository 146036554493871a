"""What is held: sports, sources, events and markets."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from oddsdesk.model.contracts import VENUES, ListedEvent
from oddsdesk.model.events import Event, Status
from oddsdesk.model.refusal import Missing
from oddsdesk.model.sources import RIGHTS, Kind, source_of
from oddsdesk.model.time import rfc3339, seconds_since
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager, Text, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import (
    emptiness,
    find_event,
    find_sport,
    header_of,
    search_words,
    sport_titles,
)
from oddsdesk.services.markets.events import begin_reading
from oddsdesk.services.markets.rows import optional_time
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import find_types
from oddsdesk.services.odds.lines import Line
from oddsdesk.services.odds.selection import MarketFilters, select_from
from oddsdesk.services.odds.view import view_of

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


class SportsQuery(Paged):
    pass


class SportRow(TypedDict):
    sport: str
    title: str
    feeds: list[str]
    event_count: int
    upcoming_count: int
    last_seen_at: str | None
    age_seconds: int | None


def list_sports(context: Context, query: SportsQuery) -> Answer[list[SportRow]]:
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        titles, totals = sport_titles(db, pager.now), db.events.sport_totals(pager.now)
        last_seen, missing = db.captures.last_seen_by_sport(), emptiness(db)
    rows = [
        SportRow(
            sport=sport,
            title=title,
            feeds=[held.feed for held in totals if held.sport == sport],
            event_count=sum(held.events for held in totals if held.sport == sport),
            upcoming_count=sum(held.upcoming for held in totals if held.sport == sport),
            last_seen_at=rfc3339(last_seen[sport]) if sport in last_seen else None,
            age_seconds=seconds_since(last_seen[sport], pager.now) if sport in last_seen else None,
        )
        for sport, title in titles.items()
    ]
    rows.sort(key=lambda row: (-row["upcoming_count"], -row["event_count"], row["sport"]))
    return pager.answer(map(Item, rows), pager.now, missing, {"total": len(rows)})


class SourcesQuery(Paged):
    sport: arguments.Sport = None


class FeedRights(TypedDict):
    feed: str
    redistributable: bool
    terms: str


class SourceRow(TypedDict):
    source: str
    title: str
    kind: Kind
    operator: str
    quote_count: int
    market_count: int | None
    """The contracts held of a prediction venue."""
    first_seen_at: str
    last_seen_at: str
    age_seconds: int
    rights: list[FeedRights]


def list_sources(context: Context, query: SourcesQuery) -> Answer[list[SourceRow]]:
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        sport = query.sport and find_sport(db, query.sport, pager.now)
        markets = {str(venue): count for venue, count in db.contracts.counts(sport).items()}
        venues = [each for each in db.captures.venue_totals() if not sport or each.feed in markets]
        totals, missing = db.captures.source_totals(sport) + venues, emptiness(db)
    rows = []
    for key, group in groupby(sorted(totals), key=lambda total: total.source):
        source, feeds = source_of(key), list(group)
        last_seen_at = max(feed.last_seen_at for feed in feeds)
        rows.append(
            SourceRow(
                source=key,
                title=source.title,
                kind=source.kind,
                operator=source.operator,
                quote_count=sum(feed.quotes for feed in feeds),
                market_count=markets.get(key),
                first_seen_at=rfc3339(min(feed.first_seen_at for feed in feeds)),
                last_seen_at=rfc3339(last_seen_at),
                age_seconds=seconds_since(last_seen_at, pager.now),
                rights=[_rights(feed.feed) for feed in feeds],
            )
        )
    rows.sort(key=lambda row: -row["quote_count"] - (row["market_count"] or 0))
    return pager.answer(map(Item, rows), pager.now, missing, {"total": len(rows)})


Feed = Literal["the-odds-api", "football-data", "csv", "kalshi", "polymarket"]


class EventsQuery(Paged):
    query: Text | None = Field(None, description="Words of the teams or the title.")
    sport: arguments.Sport = None
    status: Annotated[Status, AnyCase] | None = None
    starts_after: Time | None = Field(None, description="RFC 3339 time, inclusive.")
    starts_before: Time | None = Field(None, description="RFC 3339 time, inclusive.")
    feed: Annotated[Feed, BeforeValidator(lambda name: str(name).lower())] | None = None


class EventRow(TypedDict):
    event_id: str
    sport: str | None
    name: str
    home: str | None
    away: str | None
    starts_at: str | None
    start_is_date_only: bool
    status: Status
    feed: str
    home_score: int | None
    away_score: int | None
    closes_at: str | None
    market_count: int | None
    """These two are stated for a prediction venue's event."""


def list_events(context: Context, query: EventsQuery) -> Answer[list[EventRow]]:
    """Among those to come and among those past, the sportsbooks' go before the venues'."""
    pager, gaps = Pager(query, context.clock()), begin_reading(context, query.feed)
    with context.store.read() as db:
        filters: dict[str, Any] = {
            "words": search_words(query.query or ""),
            "sport": query.sport and find_sport(db, query.sport, pager.now),
            "feed": query.feed,
            "statuses": [query.status] if query.status else [],
            "starts_after": query.starts_after,
            "starts_before": query.starts_before,
            "limit": pager.offset + pager.limit + 1,
        }
        events: list[Event | ListedEvent] = [
            *db.events.search(pager.now, **filters),
            *db.contracts.events(pager.now, **filters),
        ]
        events.sort(key=lambda event: event.status not in ("live", "upcoming"))
        items = [
            _event_item(db, event) if isinstance(event, Event) else _venue_event_item(event)
            for event in events[pager.offset : filters["limit"]]
        ]
        missing = [] if query.feed in VENUES else emptiness(db)
    if not items and not missing:
        why = "only imported and fetched events were searched; see get_history_coverage"
        missing = [Missing(what="events that the desk does not hold", why=why)]
    return pager.answer(items, pager.now, [*missing, *gaps], already_offset=True)


class MarketsQuery(Paged):
    event_id: arguments.EventId
    market_type: Text | None = Field(None, description="Only this market type.")
    subject: arguments.Subject = None
    as_of: arguments.AsOf = None


class MarketRow(TypedDict):
    market_type: str
    subject: str | None
    line: float | None
    phase: arguments.Phase
    source_count: int
    kept_out_count: int


def list_markets(context: Context, query: MarketsQuery) -> Answer[list[MarketRow]]:
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        event = find_event(db, query.event_id, pager.now, query.as_of)
        moment = pager.now if query.as_of is None else query.as_of
        types = find_types(db, event, query.market_type or arguments.ALL_TYPES, moment)
        views = [view_of(db, event, key, pager.now, query.as_of) for key in types]
    selection = select_from(event, views, MarketFilters(subject=query.subject))
    meta = selection.meta | {"market_types": types, "total": len(selection.lines)}
    return pager.answer(map(_market_item, selection.lines), selection.as_of, selection.notes, meta)


def _rights(feed: str) -> FeedRights:
    return FeedRights(
        feed=feed, redistributable=RIGHTS[feed].redistributable, terms=RIGHTS[feed].terms
    )


def _event_item(db: "Transaction", event: Event) -> Item[EventRow]:
    known = db.events.as_known(event, event.last_listed_at)
    row = EventRow(
        **header_of(event),
        status=event.status,
        feed=event.feed,
        home_score=event.home_score,
        away_score=event.away_score,
        closes_at=None,
        market_count=None,
    )
    return Item(row, [known[1]] if known else [])


def _venue_event_item(held: ListedEvent) -> Item[EventRow]:
    event = held.event
    row = EventRow(
        event_id=event.event_id,
        sport=event.sport,
        name=event.title,
        home=None,
        away=None,
        starts_at=optional_time(event.starts_at),
        start_is_date_only=False,
        status=held.status,
        feed=event.venue,
        home_score=None,
        away_score=None,
        closes_at=optional_time(held.closes_at),
        market_count=held.market_count,
    )
    return Item(row, [held.evidence])


def _market_item(market: Line) -> Item[MarketRow]:
    row = MarketRow(
        market_type=market.view.market_type,
        subject=market.subject,
        line=market.line,
        phase=market.view.phase,
        source_count=len(market.usable),
        kept_out_count=len(market.quotes) - len(market.usable),
    )
    return Item(row, [item.sighting.evidence for item in market.quotes])
