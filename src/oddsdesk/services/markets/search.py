"""`search_markets` finds contracts by words, ticker or URL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Thread
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from oddsdesk.model.contracts import (
    VENUES,
    ContractFilters,
    Listed,
    Sort,
    SyncState,
    Venue,
)
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import Instant, monotonic_seconds
from oddsdesk.model.words import SearchWords, is_correctable, one_slip_from, query_words
from oddsdesk.services.answers import Answer, AnyCase, Item, Paged, Pager, Text, Time
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.completeness import is_complete, partial_catalogues, unsearched
from oddsdesk.services.markets.events import start_due_syncs
from oddsdesk.services.markets.finding import look_up, start_renewals
from oddsdesk.services.markets.own_search import OWN_SEARCH_SECONDS, start_own_searches
from oddsdesk.services.markets.rows import MarketRow, is_stale, market_row
from oddsdesk.services.markets.session import FIRST_WAIT_SECONDS, VenueSession, why_not_called
from oddsdesk.venues.registry import is_exact, references_in

_MOST_WORDS = 24
_BUSIEST_FIRST = ("relevance", "volume", "volume_24h")
_FEWEST_WORDS_TO_LACK_ONE = 3


class Filters(Paged):
    query: Text | None = Field(None, description="Words, a ticker or a URL.")
    venue: Annotated[Venue, AnyCase] | None = None
    status: Annotated[Literal["open", "closed", "settled", "all"], AnyCase] = "open"
    category: Text | None = Field(None, description="A category or tag, such as Politics or NBA.")
    event_id: Text | None = None
    closes_after: Time | None = None
    closes_before: Time | None = None
    sort: Annotated[Sort, AnyCase] = "relevance"
    combos: bool = Field(False, description="Include Kalshi's parlays.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        after, before = self.closes_after, self.closes_before
        if after is not None and before is not None and after > before:
            raise ValueError("closes_after is after closes_before")
        return self

    @property
    def venues(self) -> Sequence[Venue]:
        return [self.venue] if self.venue else VENUES


@dataclass
class Found:
    ids: list[int]
    missing: list[Missing] = field(default_factory=list)
    corrected: dict[str, list[str]] = field(default_factory=dict)
    unheld: Sequence[MarketReference] = ()
    """The markets that the query may name, if it is an id or a URL that is not stored."""
    is_named: bool = False
    events: Sequence[MarketReference] = ()
    """The one stored event whose markets are asked for. A sync may have brought only some."""


def search_markets(context: Context, query: Filters) -> Answer[list[MarketRow]]:
    pager, session = Pager(query, context.clock()), VenueSession(context)
    states, found, page = _read(context, query, pager)
    syncs = start_due_syncs(context, states)
    # Only a first page asks: what it adds would shift the rows of later ones.
    asked = [] if query.cursor else _ask_venues(session, query, found, states, pager.limit)
    if syncs or asked:
        began = monotonic_seconds()
        wait_for([*syncs.values(), *asked], FIRST_WAIT_SECONDS)
        wait_for(asked, began + OWN_SEARCH_SECONDS - monotonic_seconds())
        if any(job.is_alive() for job in asked):
            session.note("the venue's own answer to this query", "It is not in yet. Ask again.")
        states, found, page = _read(context, query, pager)
    stale = [each.contract for each in page if is_stale(each, context.clock())]
    if renewals := start_renewals(session, stale):
        wait_for(renewals, FIRST_WAIT_SECONDS)
        page = _current(context, query, pager, found)
    now, gaps = context.clock(), unsearched(context, states, query.venues)
    missing = [*gaps, *session.missing, *found.missing]
    if query.status != "open":
        days = context.settings.catalogue_closed_days
        why = f"Even a full sync reaches back only {days} day(s). Any id or URL can be read."
        missing.append(Missing(what="markets that closed earlier", why=why))
    meta: dict[str, object] = {"complete": not gaps}
    partial_ones = partial_catalogues(context, states, query.venues)
    meta |= {"partial_catalogues": partial_ones} if partial_ones else {}
    meta |= {"corrected": found.corrected} if found.corrected else {}
    items = (Item(market_row(listed, now), [listed.evidence]) for listed in page)
    return pager.answer(items, now, missing, meta, already_offset=True)


def find_ids(db: Transaction, query: Filters, count: int, now: Instant) -> Found:
    """Return the first `count` stored matches, and any corrections made to the query."""
    filters = ContractFilters(
        venue=query.venue,
        status=None if query.status == "all" else query.status,
        category=query.category,
        closes_after=query.closes_after,
        closes_before=query.closes_before,
        combos=query.combos,
        within_events=_venue_events(db, query.event_id, now) if query.event_id else (),
    )
    found, event_ids = _find(db, query, filters, count, now)
    if len(event_ids) == 1 and (held := db.contracts.event(event_ids[0], now)):
        found.events = [MarketReference(held.event.venue, held.event.slug, is_event=True)]
    return found


def _find(
    db: Transaction, query: Filters, filters: ContractFilters, count: int, now: Instant
) -> tuple[Found, Sequence[str]]:
    """Return the matches, and the events to which the search was narrowed."""
    typed = query.query or ""
    references = references_in(typed) if is_exact(typed) else []
    if not references:
        return _by_words(db, typed, filters, query.sort, count), filters.within_events
    if named := _named(db, references, filters, now):
        return _by_name(db, named, query, count), [named.event_id] if named.event_id else []
    found = _by_words(db, references[0].key, filters, query.sort, count)
    why = "None is held, so the name was searched for as words."
    found.missing.insert(0, Missing(what="a market or an event of this name", why=why))
    found.unheld = references
    return found, []


def _by_words(
    db: Transaction, typed: str, filters: ContractFilters, sort: Sort, count: int
) -> Found:
    words = query_words(typed)
    if len(words) > _MOST_WORDS:
        raise Refusal("invalid_argument", f"The query has over {_MOST_WORDS} words. Shorten it.")
    if typed and not words:
        return Found(
            [], [Missing(what="the query", why="It has no letter or digit to search for.")]
        )
    wanted = SearchWords(tuple((word,) for word in words))
    found = Found(db.search.find(wanted, filters, sort, count))
    return found if found.ids else _more_loosely(db, words, filters, sort, count)


def _by_name(db: Transaction, named: ContractFilters, query: Filters, count: int) -> Found:
    """Find what an id names. Its status matters only where the caller states one."""
    status = named.status if "status" in query.model_fields_set else None
    found = Found(db.search.find(SearchWords(), named._replace(status=status), query.sort, count))
    found.is_named = True
    unfiltered = ContractFilters(market_id=named.market_id, event_id=named.event_id, combos=True)
    if not found.ids and db.search.find(SearchWords(), unfiltered, query.sort, 1):
        why = "It is held, but does not fit the other arguments. Search for it without them."
        found.missing.append(Missing(what="the market or event of this name", why=why))
    return found


def _venue_events(db: Transaction, event_id: str, now: Instant) -> tuple[str, ...]:
    """Return a venue's event by itself, or all the venues' events on an odds feed's game."""
    if db.contracts.event(event_id, now):
        return (event_id,)
    game = Linker(db, now).find(event_id)
    if game is None or not game.venue_events:
        raise Refusal(
            "not_found",
            "No venue's event has this id or is linked to it. See list_events.",
        )
    return tuple(game.venue_events)


