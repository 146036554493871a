"""`get_odds` returns each source's own prices."""

from collections.abc import Iterator, Sequence

from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.quotes import CurrentQuote, ExclusionReason, own_line
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import rfc3339
from oddsdesk.pricing.assembly import booksum
from oddsdesk.pricing.caveats import price_caveats
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.lines import kept_out_notes
from oddsdesk.services.odds.refresh import read_refreshed
from oddsdesk.services.odds.selection import EventMarkets, SelectedMarkets, fee_notes
from oddsdesk.services.odds.source_names import absent_sources, is_shown
from oddsdesk.services.odds.view import View
from oddsdesk.services.odds.wording import age_seconds, as_odds, as_percent

_WHOLE_MARKETS: tuple[ExclusionReason | None, ...] = (
    None,
    "stale",
    "stale_feed",
    "different_outcomes",
    "suspect",
    "impossible_margin",
)


class OddsQuery(EventMarkets, Paged):
    sources: arguments.Sources = None


class OfferedOutcome(TypedDict):
    name: str
    line: float | None
    odds: float


class SourceOdds(TypedDict):
    source: str
    market_type: str
    subject: str | None
    line: float | None
    phase: arguments.Phase
    outcomes: list[OfferedOutcome]
    margin_pct: float | None
    timed: bool
    seen_at: str | None
    age_seconds: int | None
    kept_out: ExclusionReason | None
    caveats: list[Caveat]


def get_odds(context: Context, query: OddsQuery) -> Answer[list[SourceOdds]]:
    with read_refreshed(context, query) as (slate, selection, unrenewed):
        return page_of_prices(Pager(query, slate.linker.now), selection, query.sources, unrenewed)


def page_of_prices(
    pager: Pager,
    selection: SelectedMarkets,
    sources: list[str] | None,
    notes: Sequence[Missing] = (),
) -> Answer[list[SourceOdds]]:
    shown = [
        (market.view, item)
        for market in selection.lines
        for item in market.quotes
        if is_shown(item.quote.source, sources)
    ]
    fees = fee_notes([selection], {item.quote.source for _, item in shown})
    missing = [*selection.market_notes, *fees, *notes, *absent_sources(sources, selection.sources)]
    missing += [note for view, item in shown for note in kept_out_notes(view.market_type, [item])]
    shown = [(view, item) for view, item in shown if not (item.is_contract and item.reason)]
    rows = (
        Item(_row(view, item, selection.outcome), item.snapshot.captures) for view, item in shown
    )
    return pager.answer(rows, selection.as_of, missing, selection.meta | {"total": len(shown)})


def offered_outcomes(view: View, item: CurrentQuote, only: str | None) -> Iterator[OfferedOutcome]:
    quote = item.quote
    prices = list(zip(quote.outcomes, quote.odds, strict=True))
    for outcome, odds in sorted(prices, key=lambda price: price[1]) if len(prices) > 3 else prices:
        if only in (None, outcome):
            name, line = outcome_name(view.event, outcome), own_line(outcome, quote.line)
            yield OfferedOutcome(name=name, line=line, odds=as_odds(odds))


def _row(view: View, item: CurrentQuote, only: str | None) -> SourceOdds:
    quote, timed = item.quote, item.snapshot.timing == "timed"
    is_whole = item.reason in _WHOLE_MARKETS and len(quote.odds) > 1
    return SourceOdds(
        source=quote.source,
        market_type=view.market_type,
        subject=quote.subject,
        line=quote.line,
        phase=view.phase,
        outcomes=list(offered_outcomes(view, item, only)),
        margin_pct=as_percent(100 * (booksum(quote.odds) - 1)) if is_whole else None,
        timed=timed,
        seen_at=rfc3339(quote.seen_at) if timed else None,
        age_seconds=age_seconds(item, view.moment),
        kept_out=item.reason,
        caveats=[
            each.rendered()
            for each in price_caveats(item, moment=view.moment, starts_at=view.event.starts_at)
        ],
    )
