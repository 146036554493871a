"""Turns a game's contracts into quotes, one for each venue and line, at the asks before fees."""

from collections.abc import Iterator, Sequence

from oddsdesk.model.amounts import ONE, Micros, complement
from oddsdesk.model.events import Event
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
from oddsdesk.pricing.assembly import MAX_EXCHANGE_BOOKSUM, booksum
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.game_contracts import LinkedContract, QuotedContracts

WIDEST_SPREAD: Micros = 50_000
_LEAST_BOOKSUM = 0.97  # A venue's books for the two sides may cross by less than its fees.


def contract_quotes(event: Event, quoted: QuotedContracts) -> Iterator[CurrentQuote]:
    """Return the quotes that these contracts, all of one market type, make."""
    markets: dict[tuple[str, float | None], QuotedContracts] = {}
    for each, best in quoted:
        if best.bid or best.ask:
            markets.setdefault((each.listed.contract.venue, each.selection.line), []).append(
                (each, best)
            )
    for (venue, line), priced in markets.items():
        newest = max(best.evidence.at for _, best in priced)
        oldest = newest - stale_after(newest > event.starts_at)
        current = [(each, best) for each, best in priced if best.evidence.at >= oldest]
        outcomes = outcomes_of(priced[0][0].selection.market_type, [each for each, _ in priced])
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
