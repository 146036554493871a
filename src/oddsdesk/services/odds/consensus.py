"""`get_consensus` returns each market's range of prices around its fair price."""

from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing
from oddsdesk.pricing.caveats import price_caveats
from oddsdesk.pricing.consensus import percent_over
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.lines import PricedMarket, price_lines
from oddsdesk.services.odds.outliers import USUAL_DEVIATION_PCT, comparisons
from oddsdesk.services.odds.refresh import read_refreshed
from oddsdesk.services.odds.selection import EventMarkets
from oddsdesk.services.odds.source_names import absent_sources, is_shown
from oddsdesk.services.odds.wording import (
    FIELD_SHOWN,
    age_seconds,
    as_odds,
    as_percent,
    as_probability,
)

_OUTLIERS_SHOWN = 5


class ConsensusQuery(EventMarkets, Paged):
    sources: arguments.Sources = None
    reference: arguments.ReferenceArgument = None
    devig: arguments.Devig = DEFAULT_METHOD


class OutcomeRange(TypedDict):
    name: str
    line: float | None
    probability: float | None
    fair_odds: float | None
    min_odds: float
    best_odds: float
    best_sources: list[str]
    best_edge_pct: float | None
    caveats: list[Caveat]
    """The caveats of the sources that have the best price."""


class Disagreement(TypedDict):
    source: str
    outcome: str
    odds: float
    deviation_pct: float
    edge_pct: float
    caveats: list[Caveat]


class Consensus(TypedDict):
    market_type: str
    subject: str | None
    line: float | None
    phase: arguments.Phase
    age_seconds: int | None
    sources: list[str]
    source_count: int
    reference: list[str]
    outcomes: list[OutcomeRange]
    outlier_count: int
    outliers: list[Disagreement]


def get_consensus(context: Context, query: ConsensusQuery) -> Answer[list[Consensus]]:
    with read_refreshed(context, query, query.reference) as read:
        selection, pager = read.selection, Pager(query, read.slate.linker.now)
    priced = price_lines(selection.lines, query.devig, query.reference)
    missing = selection.notes + read.missing
    missing += absent_sources([*(query.sources or ()), *(query.reference or ())], selection.sources)
    items = []
    for market in priced:
        missing += market.missing
        if market.market.usable:
            evidence = [seen for item in market.market.usable for seen in item.snapshot.captures]
            items.append(Item(_row(market, selection.outcome, query.sources, missing), evidence))
    meta = selection.meta | {"devig": query.devig, "total": len(items)}
    return pager.answer(items, selection.as_of, missing, meta)


def _row(
    priced: PricedMarket, only: str | None, sources: list[str] | None, missing: list[Missing]
) -> Consensus:
    market, view = priced.market, priced.market.view
    shown = [item for item in market.usable if is_shown(item.quote.source, sources)]
    offers: dict[str, dict[str, float]] = {outcome: {} for outcome in priced.fair}
    for item in shown:
        for outcome, odds in zip(item.quote.outcomes, item.quote.odds, strict=True):
            offers.setdefault(outcome, {})[item.quote.source] = odds
    outcomes = [_range(priced, o, odds) for o, odds in offers.items() if odds and only in (None, o)]
    if len(outcomes) > FIELD_SHOWN:
        why = "only the favourites are listed; name an outcome, or see get_fair_price"
        missing.append(Missing(what=f"{len(outcomes) - FIELD_SHOWN} outcomes", why=why))
    if not priced.fair:
        why = "a market with fewer than two voting sources has none"
        missing.append(Missing(what="fair_odds", why=why))
    rows = (item.row for item in comparisons(priced, only, sources, commissions={}))
    outliers = [row for row in rows if abs(row["deviation_pct"]) >= USUAL_DEVIATION_PCT]
    outliers.sort(key=lambda row: -abs(row["deviation_pct"]))
    ages = (age_seconds(item, view.moment) for item in market.usable)
    return Consensus(
        market_type=view.market_type,
        subject=market.subject,
        line=market.line,
        phase=view.phase,
        age_seconds=min((age for age in ages if age is not None), default=None),
        sources=[item.quote.source for item in shown],
        source_count=len(shown),
        reference=priced.reference if priced.fair else [],
        outcomes=outcomes[:FIELD_SHOWN],
        outlier_count=len(outliers),
        outliers=[
            Disagreement(
                source=row["source"],
                outcome=row["outcome"],
                odds=row["odds"],
                deviation_pct=row["deviation_pct"],
                edge_pct=row["edge_pct"],
                caveats=row["caveats"],
            )
            for row in outliers[:_OUTLIERS_SHOWN]
        ],
    )


def _range(priced: PricedMarket, outcome: str, odds: dict[str, float]) -> OutcomeRange:
    best, probability = max(odds.values()), priced.fair.get(outcome)
    view, best_sources = priced.market.view, [name for name in odds if odds[name] == best]
    caveats = {
        caveat["code"]: caveat
        for item in priced.market.usable
        if item.quote.source in best_sources
        for caveat in [
            each.rendered()
            for each in price_caveats(item, moment=view.moment, starts_at=view.event.starts_at)
        ]
    }
    return OutcomeRange(
        name=outcome_name(view.event, outcome),
        line=own_line(outcome, priced.market.line),
        probability=probability and as_probability(probability),
        fair_odds=probability and as_odds(1 / probability),
        min_odds=as_odds(min(odds.values())),
        best_odds=as_odds(best),
        best_sources=best_sources,
        best_edge_pct=probability and as_percent(percent_over(best, 1 / probability)),
        caveats=list(caveats.values()),
    )
