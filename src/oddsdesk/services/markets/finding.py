"""Resolves what a caller typed to a market and an outcome, or offers alternatives."""

from collections.abc import Sequence
from functools import partial
from threading import Thread
from typing import Annotated

from pydantic import Field

from oddsdesk.model.contracts import (
    YES_NO,
    Contract,
    ContractFilters,
    Listed,
    ListedEvent,
    VenueEvent,
)
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import HOUR
from oddsdesk.model.venues import VENUES, Venue
from oddsdesk.model.words import SearchWords
from oddsdesk.services.answers import Text
from oddsdesk.services.context import Context
from oddsdesk.services.markets.rows import is_stale
from oddsdesk.services.markets.session import VenueSession, expected_venues, why_not_called
from oddsdesk.venues.registry import adapter_of, references_in
from oddsdesk.venues.requests import if_found

MarketId = Annotated[str, Field(max_length=1000, description="An id, ticker, slug or URL.")]
ContractOutcome = Annotated[Text | None, Field(description="Its name. Default: the first (Yes).")]

NO_LISTING = "No listing of this market is held."

_ALTERNATIVES = 100
_IN_ONE_REQUEST = 100
_LISTING = "the market's listing"
_UNNAMED = ("first outcome", "second outcome")


def find_market(session: VenueSession, typed: str, max_age: int | None = HOUR) -> Listed:
    """Return the named market, asking its venue if it is not stored or is older than `max_age`."""
    context, references = session.context, references_in(typed)
    with context.jobs.lock_for(f"finding {typed}"):
        if listed := _held(context, references):
            return _refreshed(session, listed, max_age)
        look_up(session, [] if typed.startswith("evt_") else references)
        if listed := _held(context, references):
            return _with_event(session, listed)
    if listed := _known_by_records(session, references):
        return listed
    if event := held_event(context, typed):
        return _refreshed(session, _only_market(session, event), max_age)
    if session.failure:
        raise session.nothing_held("market of this name")
    raise Refusal("not_found", "No market has this name. search_markets finds ids by words.")


def held_event(context: Context, typed: str) -> ListedEvent | None:
    """Return the stored event that has this id, ticker, slug or URL."""
    now = context.clock()
    with context.store.read() as db:
        events = [db.contracts.event(typed, now)]
        events += [db.contracts.event_named(named, now) for named in references_in(typed)]
    return next(filter(None, events), None)


def renew_event(session: VenueSession, event: VenueEvent) -> None:
    """Read an event again, with all of its markets."""
    look_up(session, [MarketReference(event.venue, event.slug, is_event=True)])


def look_up(session: VenueSession, references: Sequence[MarketReference]) -> None:
    """Fetch and store the first of the references that a venue knows."""
    expected = expected_venues(session.context, [*{named.venue for named in references}])
    for named in (each for each in references if each.venue in expected):
        with session.or_from_store(_LISTING):
            if adapter_of(named.venue).client.look_up(session.asker(named.venue), named):
                return
        if session.failure and session.failure.code != "not_configured":
            return


def held_market(session: VenueSession, market_id: str) -> Listed | None:
    """Return the stored market with this id, without calling a venue."""
    references = references_in(market_id)
    return _held(session.context, references) or _known_by_records(session, references)


def has_listing(context: Context, contract: Contract) -> bool:
    """Whether the listing is stored. A market may be known only by its tape, book or history."""
    return _held(context, [MarketReference(contract.venue, contract.key)]) is not None


def find_outcome(contract: Contract, typed: str | None) -> int:
    """Return the named outcome's index. Yes and No never mean a team, which would be a guess."""
    if typed is None:
        return 0
    if typed in contract.assets:
        return contract.assets.index(typed)
    names = [fold(name) for name in contract.outcomes]
    if names.count(fold(typed)) == 1:
        return names.index(fold(typed))
    raise Refusal(
        "invalid_argument",
        "This market has no such outcome. Name one of these.",
        alternatives=[{"outcome": name} for name in contract.outcomes],
    )


def reread(context: Context, listed: Listed) -> Listed:
    return _held(context, [MarketReference(listed.contract.venue, listed.contract.key)]) or listed


