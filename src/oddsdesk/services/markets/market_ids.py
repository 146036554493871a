"""Turns the arguments of a search into the stored markets that fit them, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from oddsdesk.matching.queries import QueryTerm, query_terms, query_words
from oddsdesk.matching.ranking import spread_out
from oddsdesk.model.amounts import float_micros
from oddsdesk.model.contracts import VENUES, ContractFilters, Sort, Venue
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import DAY, HOUR, Instant
from oddsdesk.model.words import SearchWords
from oddsdesk.services.answers import AnyCase, Paged, Text, Time
from oddsdesk.services.context import Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.markets.word_search import Ranked, rank
from oddsdesk.venues.registry import is_exact, references_in

EVERY_ROW = 2**31
_MOST_WORDS = 24
_SCREENS = ("change_24h", "volume_24h", "newest", "ends_at")
"""In these orders a ladder's rungs stand together, and so would fill a page."""
_MAY_OVERRUN, _SOON = 2 * HOUR, 2 * DAY
_ANYTHING = SearchWords()


class Filters(Paged):
    query: Text | None = Field(None, description="Everyday words, a ticker or a URL.")
    venue: Annotated[Venue, AnyCase] | None = None
    status: Annotated[Literal["open", "closed", "settled", "all"], AnyCase] = "open"
    category: Text | None = Field(None, description="A category or tag, such as Politics or NBA.")
    event_id: Text | None = None
    closes_after: Time | None = None
    closes_before: Time | None = None
    ends_before: Time | None = Field(None, description="By the expected result: +6h, today.")
    min_volume: float | None = Field(None, ge=0, le=10**12)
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
    ranked: Ranked | None = None
    unheld: Sequence[MarketReference] = ()
    """The markets that the query may name, if it is an id or a URL that is not stored."""
    is_named: bool = False
    events: Sequence[MarketReference] = ()
    """The one stored event whose markets are asked for. A sync may have brought only some."""


