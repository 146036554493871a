"""`get_fair_price` returns one market's de-vigged consensus price."""

from typing_extensions import TypedDict

from oddsdesk.model.methods import DEFAULT_METHOD, Method
from oddsdesk.model.quotes import SIDES, own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.answers import Answer
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import EventHeader, header_of, outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import as_choice, by_line, only_market
from oddsdesk.services.odds.lines import (
    PricedMarket,
    contradiction_in,
    kept_out_notes,
    lines_of,
    price_lines,
)
from oddsdesk.services.odds.refresh import read_refreshed
from oddsdesk.services.odds.selection import EventMarkets
from oddsdesk.services.odds.source_names import absent_sources
from oddsdesk.services.odds.wording import age_seconds, as_odds, as_probability


class FairPriceQuery(EventMarkets):
    market_type: arguments.MarketType = None
    reference: arguments.ReferenceArgument = None
    devig: arguments.Devig = DEFAULT_METHOD


class FairOutcome(TypedDict):
    name: str
    line: float | None
    probability: float
    fair_odds: float


class FairPrice(EventHeader):
    market_type: str
    subject: str | None
    line: float | None
    phase: arguments.Phase
    devig: Method
    timed: bool
    age_seconds: int | None
    oldest_age_seconds: int | None
    stale: bool
    reference: list[str]
    outcomes: list[FairOutcome]


def get_fair_price(context: Context, query: FairPriceQuery) -> Answer[FairPrice]:
    return fair_price_of(context, query)[0]


def fair_price_of(
    context: Context, query: FairPriceQuery
) -> tuple[Answer[FairPrice], PricedMarket]:
    """Return the fair price and the quotes used to compute it."""
    with read_refreshed(context, query, query.reference) as read:
        selection = read.selection
    if len(selection.views) > 1:
        raise Refusal(
            "invalid_argument",
            "A fair price is for one market type. get_consensus takes market_type=all.",
            alternatives=[{"market_type": view.market_type} for view in selection.views],
        )
    (view,), market = selection.views, only_market(selection.lines, selection.outcome)
    (priced,) = price_lines([market], query.devig, query.reference)
    # A quote whose line is broken or dead belongs to no live market, and must still be reported.
    elsewhere = (item for other in selection.lines if other is not market for item in other.quotes)
    missing = [
        *view.notes,
        *read.missing,
        *absent_sources(query.reference, selection.sources),
        *priced.missing,
        *kept_out_notes(view.market_type, (item for item in elsewhere if not item.is_contract)),
    ]
    if not priced.fair or (selection.outcome and selection.outcome not in priced.fair):
        raise too_few_references(priced, selection.outcome, missing)
    ages = [age_seconds(item, view.moment) for item in priced.reference_quotes]
    known_ages = [age for age in ages if age is not None]
    newest = max(item.quote.seen_at for item in priced.reference_quotes)
    data = FairPrice(
        **header_of(view.event),
        market_type=view.market_type,
        subject=market.subject,
        line=market.line,
        phase=view.phase,
        devig=query.devig,
        timed=None not in ages,
        age_seconds=min(known_ages, default=None),
        oldest_age_seconds=max(known_ages, default=None),
        stale=view.moment - newest > stale_after(view.moment > view.event.starts_at),
        reference=priced.reference,
        outcomes=fair_outcomes(priced, None if selection.outcome in SIDES else selection.outcome),
    )
    return Answer(data, view.moment, missing, priced.evidence), priced


def fair_outcomes(priced: PricedMarket, only: str | None = None) -> list[FairOutcome]:
    market = priced.market
    return [
        FairOutcome(
            name=outcome_name(market.view.event, outcome),
            line=own_line(outcome, market.line),
            probability=as_probability(probability),
            fair_odds=as_odds(1 / probability),
        )
        for outcome, probability in priced.fair.items()
        if only in (None, outcome)
    ]


def too_few_references(
    priced: PricedMarket, outcome: str | None, missing: list[Missing]
) -> Refusal:
    market = priced.market
    quoting = [s for s in priced.reference if outcome is None or outcome in priced.demargined[s]]
    better = [
        other
        for other in lines_of(market.view)
        if other.subject == market.subject
        and other.line != market.line
        and len(other.usable) >= MIN_REFERENCE_SOURCES
    ]
    count = f"{len(quoting)} ({quoting[0]})" if quoting else "0"
    cause = contradiction_in(market.quotes) or (
        f"A fair price needs {MIN_REFERENCE_SOURCES} sources, and this has {count}."
    )
    return Refusal(
        "insufficient_reference",
        f"{cause} get_odds shows the prices that there are.",
        alternatives=[as_choice(other, outcome) for other in by_line(better, outcome)],
        missing=missing,
    )