def _more_loosely(
    db: Transaction, words: list[str], filters: ContractFilters, sort: Sort, count: int
) -> Found:
    """Search again with unknown words corrected and, failing that, with one word left out."""
    if not db.search.find(SearchWords(), ContractFilters(combos=True), sort, 1):
        return Found([])  # Nothing is held, so the words are not at fault.
    unknown = [word for word in words if not db.search.knows(word)]
    guesses = {
        word: db.search.spelled_so(one_slip_from(word)) or db.search.beginning_with(word)
        for word in filter(is_correctable, unknown)
    }
    found = Found([], corrected={word: known for word, known in guesses.items() if known})
    for word in unknown:
        why = "No market held has it. Try another name: Kalshi calls most teams by their city."
        if known := found.corrected.get(word):
            why = f"No market held has it, so it was read as: {', '.join(known)}."
        found.missing.append(Missing(what=f"the word {word}", why=why))
    wanted = SearchWords(tuple(tuple(found.corrected.get(word, [word])) for word in words))
    found.ids = db.search.find(wanted, filters, sort, count)
    if found.ids:
        return found
    wider = filters._replace(status=None, combos=True)
    if wider != filters and db.search.find(wanted, wider, "relevance", 1):
        why = "Some of them match. Pass status=all, or combos=true."
        found.missing.append(Missing(what="markets of another status, and combos", why=why))
    elif len(words) >= _FEWEST_WORDS_TO_LACK_ONE:
        found.ids = db.search.find(wanted._replace(may_lack=1), filters, sort, count)
        why = "No market held has them all. These lack one."
        found.missing += [Missing(what="one word of the query", why=why)] if found.ids else []
    if filters.category and not db.search.find(
        SearchWords(), ContractFilters(category=filters.category), "relevance", 1
    ):
        why = "No market held has it as a category or a tag. Try it as a word of the query."
        found.missing.append(Missing(what="the category", why=why))
    return found


