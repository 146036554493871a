"""`search_markets` finds contracts by words, ticker or URL."""

from collections.abc import Iterator, Mapping
from functools import partial
from threading import Thread
from typing import NotRequired, cast

from oddsdesk.model.contracts import (
    Listed,
    SyncState,
    Venue,
)
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant, monotonic_seconds
from oddsdesk.services.answers import DEFAULT_LIMIT, Answer, Item, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.completeness import is_complete, partial_catalogues, unsearched
from oddsdesk.services.markets.events import start_due_syncs
from oddsdesk.services.markets.finding import look_up, start_renewals
from oddsdesk.services.markets.market_ids import Filters, Found, find_ids
from oddsdesk.services.markets.own_search import OWN_SEARCH_SECONDS, start_own_searches
from oddsdesk.services.markets.rows import MarketRow, is_stale, market_row
from oddsdesk.services.markets.session import FIRST_WAIT_SECONDS, VenueSession, why_not_called
from oddsdesk.services.markets.word_search import Ranked

_BUSIEST_FIRST = ("relevance", "volume", "volume_24h")

Page = dict[int, Listed]


class FoundRow(MarketRow):
    lacks: NotRequired[list[str]]
    """The words of the query that the market does not have."""


def search_markets(context: Context, query: Filters) -> Answer[list[FoundRow]]:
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
    stale = [each.contract for each in page.values() if is_stale(each, context.clock())]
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
    meta |= _how_it_was_read(found.ranked) if found.ranked else {}
    return pager.answer(_items(found, page, now), now, missing, meta, already_offset=True)


def _items(found: Found, page: Page, now: Instant) -> Iterator[Item[FoundRow]]:
    for key, listed in page.items():
        row = cast(FoundRow, market_row(listed, now))
        if found.ranked and (lacks := found.ranked.lacked_by_id(key)):
            row["lacks"] = lacks
        yield Item(row, [listed.evidence])


def _how_it_was_read(ranked: Ranked) -> dict[str, object]:
    """Return each term with the other spellings in which the best few markets have it."""
    read_as = {
        term.written: [each for each in dict.fromkeys(found) if each and each != term.same[0]]
        for at, term in enumerate(ranked.terms)
        for found in [(hit.found[at] for hit in ranked.hits[:DEFAULT_LIMIT])]
    }
    meta: dict[str, object] = {"read_as": read_as}
    meta |= {"corrected": ranked.corrected} if ranked.corrected else {}
    return meta | ({"only_ending_soon": True} if ranked.is_soon else {})


def _read(
    context: Context, query: Filters, pager: Pager
) -> tuple[dict[Venue, SyncState], Found, Page]:
    with context.store.read() as db:
        found = find_ids(db, query, pager.offset + pager.limit + 1, pager.now)
        return db.venues.syncs(), found, db.contracts.with_ids(found.ids[pager.offset :])


def _current(context: Context, query: Filters, pager: Pager, found: Found) -> Page:
    """Search again, since a renewed listing may have changed its place or left the filters.

    A row that has risen above this page stays on it, because no earlier page showed it.
    """
    shown = set(found.ids[: pager.offset])
    with context.store.read() as db:
        ids = find_ids(db, query, pager.offset + pager.limit + 1, pager.now).ids
        return db.contracts.with_ids([key for key in ids if key not in shown])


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
