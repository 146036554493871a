"""A game's linked contracts as quotes: one for each venue and line, at the asks before fees."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from oddsdesk.model.amounts import ONE, Micros, complement
from oddsdesk.model.events import Event
from oddsdesk.model.games import BestBidOffer
from oddsdesk.model.markets import H2H, TOTALS
from oddsdesk.model.quotes import (
    AWAY,
    DRAW,
    HOME,
    OVER,
    UNDER,
    CurrentQuote,
    ExclusionReason,
    Quote,
    StoredSnapshot,
)
from oddsdesk.model.scopes import CONTRACTS
from oddsdesk.model.time import Instant
from oddsdesk.model.trading import BookSnapshot
from oddsdesk.pricing.assembly import MAX_EXCHANGE_BOOKSUM, booksum
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.games import LinkedContract, linked_contracts
from oddsdesk.services.markets.seen_books import first_outcomes

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

WIDEST_SPREAD: Micros = 50_000
_LEAST_BOOKSUM = 0.97  # A venue's books for the two sides may cross by less than its fees.

QuotedContracts = list[tuple[LinkedContract, BestBidOffer]]


def with_best_prices(
    db: "Transaction", linked: Sequence[LinkedContract], by: Instant
) -> QuotedContracts:
    """Each contract that had been seen by then, by its listing or its book, whichever is later."""
    best_prices = db.games.best_prices([each.listed for each in linked], by)
    booked = db.records.among(BookSnapshot, [each.listed.contract.market_id for each in linked])
    for contract in (each.listed.contract for each in linked):
        key = contract.market_id
        held = db.records.latest(BookSnapshot, key, by) if key in booked else None
        if held is None or (key in best_prices and best_prices[key].evidence.at > held.evidence.at):
            continue
        if book := first_outcomes(contract, held.record):
            bid, ask = (side[0] if side else (None, None) for side in book)
            best_prices[key] = BestBidOffer(bid[0], ask[0], bid[1], ask[1], held.evidence)
    return [
        (each, best_prices[key])
        for each in linked
        if (key := each.listed.contract.market_id) in best_prices
    ]


def contract_types(db: "Transaction", event: Event, by: Instant) -> set[str]:
    return {
        each.selection.market_type
        for each, _ in with_best_prices(db, linked_contracts(db, event), by)
    }


def contract_quotes(
    db: "Transaction", event: Event, market_type: str, by: Instant
) -> Iterator[CurrentQuote]:
    linked = [
        each for each in linked_contracts(db, event) if each.selection.market_type == market_type
    ]
    return quotes_of(db, event, linked, by)


def quotes_of(
    db: "Transaction", event: Event, linked: Sequence[LinkedContract], by: Instant
) -> Iterator[CurrentQuote]:
    """Return the quotes that these contracts, all of one market type, made at a moment."""
    markets: dict[tuple[str, float | None], QuotedContracts] = {}
    for each, best in with_best_prices(db, linked, by):
        if best.bid or best.ask:
            markets.setdefault((each.listed.contract.venue, each.selection.line), []).append(
                (each, best)
            )
    for (venue, line), priced in markets.items():
        newest = max(best.evidence.at for _, best in priced)
        oldest = newest - stale_after(newest > event.starts_at)
        current = [(each, best) for each, best in priced if best.evidence.at >= oldest]
        outcomes = outcomes_of(linked[0].selection.market_type, [each for each, _ in priced])
        yield _quote(venue, line, outcomes, current)


def outcomes_of(market_type: str, linked: Sequence[LinkedContract]) -> tuple[str, ...]:
    if market_type == H2H and any(each.selection.pays_on[1] is None for each in linked):
        return HOME, DRAW, AWAY
    return (OVER, UNDER) if market_type == TOTALS else (HOME, AWAY)


def _quote(
    venue: str, line: float | None, outcomes: tuple[str, ...], priced: QuotedContracts
) -> CurrentQuote:
    bids: dict[str | None, Micros] = {}
    asks: dict[str | None, Micros] = {}
    for each, best in priced:
        prices = (best.bid, best.ask), (complement(best.ask), complement(best.bid))
        for outcome, (bid, ask) in zip(each.selection.pays_on, prices, strict=True):
            bids[outcome] = max(bids.get(outcome, 0), bid or 0)
            asks[outcome] = min(asks.get(outcome, ONE), ask or ONE)
    offered = tuple(outcome for outcome in outcomes if asks.get(outcome, ONE) < ONE)
    odds = tuple(ONE / asks[outcome] for outcome in offered)
    is_crossed = any(best.bid and best.ask and best.bid >= best.ask for _, best in priced)
    fault: ExclusionReason | None = None
    if offered != outcomes:
        fault = "incomplete"
    elif any(not bids[name] or asks[name] - bids[name] > WIDEST_SPREAD for name in outcomes):
        fault = "wide_spread"
    elif is_crossed or not _LEAST_BOOKSUM <= booksum(odds) <= MAX_EXCHANGE_BOOKSUM:
        fault = "impossible_margin"
    seen = sorted({best.evidence for _, best in priced}, key=lambda each: (each.at, each.sha256))
    quote = Quote(venue, seen[0].at, offered, odds, line, None, fault)
    snapshot = StoredSnapshot(CONTRACTS, "timed", None, [quote], seen[-1], tuple(seen[:-1]))
    return CurrentQuote(quote, snapshot)