def start_renewals(session: VenueSession, contracts: Sequence[Contract]) -> list[Thread]:
    """Start refreshing the contracts' listings, with the venues in parallel."""

    def renew(venue: Venue, its: list[Contract]) -> None:
        adapter = adapter_of(venue)
        with session.or_from_store(f"current prices at {adapter.title}"):
            for at in range(0, len(its), _IN_ONE_REQUEST):
                adapter.client.refresh(session.asker(venue), its[at : at + _IN_ONE_REQUEST])

    jobs = [
        session.context.jobs.start(f"{venue} {id(session)}", partial(renew, venue, its))
        for venue in VENUES
        if (its := [contract for contract in contracts if contract.venue == venue])
        and not why_not_called(session.context, venue)
    ]
    return list(filter(None, jobs))


def _held(context: Context, references: list[MarketReference]) -> Listed | None:
    with context.store.read() as db:
        found = (db.contracts.named(named) for named in references if not named.is_event)
        return next(filter(None, found), None)


def _refreshed(session: VenueSession, listed: Listed, max_age: int | None) -> Listed:
    contract, context = listed.contract, session.context
    if max_age is not None and is_stale(listed, context.clock(), max_age):
        adapter, named = adapter_of(contract.venue), MarketReference(contract.venue, contract.key)
        with session.or_from_store("the current listing"):
            if not adapter.client.look_up(session.asker(contract.venue), named):
                raise Refusal("not_found", f"{adapter.title} no longer lists this market.")
        listed = reread(context, listed)
    return listed if session.failure else _with_event(session, listed)


def _with_event(session: VenueSession, listed: Listed) -> Listed:
    """Read a market's event, at a venue where only that has its title, series and fee override."""
    client = adapter_of(listed.contract.venue).series_client
    if client is None or not listed.event or not listed.event.is_implied:
        return listed
    with session.or_from_store("the market's event"):
        if_found(session.asker(listed.event.venue), client.event(listed.event.key))
    return reread(session.context, listed)


def _known_by_records(session: VenueSession, references: list[MarketReference]) -> Listed | None:
    """Return a market known only by a book, tape or history imported without its listing."""
    with session.context.store.read() as db:
        for named in references:
            part = db.tapes.last_part(named.market_id)
            taped = part and Evidence(part.sha256, named.venue, part.last_at)
            if seen := db.records.last_evidence(named.market_id) or taped:
                _note_no_listing(session)
                outcomes = _UNNAMED if adapter_of(named.venue).has_assets else YES_NO
                contract = Contract(named.market_id, named.venue, "unknown", outcomes=outcomes)
                for about in db.tapes.about(named.market_id).values():
                    if about.outcomes:  # A bundle names them.
                        contract.outcomes, contract.event_id = about.outcomes, about.event_id
                        contract.assets = (about.asset,) if about.asset else ()
                return Listed(contract, None, seen)
    return None


def _note_no_listing(session: VenueSession) -> None:
    """Note that no listing is stored, replacing a failed look-up's note that implies one is."""
    session.missing[:] = [each for each in session.missing if each["what"] != _LISTING]
    note = Missing(what=_LISTING, why="It is not held, so its status and fee are unknown.")
    if session.failure:
        note["why"] += f" {session.failure.message}"
        if session.failure.code != "not_configured":
            note["reason"] = session.failure.code
    session.missing.append(note)


def _only_market(session: VenueSession, held: ListedEvent) -> Listed:
    """Return the one market of an event, or refuse with its several."""
    event, context = held.event, session.context
    if event.markets_listed is None and held.market_count < 2:
        renew_event(session, event)
        held = held_event(context, event.event_id) or held
    with context.store.read() as db:
        theirs = ContractFilters(event_id=event.event_id, combos=True)
        ids = db.search.ids(SearchWords(), theirs, _ALTERNATIVES)
        markets = list(db.contracts.by_ids(ids))
    if len(markets) != 1 or (held.event.markets_listed or 1) > 1:
        raise _is_an_event(held, markets)
    if held.event.markets_listed is None:
        why = f"Only {markets[0].contract.market_id} is held of it, so this answer is about that."
        session.note("the event's other markets", why)
    return markets[0]


def _is_an_event(held: ListedEvent, markets: list[Listed]) -> Refusal:
    return Refusal(
        "invalid_argument",
        "This names an event. Choose one of its markets, or pass it to get_event.",
        alternatives=[
            {
                "market_id": each.contract.market_id,
                "label": each.contract.label or each.title,
                "status": each.contract.status,
            }
            for each in markets
        ],
        meta={"event_id": held.event.event_id, "title": held.event.title},
    )
