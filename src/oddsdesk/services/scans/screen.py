"""Prices one market type across a slate of games, for the odds screen."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, cast

from typing_extensions import TypedDict

from oddsdesk.matching.team_aliases import TeamAliases
from oddsdesk.model.events import Event
from oddsdesk.model.markets import is_lay, main_market_type, market_key, market_order
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing
from oddsdesk.model.sources import source_of
from oddsdesk.services.answers import Answer, Item, Pager
from oddsdesk.services.board.board import MarketBoard, can_be_bought, evidence_of, market_board
from oddsdesk.services.board.offers import LoadedMarket, MarketOffers, load_markets, price_markets
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import EventHeader, header_of, outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.lines import MarketLine, lines_of
from oddsdesk.services.odds.source_names import is_shown
from oddsdesk.services.odds.wording import as_odds
from oddsdesk.services.scans.arguments import OfferScanQuery
from oddsdesk.services.scans.scan import Scan


class ScreenQuery(OfferScanQuery):
    reference: arguments.ReferenceArgument = None


class OtherLine(TypedDict):
    source: str
    outcome: str
    line: float | None
    quoted_odds: float


class ScreenRow(EventHeader, MarketBoard):
    other_lines: list[OtherLine]
    """The nearest line of each book that does not deal this one."""


class _Loaded(NamedTuple):
    market_types: list[str]
    """Every market type of the slate."""
    market_type: str | None
    total: int
    ladders: list[list[MarketLine]]
    """The lines of each row on the page, with the main line first."""
    markets: list[LoadedMarket]
    prices: dict[Event, BetPrices]
    aliases: TeamAliases


def get_screen(context: Context, query: ScreenQuery) -> Answer[list[ScreenRow]]:
    """Return the board of each game's main line."""
    return _screen(context, query, with_contracts=True)


def get_books_screen(context: Context, query: ScreenQuery) -> Answer[list[ScreenRow]]:
    """Return the screen for a caller who may read odds, but not the venues' order books."""
    return _screen(context, query, with_contracts=False)


def _screen(
    context: Context, query: ScreenQuery, *, with_contracts: bool
) -> Answer[list[ScreenRow]]:
    pager = Pager(query, context.clock())
    scan = Scan(context, query.model_copy(update={"market_type": arguments.ALL_TYPES}), None)
    loaded = _load(scan, query, pager, with_contracts)
    if scan.refresh_books(
        c.listed for it in loaded.markets for c in it.contracts if c.as_of is None
    ):
        loaded = _load(scan, query, pager, with_contracts)
    exact = price_markets(context, loaded.markets, loaded.prices, stake=query.stake)
    items = [
        Item(_row(offers, ladder, loaded.aliases, query.sources), evidence_of(offers))
        for offers, ladder in zip(exact, loaded.ladders, strict=True)
    ]
    missing = list(scan.result(items, if_none="None has a price in this market.").missing)
    if unpriced := sum(not item.row["reference"] for item in items[: pager.limit]):
        why = "Too few sources quote both sides of these lines."
        missing.append(Missing(what=f"the fair price of {unpriced} market(s)", why=why))
    meta = {
        "total": loaded.total,
        "market_type": loaded.market_type,
        "market_types": loaded.market_types,
        "stake": query.stake,
    }
    return pager.answer(items, scan.moment, missing, meta, already_offset=True)


def _load(scan: Scan, query: ScreenQuery, pager: Pager, with_contracts: bool) -> _Loaded:
    with scan.read(arguments.ALL_TYPES, query.reference) as (loader, games):
        prices = {game.event: BetPrices(game.views, reference=query.reference) for game in games}
        views = [view for each in prices.values() for view in each.views]
        held = Counter(
            main_market_type(view.market_type) for view in views if not is_lay(view.market_type)
        )
        types = sorted(held, key=market_order)
        chosen: str | None = main_market_type(market_key(query.market_type))
        if chosen == arguments.ALL_TYPES:
            chosen = next(iter(types), None)
        ladders = [
            list(lines)
            for view in views
            if view.market_type == chosen
            for _, lines in groupby(filter(can_be_bought, lines_of(view)), lambda it: it.subject)
        ]
        shown = ladders[pager.offset : pager.offset + pager.limit + 1]
        markets = load_markets(loader, [ladder[0] for ladder in shown], query.sources)
        if not with_contracts:
            markets = [each._replace(contracts=[]) for each in markets]
        aliases = loader.linker.db.team_aliases
    return _Loaded(types, chosen, len(ladders), shown, markets, prices, aliases)


def _row(
    exact: MarketOffers,
    ladder: Sequence[MarketLine],
    aliases: TeamAliases,
    sources: list[str] | None,
) -> ScreenRow:
    event, main = exact.market.view.event, exact.market
    board = market_board(exact, None, aliases.league(event.sport), best_only=False)
    placed = {item.quote.source for item in main.offered}
    others = []
    for market in sorted(ladder[1:], key=lambda it: abs((it.line or 0) - (main.line or 0))):
        for item in market.offered:
            source = item.quote.source
            has_fee = item.is_contract or source_of(source).kind != "book"
            if has_fee or source in placed or not is_shown(source, sources):
                continue
            placed.add(source)
            others += [
                OtherLine(
                    source=source,
                    outcome=outcome_name(event, outcome),
                    line=own_line(outcome, market.line),
                    quoted_odds=as_odds(odds),
                )
                for outcome, odds in zip(item.quote.outcomes, item.quote.odds, strict=True)
            ]
    return cast("ScreenRow", {**header_of(event), **board, "other_lines": others})
