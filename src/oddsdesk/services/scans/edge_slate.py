"""Turns a slate into what the edge rule reads: fair prices, quotes and contracts' depth."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oddsdesk.model.contracts import Contract, Listed
from oddsdesk.model.markets import main_market_type, market_key
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.pricing.consensus import solved_prices
from oddsdesk.pricing.depth import Depth
from oddsdesk.services.board.depth import depth_of
from oddsdesk.services.board.offers import load_markets
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.lines import MarketLine, lines_of
from oddsdesk.services.odds.slate import SlateGame, SlateLoader
from oddsdesk.services.odds.view import View


class EdgeMarket(NamedTuple):
    """One market type of one game."""

    view: View
    prices: BetPrices
    contracts: list[tuple[MarketLine, list[Depth]]]
    """Each line at which a venue has a contract that can be bought."""


class EdgeSlate:
    """Loads the markets of some games. Give it games that were loaded with every market type."""

    def __init__(
        self,
        loader: SlateLoader,
        games: Sequence[SlateGame],
        *,
        market_type: str,
        sources: list[str] | None,
        reference: Sequence[str] | None,
    ) -> None:
        """Read the contracts and their books, in the loader's transaction."""
        wanted = main_market_type(market_key(market_type))
        self._markets = [
            EdgeMarket(view, prices, [])
            for prices in (BetPrices(game.views, reference=reference) for game in games)
            for view in prices.views
            if wanted in (ALL_TYPES, main_market_type(view.market_type))
        ]
        usable = (item for game in games for view in game.views for item in view.usable)
        solved_prices([item.quote.odds for item in usable], DEFAULT_METHOD)
        linked = loader.contracts([market.view.event for market in self._markets])
        lines = [
            (market, line)
            for market, by_type in zip(self._markets, linked, strict=True)
            if (its := by_type.get(market.view.market_type))
            for line in lines_of(market.view)
            if any(each.selection.line == line.line for each in its)
        ]
        loaded = load_markets(loader, [line for _, line in lines], sources)
        self._unread = [(market, stored) for (market, _), stored in zip(lines, loaded, strict=True)]
        self._listed = {
            c.listed.contract.market_id: c.listed for it in loaded for c in it.contracts
        }

    def listed(self, contracts: Iterable[Contract]) -> list[Listed]:
        """Return these contracts as they were listed, which is what refreshing them needs."""
        return [self._listed[contract.market_id] for contract in contracts]

    def markets(self, session: VenueSession) -> list[EdgeMarket]:
        """Return the markets. It may read tapes, so call it after the transaction has ended."""
        while self._unread:
            market, stored = self._unread.pop()
            if depths := [depth for each in stored.contracts if (depth := depth_of(session, each))]:
                market.contracts.append((stored.market, depths))
        return self._markets
