"""Refreshes contracts and their books. This is the one step of pricing that calls venues."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.model.contracts import Contract, Listed
from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, main_market_type, market_key
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import MINUTE
from oddsdesk.services.answers import Paged, Pager
from oddsdesk.services.collect.on_demand import fetch_if_old
from oddsdesk.services.context import Context
from oddsdesk.services.game_contracts import ParsedListings
from oddsdesk.services.games import Linker
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.lookup import find_game
from oddsdesk.services.markets.fees import refresh_fee
from oddsdesk.services.markets.finding import start_renewals
from oddsdesk.services.markets.seen_books import fetch_book, noting_bad_book
from oddsdesk.services.markets.session import FIRST_WAIT_SECONDS, VenueSession, why_not_called
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.selection import EventMarkets, SelectedMarkets, select
from oddsdesk.services.odds.slate import SlateLoader

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

MAX_BOOKS_REFRESHED = 20
"""Each book is one request to a venue, so only a call's best candidates get theirs."""
_REFRESHED_AFTER = MINUTE


class RefreshedSlate(NamedTuple):
    slate: SlateLoader
    selection: SelectedMarkets
    missing: list[Missing]
    """The data that could not be fetched."""


def old_listings(
    context: Context, slate: SlateLoader, events: Sequence[Event], market_type: str | None
) -> list[Contract]:
    """Return the contracts of these games whose listings are worth reading again."""
    if slate.linker.as_of is not None:
        return []
    current = [event for event in events if event.venue_events and event.status != "finished"]
    return [
        each.listed.contract
        for by_type in slate.contracts(current)
        for name, linked in by_type.items()
        if main_market_type(market_key(market_type or H2H)) in (name, ALL_TYPES)
        for each in linked
        if not each.listed.contract.has_ended
        and slate.linker.now - each.listed.evidence.at > _REFRESHED_AFTER
        and not why_not_called(context, each.listed.contract.venue)
    ]


def refresh_listings(session: VenueSession, contracts: Sequence[Contract]) -> None:
    """Read listings again, many to a request and the venues side by side."""
    wait_for(start_renewals(session, contracts), FIRST_WAIT_SECONDS)


def refresh_books(session: VenueSession, contracts: Iterable[Listed]) -> bool:
    """Store each open contract's current book and fee. Return whether any venue was due a call."""
    due = [
        listed
        for listed in contracts
        if listed.contract.status == "open"
        and not why_not_called(session.context, listed.contract.venue)
    ]
    for listed in due:
        with noting_bad_book(session, listed.contract):
            fetch_book(session, listed.contract)
    for listed in {each.contract.event_id: each for each in due}.values():
        refresh_fee(session, listed)
    return bool(due)


@contextmanager
def read_refreshed(
    context: Context,
    query: EventMarkets,
    reference: list[str] | None = None,
    *,
    as_bets: bool = False,
) -> Iterator[RefreshedSlate]:
    """Load a slate of one game. It is read a second time only if a venue had to be asked."""
    parsed: ParsedListings = {}
    failed = fetch_if_old(context, lambda db: _sport_to_fetch(context, db, query))
    with context.store.read() as db:
        slate, event = _event_asked_for(context, db, query, parsed)
        refreshed = [] if getattr(query, "cursor", None) else [event]
        if not (old := old_listings(context, slate, refreshed, query.market_type)):
            selection = select(slate, event, query, reference, as_bets=as_bets)
            yield RefreshedSlate(slate, selection, failed)
            return
    session = VenueSession(context)
    refresh_listings(session, old)
    with context.store.read() as db:
        slate, event = _event_asked_for(context, db, query, parsed)
        selection = select(slate, event, query, reference, as_bets=as_bets)
        yield RefreshedSlate(slate, selection, [*failed, *session.missing])


def _sport_to_fetch(context: Context, db: "Transaction", query: EventMarkets) -> list[str]:
    """Return the sport of a game that is still ahead, if its present prices are asked for."""
    if query.as_of is not None or getattr(query, "cursor", None):
        return []
    game = Linker(db, context.clock()).find(query.event_id)
    return [game.sport] if game and game.status == "upcoming" else []


def _event_asked_for(
    context: Context, db: "Transaction", query: EventMarkets, parsed: ParsedListings
) -> tuple[SlateLoader, Event]:
    now = Pager(query, context.clock()).now if isinstance(query, Paged) else context.clock()
    linker = Linker(db, now, query.as_of, parsed)
    return SlateLoader(linker), find_game(linker, query.event_id)