def _named(
    db: Transaction, references: Sequence[MarketReference], filters: ContractFilters, now: Instant
) -> ContractFilters | None:
    """Narrow the filters to the market or the event that an id or an address names."""
    anything = filters._replace(combos=True)
    for named in references:
        if not named.is_event and (listed := db.contracts.named(named)):
            return anything._replace(market_id=listed.contract.market_id)
        if held := db.contracts.event_named(named, now):
            return anything._replace(event_id=held.event.event_id)
    return None


def _read(
    context: Context, query: Filters, pager: Pager
) -> tuple[dict[Venue, SyncState], Found, list[Listed]]:
    with context.store.read() as db:
        found = find_ids(db, query, pager.offset + pager.limit + 1, pager.now)
        return db.venues.syncs(), found, list(db.contracts.by_ids(found.ids[pager.offset :]))


def _current(context: Context, query: Filters, pager: Pager, found: Found) -> list[Listed]:
    """Search again, since a renewed listing may have changed its place or left the filters.

    A row that has risen above this page stays on it, because no earlier page showed it.
    """
    shown = set(found.ids[: pager.offset])
    with context.store.read() as db:
        ids = find_ids(db, query, pager.offset + pager.limit + 1, pager.now).ids
        return list(db.contracts.by_ids([key for key in ids if key not in shown]))


def _ask_venues(
    session: VenueSession,
    query: Filters,
    found: Found,
    states: Mapping[Venue, SyncState],
    limit: int,
) -> list[Thread]:
    """Ask for what a sync has not brought, by name and through the venues' own searches.

    Busy markets rank first and a sync brings those, so a full page of them needs no search.
    """
    context, now = session.context, session.context.clock()
    partial_ones = [venue for venue in query.venues if not is_complete(states[venue], now)]
    references = [
        named
        for named in (*found.unheld, *(e for e in found.events if e.venue in partial_ones))
        if named.venue in query.venues and not why_not_called(context, named.venue)
    ]
    has_page = len(found.ids) > limit and not found.missing and query.sort in _BUSIEST_FIRST
    venues = [
        venue
        for venue in (query.venues if query.query and not found.is_named else ())
        if query.status != "open"
        or (venue in partial_ones and not (has_page and states[venue].last))
    ]
    jobs = start_own_searches(session, query.query or "", venues, open_only=query.status == "open")
    if references:
        look = partial(look_up, session, references)
        jobs += filter(None, [context.jobs.start(f"look-up {id(session)}", look)])
    return jobs
