"""Reads a market's trading terms and result from its listing."""

from oddsdesk.model.contracts import Listed
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.tape import MarketResult, TradingTerms
from oddsdesk.services.markets.fees import fee_of
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.venues.registry import adapter_of


def listed_terms(session: VenueSession, listed: Listed) -> tuple[TradingTerms, list[Evidence]]:
    """Return a market's terms. Its close counts only at a venue where that stops trading."""
    contract = listed.contract
    with session.context.store.read() as db:
        terms = db.contracts.terms(contract.market_id)
    fee = fee_of(session, listed, terms)
    ticks = tuple(sorted((each.start, each.step) for each in terms.ticks if each.step))
    closes_at = contract.closes_at if adapter_of(contract.venue).stops_at_close else None
    return TradingTerms(ticks, terms.min_size, fee.schedule, closes_at), fee.evidence


def listed_result(session: VenueSession, listed: Listed) -> MarketResult | None:
    """Return a settled market's result. If it has no time, it counts from when it was read."""
    contract = listed.contract
    if contract.status != "settled" or contract.payout is None:
        return None
    with session.context.store.read() as db:
        terms = db.contracts.terms(contract.market_id)
    return MarketResult(terms.settled_at or listed.evidence.at, contract.payout)
