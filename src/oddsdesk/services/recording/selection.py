"""Resolves what is followed to the markets to record now."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from oddsdesk.model.contracts import VENUES, Contract, ContractFilters, Listed
from oddsdesk.model.references import MarketReference
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import MarketResult, TapeFollow, TradingTerms
from oddsdesk.model.time import SECOND
from oddsdesk.model.words import SearchWords
from oddsdesk.services.answers import MAX_LIMIT
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import find_market, look_up, reread
from oddsdesk.services.markets.market_ids import Filters
from oddsdesk.services.markets.search import search_markets
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.services.markets.terms import listed_result, listed_terms
from oddsdesk.venues.registry import adapter_of, adapters, is_exact, references_in
from oddsdesk.venues.requests import pages

MAX_MARKETS = 2000
TOO_MANY = f"A recorder takes {MAX_MARKETS:,} markets at most"

_FRESH_FOR = 2 * SECOND
_REFRESHED_AT_ONCE = 50


class MarketToRecord(NamedTuple):
    contract: Contract
    terms: TradingTerms
    result: MarketResult | None


def wanted_now(context: Context, market_ids: Iterable[str]) -> list[MarketToRecord]:
    """Return the markets to record, with their listings refreshed where the venues answer."""
    session, now = VenueSession(context), context.clock()
    held = [find_market(session, market_id, None) for market_id in market_ids]
    for venue in VENUES:
        old = [
            each.contract
            for each in held
            if each.contract.venue == venue
            and each.contract.status != "settled"
            and now - each.evidence.at > _FRESH_FOR
        ]
        with session.or_from_store("the listings"):
            for start in range(0, len(old), _REFRESHED_AT_ONCE):
                adapter_of(venue).client.refresh(
                    session.asker(venue), old[start:][:_REFRESHED_AT_ONCE]
                )
    return [_wanted(session, reread(context, listed)) for listed in held]


def require_recordable(context: Context, contract: Contract) -> None:
    if why := why_not_called(context, contract.venue):
        raise Refusal("not_configured", f"{contract.market_id} cannot be recorded. {why}")
    if contract.has_ended:
        raise Refusal("invalid_argument", f"{contract.market_id} is {contract.status}.")
    if adapter_of(contract.venue).has_assets and len(contract.assets) != 2:
        raise Refusal("not_found", f"{contract.market_id} lists no assets, so it has no book.")


def venue_event(context: Context, typed: str) -> str | None:
    """Return a venue event's id from its id, ticker, slug or URL. Return None for any other."""

    def held() -> str | None:
        with context.store.read() as db:
            named = (db.contracts.event_named(each, context.clock()) for each in references)
            found = db.contracts.event(typed, context.clock()) or next(filter(None, named), None)
        return found.event.event_id if found else None

    references = [] if typed.startswith("evt_") else references_in(typed)
    if is_exact(typed) and not held():
        look_up(VenueSession(context), [each._replace(is_event=True) for each in references])
    return held()


def markets_of(context: Context, follow: TapeFollow) -> list[str]:
    """Return the followed market's id, or those of an event's, series' or search's open markets."""
    session = VenueSession(context)
    if follow.kind == "market":
        return [follow.value]
    if follow.kind == "search":
        found = search_markets(context, Filters(query=follow.value, limit=MAX_LIMIT))
        return [row["market_id"] for row in found.data]
    if follow.kind == "event":
        _read_event(session, follow.value)
        return _open_markets(context, [follow.value])
    for adapter in adapters():
        if client := adapter.series_client:
            request = client.open_events_of(adapter.reference(follow.value).key)
            with session.or_from_store("the series"):
                for _ in pages(session.asker(adapter.name), request):
                    pass
    with context.store.read() as db:
        event_ids = db.contracts.events_in(
            {follow.value.upper(), follow.value.lower()}, only_open=True
        )
    return _open_markets(context, event_ids)


class FollowedMarkets:
    """Lists the followed markets. Each stays until it settles, so that its result is recorded."""

    def __init__(self, context: Context, recorder: str, tell: Callable[[str], None]) -> None:
        self.context, self.recorder, self.tell = context, recorder, tell
        self._given: dict[TapeFollow, dict[str, None]] = {}

    def follows(self) -> Sequence[TapeFollow]:
        with self.context.store.read() as db:
            return db.tape_follows.of(self.recorder)

    def has_changed(self) -> bool:
        return set(self.follows()) != self._given.keys()

    def is_empty(self) -> bool:
        return not self._given

    def wanted(self) -> list[MarketToRecord]:
        self._given = {follow: self._given.get(follow, {}) for follow in self.follows()}
        for follow, given in self._given.items():
            with suppress(Refusal):  # What it gave before goes on being recorded.
                given |= dict.fromkeys(markets_of(self.context, follow))
        ids = dict.fromkeys(market_id for given in self._given.values() for market_id in given)
        if len(ids) > MAX_MARKETS:
            self.tell(f"{TOO_MANY}, so {len(ids) - MAX_MARKETS:,} are not being recorded.")
        wanted = wanted_now(self.context, list(ids)[:MAX_MARKETS])
        self._forget([each.contract.market_id for each in wanted if each.result])
        return wanted

    def _forget(self, settled: Collection[str]) -> None:
        for market_id in settled:
            for given in self._given.values():
                given.pop(market_id, None)
            with self.context.store.write() as db:
                db.tape_follows.remove(self.recorder, TapeFollow("market", market_id))


def _wanted(session: VenueSession, listed: Listed) -> MarketToRecord:
    return MarketToRecord(
        listed.contract, listed_terms(session, listed)[0], listed_result(session, listed)
    )


def _read_event(session: VenueSession, event_id: str) -> None:
    with session.context.store.read() as db:
        held = db.contracts.event(event_id, session.context.clock())
    if held:
        venue = held.event.venue
        with session.or_from_store("the event"):
            adapter_of(venue).client.look_up(
                session.asker(venue), MarketReference(venue, held.event.slug, True)
            )


def _open_markets(context: Context, event_ids: Iterable[str]) -> list[str]:
    with context.store.read() as db:
        filters = (ContractFilters(status="open", event_id=each) for each in event_ids)
        found = (db.search.in_order(SearchWords(), its, "volume", MAX_MARKETS) for its in filters)
        ids = [key for rows in found for key, _ in rows]
        return [listed.contract.market_id for listed in db.contracts.by_ids(ids)]
