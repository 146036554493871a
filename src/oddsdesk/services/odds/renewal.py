"""Bringing a game's contracts up to date before they are priced. The venues charge nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.model.contracts import VENUES, Contract
from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, market_key
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import MINUTE, Instant
from oddsdesk.services.answers import Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.games import linked_contracts
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.lookup import find_event
from oddsdesk.services.markets.finding import start_renewals
from oddsdesk.services.markets.session import VenueSession, why_not_called
from oddsdesk.services.markets.sync import FIRST_WAIT_SECONDS
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.selection import EventMarkets, SelectedMarkets, select

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

_RENEWED_AFTER = MINUTE


class Renewed(NamedTuple):
    db: "Transaction"
    now: Instant
    selection: SelectedMarkets
    missing: list[Missing]
    """What could not be had."""


@contextmanager
def read_renewed(
    context: Context, query: EventMarkets, reference: list[str] | None = None
) -> Iterator[Renewed]:
    """It reads a second time only where a venue had to be asked."""
    with context.store.read() as db:
        event, now = _event_asked_for(context, db, query)
        if not (old := _old_contracts(context, db, event, query, now)):
            yield Renewed(db, now, select(db, event, query, now, reference), [])
            return
    session = VenueSession(context)
    wait_for(start_renewals(session, old), FIRST_WAIT_SECONDS)
    with context.store.read() as db:
        event, now = _event_asked_for(context, db, query)
        yield Renewed(db, now, select(db, event, query, now, reference), list(session.missing))


def _event_asked_for(
    context: Context, db: "Transaction", query: EventMarkets
) -> tuple[Event, Instant]:
    now = Pager(query, context.clock()).now if isinstance(query, Paged) else context.clock()
    return find_event(db, query.event_id, now, query.as_of), now


def _old_contracts(
    context: Context, db: "Transaction", event: Event, query: EventMarkets, now: Instant
) -> list[Contract]:
    is_past = event.status == "finished" or query.as_of is not None
    if is_past or not event.venue_events or getattr(query, "cursor", None):
        return []
    if all(why_not_called(context, venue) for venue in VENUES):
        return []
    wanted = market_key(query.market_type or H2H)
    return [
        each.listed.contract
        for each in linked_contracts(db, event)
        if wanted in (each.selection.market_type, ALL_TYPES)
        and not each.listed.contract.has_ended
        and now - each.listed.evidence.at > _RENEWED_AFTER
    ]
