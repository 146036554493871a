"""Bringing a game's contracts up to date before they are priced. The venues charge nothing."""

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.markets import H2H, market_key
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import MINUTE
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker, linked_contracts
from oddsdesk.services.jobs import wait_for
from oddsdesk.services.markets.finding import start_renewals
from oddsdesk.services.markets.sync import FIRST_WAIT_SECONDS
from oddsdesk.services.markets.visit import Visit, why_not_called
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.selection import EventMarkets

_RENEWED_AFTER = MINUTE


def renew_contracts(context: Context, query: EventMarkets) -> list[Missing]:
    """Returns what could not be had."""
    calls_none = all(why_not_called(context, venue) for venue in VENUES)
    if calls_none or query.as_of is not None or getattr(query, "cursor", None):
        return []
    now, wanted = context.clock(), market_key(query.market_type or H2H)
    with context.store.read() as db:
        event = Linker(db, now).find(query.event_id)
        linked = linked_contracts(db, event) if event and event.status != "finished" else []
    old = [
        each.listed.contract
        for each in linked
        if wanted in (each.claim.market_type, ALL_TYPES)
        and not each.listed.contract.has_ended
        and now - each.listed.evidence.at > _RENEWED_AFTER
    ]
    visit = Visit(context)
    wait_for(start_renewals(visit, old), FIRST_WAIT_SECONDS)
    return list(visit.missing)
