"""Lists the stored sports, sources, events and markets."""

from itertools import groupby
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from oddsdesk.model.contracts import VENUES, ListedEvent
from oddsdesk.model.events import Event, EventStatus
from oddsdesk.model.refusal import Missing
from oddsdesk.model.sources import FeedName, SourceKind, feed_rights, source_of
from oddsdesk.model.sports import sport_key
from oddsdesk.model.time import Instant, optional_time, rfc3339, seconds_since
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager, Text, Time
from oddsdesk.services.collect.on_demand import fetch_if_old
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import (
    emptiness,
    find_game,
    find_sport,
    header_of,
    search_words,
    sport_titles,
)
from oddsdesk.services.markets.events import sync_if_due
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import find_types
from oddsdesk.services.odds.lines import MarketLine
from oddsdesk.services.odds.selection import MarketFilters, select_from
from oddsdesk.services.odds.slate import SlateLoader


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
    sport: arguments.SportArgument = None


class FeedRights(TypedDict):
    feed: str
    redistributable: bool
    terms: str


class SourceRow(TypedDict):
    source: str
    title: str
    kind: SourceKind
    operator: str
    quote_count: int
    market_count: int | None
    """The number of stored contracts, for a prediction venue."""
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
    operator_names: dict[str, str] = {}
    for key, group in groupby(sorted(totals), key=lambda total: total.source):
        source, feeds = source_of(key), list(group)
        last_seen_at = max(feed.last_seen_at for feed in feeds)
        rows.append(
            SourceRow(
                source=key,
                title=source.title,
                kind=source.kind,
                operator=operator_names.setdefault(source.operator, source.operator_name),
                quote_count=sum(feed.quotes for feed in feeds),
                market_count=markets.get(key),
                first_seen_at=rfc3339(min(feed.first_seen_at for feed in feeds)),
                last_seen_at=rfc3339(last_seen_at),
                age_seconds=seconds_since(last_seen_at, pager.now),
                rights=[rights_of(feed.feed) for feed in feeds],
            )
        )
    rows.sort(key=lambda row: -row["quote_count"] - (row["market_count"] or 0))
    return pager.answer(map(Item, rows), pager.now, missing, {"total": len(rows)})


class EventsQuery(Paged):
    query: Text | None = Field(None, description="Words of the teams or the title.")
    sport: arguments.SportArgument = None
    status: Annotated[EventStatus, AnyCase] | None = None
    starts_after: Time | None = Field(None, description="RFC 3339 time, inclusive.")
    starts_before: Time | None = Field(None, description="RFC 3339 time, inclusive.")
    feed: Annotated[FeedName, BeforeValidator(lambda name: str(name).lower())] | None = None


class EventRow(TypedDict):
    event_id: str
    sport: str | None
    name: str
    home: str | None
    away: str | None
    starts_at: str | None
    start_is_date_only: bool
    status: EventStatus
    feed: str
    home_score: int | None
    away_score: int | None
    closes_at: str | None
    market_count: int | None
    """`closes_at` and `market_count` are set for a prediction venue's event."""
    linked_ids: list[str]
    """Other feeds' ids for the same game. Any of them serves as its `event_id`."""


def list_events(context: Context, query: EventsQuery) -> Answer[list[EventRow]]:
    """List upcoming and then past events, with the sportsbooks' before the venues' in each."""
    pager, gaps = Pager(query, context.clock()), sync_if_due(context, query.feed)
    if query.sport and not query.cursor and query.feed not in VENUES:
        sport, is_past = query.sport, query.status == "finished"
        gaps = [*gaps, *fetch_if_old(context, lambda _: [sport_key(sport)], results=is_past)]
    with context.store.read() as db:
        filters: dict[str, Any] = {
            "words": search_words(db, query.query or ""),
            "sport": query.sport and find_sport(db, query.sport, pager.now),
            "feed": query.feed,
            "statuses": [query.status] if query.status else [],
            "starts_after": query.starts_after,
            "starts_before": query.starts_before,
        }
        rows = _each_game_once(db, pager.now, filters, pager.offset + pager.limit + 1)
        items = [
            _event_item(db, event) if isinstance(event, Event) else _venue_event_item(event, links)
            for event, links in rows[pager.offset :]
        ]
        missing = [] if query.feed in VENUES else emptiness(db)
    if not items and not missing:
        why = "only imported and fetched events were searched; see get_history_coverage"
        missing = [Missing(what="events that the desk does not hold", why=why)]
    return pager.answer(items, pager.now, [*missing, *gaps], already_offset=True)


