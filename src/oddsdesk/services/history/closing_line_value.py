"""Computes closing line value: the odds of a bet against the fair odds at the close."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.quotes import Evidence, own_line
from oddsdesk.model.refusal import Missing
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES, percent_over
from oddsdesk.pricing.curves import LineBasis, NoPrice
from oddsdesk.pricing.written_odds import WrittenOdds
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.choosing import as_choice, by_line, only_market
from oddsdesk.services.odds.given_odds import OddsReading, format_caveats, reading_of
from oddsdesk.services.odds.lines import lines_of, price_lines
from oddsdesk.services.odds.selection import EventMarkets
from oddsdesk.services.odds.view import View
from oddsdesk.services.odds.wording import as_odds, as_percent


class BetQuery(EventMarkets):
    odds: arguments.Odds | None = Field(
        None, description=f"Taken on outcome at line, for clv_pct. {arguments.ODDS_HELP}"
    )
    reference: arguments.ReferenceArgument = None
    devig: arguments.Devig = DEFAULT_METHOD


class Bet(TypedDict):
    outcome: str
    line: float | None
    odds: float
    odds_reading: OddsReading
    closing_fair_odds: float | None
    modelled_fair_odds: NotRequired[float]
    """The close at the bet's line, priced from the lines that did close."""
    basis: NotRequired[LineBasis]
    caveats: list[Caveat]


class ClosingLineValue(NamedTuple):
    bet: Bet
    clv_pct: float | None
    modelled_clv_pct: float | None
    missing: list[Missing]
    evidence: list[Evidence]


def closing_line_value(
    query: BetQuery, close: View, related: Sequence[View], outcome: str, given: WrittenOdds
) -> ClosingLineValue:
    """Compare a bet with the close at its own line. `related` has the closes of its curve."""
    line = query.line
    lines = [m for m in lines_of(close) if m.usable] if close.phase == "closing" else []
    if line is not None:
        at_line = [market for market in lines if market.line == own_line(outcome, line)]
    else:
        at_line = lines[:1] if query.main_line or not lines else [only_market(lines, outcome)]
        line = own_line(outcome, at_line[0].line) if at_line else None
    priced = [p for p in price_lines(at_line, query.devig, query.reference) if outcome in p.fair]
    fair_odds = 1 / priced[0].fair[outcome] if priced else None
    odds, market_odds = (
        given.as_decimal(query.odds_format),
        fair_odds or _usual_odds(close, outcome),
    )
    bet = Bet(
        outcome=outcome_name(close.event, outcome),
        line=line,
        odds=odds,
        odds_reading=reading_of(given, query.odds_format),
        closing_fair_odds=fair_odds and as_odds(fair_odds),
        caveats=format_caveats(given, query.odds_format, market_odds) if market_odds else [],
    )
    if fair_odds is not None:
        evidence = [seen for each in priced for seen in each.evidence]
        return ClosingLineValue(bet, as_percent(percent_over(odds, fair_odds)), None, [], evidence)
    others = [
        m
        for m in by_line(lines, outcome)
        if len(m.usable) >= MIN_REFERENCE_SOURCES and m not in at_line
    ]
    closed = ", ".join(str(as_choice(market, outcome)["line"]) for market in others)
    why = "this line had no consensus at the close" + (f"; these had: {closed}" if closed else "")
    missing = [Missing(what="clv_pct", why=why)]
    if not lines or line is None:
        return ClosingLineValue(bet, None, None, missing, [])
    prices = BetPrices([close, *related], reference=query.reference, devig=query.devig)
    price = prices.price(
        close.market_type, outcome, own_line(outcome, line), subject=lines[0].subject
    )
    if isinstance(price, NoPrice):
        text = f"No close can be modelled for this line: {price.why}."
        bet["caveats"].append(Caveat(code="not_modelled", text=text))
        return ClosingLineValue(bet, None, None, missing, [])
    bet["modelled_fair_odds"], bet["basis"] = as_odds(price.fair_odds), price.basis
    bet["caveats"] += [caveat.rendered() for caveat in price.line_caveats]
    return ClosingLineValue(bet, None, as_percent(price.edge_pct(odds)), missing, price.evidence)


def _usual_odds(view: View, outcome: str) -> float | None:
    """Return the median of the outcome's prices, at any line."""
    quotes = [item.quote for item in view.usable if outcome in item.quote.outcomes]
    return median(q.odds[q.outcomes.index(outcome)] for q in quotes) if quotes else None
