"""Bringing a game's contracts up to date before they are priced. The venues charge nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.model.contracts import VENUES, Contract
from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, market_key
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import MINUTE
from oddsdesk.services.answers import Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.game_contracts import ParsedListings
from oddsdesk.services.games import Linker
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.lookup import find_game
from oddsdesk.services.markets.finding import start_renewals
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.services.markets.sync import FIRST_WAIT_SECONDS
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.selection import EventMarkets, SelectedMarkets, select
from oddsdesk.services.odds.slate import SlateLoader

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

_RENEWED_AFTER = MINUTE


class Renewed(NamedTuple):
    slate: SlateLoader
    selection: SelectedMarkets
    missing: list[Missing]
    """What could not be had."""


@contextmanager
def read_renewed(
    context: Context, query: EventMarkets, reference: list[str] | None = None
) -> Iterator[Renewed]:
    """It reads a second time only where a venue had to be asked."""
    parsed: ParsedListings = {}
    with context.store.read() as db:
        slate, event = _event_asked_for(context, db, query, parsed)
        if not (old := _old_contracts(context, slate, event, query)):
            yield Renewed(slate, select(slate, event, query, reference), [])
            return
    session = VenueSession(context)
    wait_for(start_renewals(session, old), FIRST_WAIT_SECONDS)
    with context.store.read() as db:
        slate, event = _event_asked_for(context, db, query, parsed)
        yield Renewed(slate, select(slate, event, query, reference), list(session.missing))


def _event_asked_for(
    context: Context, db: "Transaction", query: EventMarkets, parsed: ParsedListings
) -> tuple[SlateLoader, Event]:
    now = Pager(query, context.clock()).now if isinstance(query, Paged) else context.clock()
    linker = Linker(db, now, query.as_of, parsed)
    return SlateLoader(linker), find_game(linker, query.event_id)


def _old_contracts(
    context: Context, slate: SlateLoader, event: Event, query: EventMarkets
) -> list[Contract]:
    is_past = event.status == "finished" or query.as_of is not None
    if is_past or not event.venue_events or getattr(query, "cursor", None):
        return []
    if all(why_not_called(context, venue) for venue in VENUES):
        return []
    wanted = market_key(query.market_type or H2H)
    return [
        each.listed.contract
        for each in slate.linker.contracts.of([event])[0]
        if wanted in (each.selection.market_type, ALL_TYPES)
        and not each.listed.contract.has_ended
        and slate.linker.now - each.listed.evidence.at > _RENEWED_AFTER
    ]