def find_ids(db: Transaction, query: Filters, count: int, now: Instant) -> Found:
    """Return the first `count` stored matches, and how the query was read."""
    # An open market whose expected end is long past is overdue, and is not ending soon.
    looks_ahead = query.status == "open" and (query.ends_before or query.sort == "ends_at")
    filters = ContractFilters(
        venue=query.venue,
        status=None if query.status == "all" else query.status,
        category=query.category,
        closes_after=query.closes_after,
        closes_before=query.closes_before,
        ends_after=now - _MAY_OVERRUN if looks_ahead else None,
        ends_before=query.ends_before,
        min_volume=float_micros(query.min_volume) if query.min_volume else None,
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
        return _by_words(db, typed, filters, query.sort, count, now), filters.within_events
    if named := _named(db, references, filters, now):
        return _by_name(db, named, query, count), [named.event_id] if named.event_id else []
    found = _by_words(db, references[0].key, filters, query.sort, count, now, is_a_name=True)
    why = "None is held, so the name was searched for as words."
    found.missing.insert(0, Missing(what="a market or an event of this name", why=why))
    found.unheld = references
    return found, []


def _by_words(
    db: Transaction,
    typed: str,
    filters: ContractFilters,
    sort: Sort,
    count: int,
    now: Instant,
    *,
    is_a_name: bool = False,
) -> Found:
    terms = query_terms(db.synonyms, typed) if typed else []
    if len(terms) > _MOST_WORDS:
        raise Refusal("invalid_argument", f"The query has over {_MOST_WORDS} words. Shorten it.")
    if typed and not terms:
        why = "It has no letter or digit to search for."
        return Found([], [Missing(what="the query", why=why)])
    if not terms:
        ids = _listed(db, _ANYTHING, filters, sort, count)
        return Found(ids, [] if ids else _why_none(db, terms, filters))
    filters, ranked = _rank_soonest_first(db, terms, filters, now)
    if is_a_name:  # A market that has only a part of a name is another market.
        ranked = ranked._replace(hits=[hit for hit in ranked.hits if not ranked.lacked_by(hit)])
    found = Found(_of_ranked(db, ranked, filters, sort, count), _of_the_words(db, ranked), ranked)
    if not ranked.hits or ranked.lacked_by(ranked.hits[0]):
        found.missing += _why_none(db, ranked.terms, filters)
    return found


def _rank_soonest_first(
    db: Transaction, terms: list[QueryTerm], filters: ContractFilters, now: Instant
) -> tuple[ContractFilters, Ranked]:
    """Take a word such as "tonight" as a filter, unless no market with every term then fits."""
    if filters.ends_before is None and any(it.written in query_words("soon") for it in terms):
        soon = filters._replace(ends_after=now - _MAY_OVERRUN, ends_before=now + _SOON)
        ranked = rank(db, terms, soon)
        if ranked.hits and not ranked.lacked_by(ranked.hits[0]):
            return soon, ranked._replace(is_soon=True)
    return filters, rank(db, terms, filters)


def _of_ranked(
    db: Transaction, ranked: Ranked, filters: ContractFilters, sort: Sort, count: int
) -> list[int]:
    """Return the scored markets, and then the quieter ones that have what the best one has."""
    if not ranked.hits:
        return []
    if sort != "relevance":
        return _listed(db, ranked.like_the_best, filters, sort, count)
    rows = [(hit.row.id, hit.row.group) for hit in ranked.hits]
    ids = [key for key, _ in rows] if filters.within_events else list(spread_out(rows))
    if len(ids) < count and ranked.has_more:
        ids += db.search.ids(ranked.like_the_best, filters, count + len(ids))
    return list(dict.fromkeys(ids))[:count]


def _listed(
    db: Transaction, wanted: SearchWords, filters: ContractFilters, sort: Sort, count: int
) -> list[int]:
    if sort == "relevance" and not filters.market_id:
        return db.search.ids(wanted, filters, count)
    if sort not in _SCREENS or filters.event_id or filters.within_events:
        return [key for key, _ in db.search.in_order(wanted, filters, sort, count)]
    read = count
    while True:
        rows = db.search.in_order(wanted, filters, sort, read := read * 32)
        by_event = ((key, event_id or key) for key, event_id in rows)
        ids = list(islice(spread_out(by_event, is_all=len(rows) < read), count))
        if len(ids) == count or len(rows) < read:
            return ids


def _of_the_words(db: Transaction, ranked: Ranked) -> list[Missing]:
    if ranked.unknown and not db.contracts.any():
        return []  # Nothing is held, so the words are not at fault.
    notes = [
        Missing(what=f"the word {word}", why=f"No market held has it, so it was read as: {known}.")
        for word, guesses in ranked.corrected.items()
        for known in [", ".join(guesses)]
    ]
    notes += [Missing(what=f"the word {it}", why="No market held has it.") for it in ranked.unknown]
    if ranked.hits and (lacked := ranked.lacked_by(ranked.hits[0])):
        why = f"The best lacks: {', '.join(lacked)}. Check that it is the question you mean."
        notes.append(Missing(what="a market with every word of the query", why=why))
    return notes


def _why_none(
    db: Transaction, terms: Sequence[QueryTerm], filters: ContractFilters
) -> list[Missing]:
    """Name the filter that has left out the markets with every term, if there are any."""
    wanted = SearchWords(tuple(term.spellings for term in terms if not term.is_light))
    wider = filters._replace(status=None, combos=True, ends_after=None)
    if wider != filters and db.search.has(wanted, wider):
        why = "Some of them match. Pass status=all, or combos=true."
        return [Missing(what="markets of another status, and combos", why=why)]
    tagged = ContractFilters(category=filters.category)
    if filters.category and db.contracts.any() and not db.search.has(_ANYTHING, tagged):
        why = "No market held has it as a category or a tag. Try it as a word of the query."
        return [Missing(what="the category", why=why)]
    if filters != ContractFilters(status=filters.status) and db.search.has(wanted):
        return [Missing(what="markets outside the filters", why="Some match. Pass fewer filters.")]
    return []


def _by_name(db: Transaction, named: ContractFilters, query: Filters, count: int) -> Found:
    """Find what an id names. Its status matters only where the caller states one."""
    status = named.status if "status" in query.model_fields_set else None
    found = Found(_listed(db, _ANYTHING, named._replace(status=status), query.sort, count))
    found.is_named = True
    unfiltered = ContractFilters(market_id=named.market_id, event_id=named.event_id, combos=True)
    if not found.ids and _listed(db, _ANYTHING, unfiltered, query.sort, 1):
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
