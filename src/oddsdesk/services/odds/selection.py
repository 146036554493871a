"""Defines the arguments of the tools that read one event's prices, and selects the markets."""

from dataclasses import dataclass

from oddsdesk.model.events import Event
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant
from oddsdesk.services.answers import Read
from oddsdesk.services.lookup import header_of
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import find_types, narrow
from oddsdesk.services.odds.lines import MarketLine, lines_of
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import check_source_names
from oddsdesk.services.odds.view import View


class MarketFilters(Read):
    market_type: arguments.MarketTypes = None
    subject: arguments.SubjectArgument = None
    outcome: arguments.OutcomeArgument = None
    line: arguments.LineArgument = None
    main_line: arguments.MainLine = False
    as_of: arguments.AsOf = None
    odds_format: arguments.Format = "decimal"


class EventMarkets(MarketFilters):
    event_id: arguments.EventIdArgument


@dataclass(frozen=True)
class SelectedMarkets:
    event: Event
    views: list[View]
    lines: list[MarketLine]
    outcome: str | None

    @property
    def as_of(self) -> Instant:
        return max(view.moment for view in self.views)

    @property
    def sources(self) -> set[str]:
        return {item.quote.source for market in self.lines for item in market.quotes}

    @property
    def notes(self) -> list[Missing]:
        why = "every price has been withdrawn; get_ticks shows when"
        gone = [Missing(what=view.market_type, why=why) for view in self.views if not view.quotes]
        return gone + [note for view in self.views for note in view.notes] + fee_notes([self])

    @property
    def meta(self) -> dict[str, object]:
        return {"event": header_of(self.event)}


def fee_notes(selections: list[SelectedMarkets]) -> list[Missing]:
    """Return a note if any price shown is a contract's, whose fee may use up its edge."""
    quotes = (item for each in selections for market in each.lines for item in market.usable)
    if not any(item.is_contract for item in quotes):
        return []
    why = "their odds here are the best asks; get_board has the cost at a stake, after fees"
    return [Missing(what="the prediction venues' fees", why=why, reason="before_fees")]


def select(
    slate: SlateLoader, event: Event, query: MarketFilters, reference: list[str] | None
) -> SelectedMarkets:
    (game,) = slate.load([event], query.market_type, reference)
    find_types(game.market_types, query.market_type, slate.linker.moment)
    selection = select_from(event, game.views, query)
    sources = getattr(query, "sources", None)
    if sources or reference:
        check_source_names(slate.linker.db, selection.sources, sources=sources, reference=reference)
    return selection


def select_from(event: Event, views: list[View], query: MarketFilters) -> SelectedMarkets:
    lines, outcome = narrow(
        event,
        [market for view in views for market in lines_of(view)],
        subject=query.subject,
        outcome=query.outcome,
        line=query.line,
        main_line=query.main_line,
    )
    return SelectedMarkets(event, views, lines, outcome)