def _each_game_once(
    db: Transaction, now: Instant, filters: dict[str, Any], count: int
) -> list[tuple[Event | ListedEvent, list[str]]]:
    """Return each game once or, if one feed is asked for, its own events with their links."""
    linker, limit, is_of_one_feed = Linker(db, now), count, bool(filters["feed"])
    while True:
        found: list[Event | ListedEvent] = [
            *db.events.search(now, **filters, limit=limit),
            *db.contracts.events(now, **filters, limit=limit),
        ]
        found.sort(key=lambda event: event.status not in ("live", "upcoming"))
        rows: list[tuple[Event | ListedEvent, list[str]]] = []
        shown: set[str] = set()
        for event in found[:limit]:
            own_id = event.event_id if isinstance(event, Event) else event.event.event_id
            if own_id in shown or len(rows) == count:
                continue
            if isinstance(event, Event):
                game: Event | None = linker.linked(event, as_named=is_of_one_feed)
            else:
                game = linker.find(own_id)
            if game is None or (is_of_one_feed and not isinstance(event, Event)):
                rows.append((event, [key for key in (game.ids if game else ()) if key != own_id]))
            else:
                rows.append((game, []))
                shown |= set() if is_of_one_feed else set(game.ids)
        if len(rows) == count or len(found) < limit:
            return rows
        limit *= 4


class MarketsQuery(Paged):
    event_id: arguments.EventIdArgument
    market_type: Text | None = Field(None, description="Only this market type.")
    subject: arguments.SubjectArgument = None
    as_of: arguments.AsOf = None


class MarketTypeRow(TypedDict):
    market_type: str
    subject: str | None
    line: float | None
    phase: arguments.Phase
    source_count: int
    kept_out_count: int


def list_markets(context: Context, query: MarketsQuery) -> Answer[list[MarketTypeRow]]:
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        linker = Linker(db, pager.now, query.as_of)
        typed = query.market_type or arguments.ALL_TYPES
        (game,) = SlateLoader(linker).load([find_game(linker, query.event_id)], typed, None)
    types = find_types(game.market_types, typed, linker.moment)
    selection = select_from(game.event, game.views, MarketFilters(subject=query.subject))
    meta = selection.meta | {"market_types": types, "total": len(selection.lines)}
    return pager.answer(map(_market_item, selection.lines), selection.as_of, selection.notes, meta)


def rights_of(feed: str) -> FeedRights:
    rights = feed_rights()[feed]
    return FeedRights(feed=feed, redistributable=rights.redistributable, terms=rights.terms)


def _event_item(db: Transaction, event: Event) -> Item[EventRow]:
    known = db.events.as_known([event], event.last_listed_at).get(event.event_id)
    held = None if known else db.contracts.event(event.event_id, event.last_listed_at)
    row = EventRow(
        **header_of(event),
        status=event.status,
        feed=event.feed,
        home_score=event.home_score,
        away_score=event.away_score,
        closes_at=optional_time(held.closes_at) if held else None,
        market_count=held.market_count if held else None,
        linked_ids=event.ids[1:],
    )
    return Item(row, [known[1]] if known else [held.evidence] if held else [])


def _venue_event_item(held: ListedEvent, linked_ids: list[str]) -> Item[EventRow]:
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
        linked_ids=linked_ids,
    )
    return Item(row, [held.evidence])


def _market_item(market: MarketLine) -> Item[MarketTypeRow]:
    row = MarketTypeRow(
        market_type=market.view.market_type,
        subject=market.subject,
        line=market.line,
        phase=market.view.phase,
        source_count=len(market.usable),
        kept_out_count=len(market.quotes) - len(market.usable),
    )
    return Item(row, [seen for item in market.quotes for seen in item.snapshot.captures])
