"""Defines the arguments of the tools that read one event's prices, and selects the markets."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from oddsdesk.model.events import Event
from oddsdesk.model.markets import main_market_type, market_key
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant
from oddsdesk.services.answers import Read
from oddsdesk.services.lookup import header_of
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.alternates import with_alternates
from oddsdesk.services.odds.choosing import find_types, narrow, wanted_types
from oddsdesk.services.odds.lines import MarketLine, lines_of
from oddsdesk.services.odds.slate import SlateGame, SlateLoader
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
    related: list[View] = field(default_factory=list)
    """The views that `BetPrices` needs for these lines, if they were selected as bets."""

    @property
    def as_of(self) -> Instant:
        return max(view.moment for view in self.views)

    @property
    def sources(self) -> set[str]:
        return {item.quote.source for market in self.lines for item in market.quotes}

    @property
    def notes(self) -> list[Missing]:
        """Return the notes for an answer that shows every source."""
        return self.market_notes + fee_notes([self], self.sources)

    @property
    def market_notes(self) -> list[Missing]:
        why = "every price has been withdrawn; get_ticks shows when"
        gone = [Missing(what=view.market_type, why=why) for view in self.views if not view.quotes]
        return gone + [note for view in self.views for note in view.notes]

    @property
    def meta(self) -> dict[str, object]:
        return {"event": header_of(self.event)}


def fee_notes(selections: list[SelectedMarkets], shown: Container[str]) -> list[Missing]:
    """Return a note if any price shown is a contract's, whose fee may use up its edge."""
    quotes = (item for each in selections for market in each.lines for item in market.usable)
    if not any(item.is_contract and item.quote.source in shown for item in quotes):
        return []
    why = "their odds here are the best asks; get_board has the cost at a stake, after fees"
    return [Missing(what="the prediction venues' fees", why=why, reason="before_fees")]


def select(
    slate: SlateLoader,
    event: Event,
    query: MarketFilters,
    reference: list[str] | None,
    *,
    as_bets: bool = False,
) -> SelectedMarkets:
    """Select a game's markets. `as_bets` joins each market type with its alternate lines."""
    (game,) = slate.load([event], query.market_type, reference, with_related=as_bets)
    if as_bets:
        selection = _select_bets(game, query, slate.linker.moment)
    else:
        find_types(game.market_types, query.market_type, slate.linker.moment)
        selection = select_from(event, game.views, query)
    sources = getattr(query, "sources", None)
    if sources or reference:
        check_source_names(slate.linker.db, selection.sources, sources=sources, reference=reference)
    return selection


def select_from(event: Event, views: list[View], query: MarketFilters) -> SelectedMarkets:
    return _narrowed(event, views, [market for view in views for market in lines_of(view)], query)


def _select_bets(game: SlateGame, query: MarketFilters, moment: Instant) -> SelectedMarkets:
    joined, typed = with_alternates(game.views), query.market_type
    keys = [view.market_type for view in joined]
    wanted = wanted_types(keys, typed) or wanted_types(
        keys, typed and main_market_type(market_key(typed))
    )
    if not wanted:
        find_types(game.market_types, typed, moment)
    views = [view for view in joined if view.market_type in wanted]
    lines = [market for view in views for market in lines_of(view)]
    if query.line is None and typed and market_key(typed) in game.market_types:
        # A ladder under the other key makes this key's own line no less clear.
        (own,) = (view for view in game.views if view.market_type == market_key(typed))
        dealt = {item.quote.line for item in own.quotes}
        lines = [market for market in lines if market.line in dealt] or lines
    return replace(_narrowed(game.event, views, lines, query), related=joined)


def _narrowed(
    event: Event, views: list[View], markets: list[MarketLine], query: MarketFilters
) -> SelectedMarkets:
    lines, outcome = narrow(
        event,
        markets,
        subject=query.subject,
        outcome=query.outcome,
        line=query.line,
        main_line=query.main_line,
    )
    return SelectedMarkets(event, views, lines, outcome)
