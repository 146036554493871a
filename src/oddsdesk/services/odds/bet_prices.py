"""The fair price of any bet on one game, at any line, with any sources left out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from oddsdesk.model.markets import H2H, SPREADS, TOTALS, main_market_type
from oddsdesk.model.methods import DEFAULT_METHOD, Method
from oddsdesk.model.sources import source_of
from oddsdesk.pricing.ceilings import Ceilings
from oddsdesk.pricing.curves import (
    GameCurves,
    LineCurve,
    NoPrice,
)
from oddsdesk.pricing.sharp import sharp_operators
from oddsdesk.services.odds.alternates import with_alternates
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.game_markets import GameMarkets
from oddsdesk.services.odds.market_curve import MarketCurve
from oddsdesk.services.odds.reference_lines import Operators, ReferenceLines
from oddsdesk.services.odds.source_names import is_named, is_sharp
from oddsdesk.services.odds.view import View

_NO_REFERENCE = NoPrice("no_reference")


class BetPrices:
    """Prices the bets of one game against one reference. Nothing is computed before it is needed.

    Give it the views of every market type, since a spread's curve also rests on the winner market
    and the total. `reference` is `["sharp"]`, one source, several, or None for the consensus.
    """

    def __init__(
        self,
        views: Sequence[View],
        *,
        reference: Sequence[str] | None,
        devig: Method = DEFAULT_METHOD,
    ) -> None:
        self.views = with_alternates(views)
        """The game's views under their main keys, with the alternate lines in them."""
        self._markets, self._is_sharp = (
            GameMarkets(self.views, reference, devig),
            is_sharp(reference),
        )
        self._named: Operators | None = None
        """The operators that a named reference has here. Leaving out any other changes nothing."""
        if reference and not self._is_sharp:
            sources = {item.quote.source for view in self.views for item in view.quotes}
            self._named = _operators_of(tuple(it for it in sources if is_named(it, reference)))
        self._curves: dict[tuple[str, str | None, Operators, bool], MarketCurve] = {}

    def price(
        self,
        market_type: str,
        outcome: str,
        line: float | None = None,
        *,
        subject: str | None = None,
        leaving_out: Iterable[str] = (),
    ) -> BetPrice | NoPrice:
        """Price a bet without the sources in `leaving_out` and their sister brands.

        The arguments are as a quote stores them, so `line` is the home side's for either side.
        Where the sharp source cannot price the line, the consensus does, unless they contradict.
        """
        left_out = _operators_of(tuple(leaving_out))
        is_spread = (market_type, subject) == (SPREADS, None)
        if (market := self._markets.of(market_type, subject)) is None:
            return self._spread_from_winner(outcome, line, left_out) if is_spread else _NO_REFERENCE
        if not (self._is_sharp and market.sharp(left_out)):
            if is_spread and not market.consensus(left_out) and self._has_sharp_winner(left_out):
                return self._curve(market, None, left_out, sharp=True).price(outcome, line)
            return self._curve(market, subject, left_out, sharp=False).price(outcome, line)
        sharp = self._curve(market, subject, left_out, sharp=True)
        if isinstance(price := sharp.price(outcome, line), BetPrice):
            return price
        other = self._curve(market, subject, left_out, sharp=False).price(outcome, line)
        if isinstance(other, NoPrice):
            return price
        is_in_order = line is None or sharp.allows(outcome, line, other.probability)
        return other if is_in_order else NoPrice("prices_disagree")

    def ceilings(self, market_type: str, subject: str | None = None) -> Ceilings:
        """Return probabilities that `price` cannot exceed, whichever one source is left out."""
        market = self._markets.of(market_type, subject)
        if market is None or (self._is_sharp and market.sharp(frozenset())):
            return {}
        if self._named is not None and len(self._named) == 1:  # No price can exceed its own.
            return {
                (outcome, line): chance
                for line, quoted in market.consensus(frozenset()).items()
                for outcome, chance in quoted.chances.items()
            }
        return market.ceilings()

    def curves(self, market_type: str, *, leaving_out: Iterable[str] = ()) -> GameCurves | NoPrice:
        """Return the full game's curves, from the reference that prices this market type."""
        left_out = _operators_of(tuple(leaving_out))
        market = self._markets.of(market_type, None)
        if market is None or main_market_type(market_type) not in (H2H, SPREADS, TOTALS):
            return _NO_REFERENCE
        sharp = self._is_sharp and bool(market.sharp(left_out))
        return self._curve(market, None, left_out, sharp=sharp).game

    def curve(
        self, market_type: str, *, subject: str | None = None, leaving_out: Iterable[str] = ()
    ) -> LineCurve | NoPrice:
        """Return the curve of any spread or total, props included, as a middle needs."""
        left_out = _operators_of(tuple(leaving_out))
        if (market := self._markets.of(market_type, subject)) is None:
            return _NO_REFERENCE
        sharp = self._is_sharp and bool(market.sharp(left_out))
        its = self._curve(market, subject, left_out, sharp=sharp)
        if its.curve is None:
            return _NO_REFERENCE
        return its.curve if its.knows_scores else NoPrice("no_ladder")

    def _curve(
        self, market: ReferenceLines, subject: str | None, left_out: Operators, *, sharp: bool
    ) -> MarketCurve:
        if sharp:  # Every other source is then judged by one curve.
            left_out &= sharp_operators()
        elif self._named is not None:
            left_out &= self._named
        key = market.view.market_type, subject, left_out, sharp
        if key not in self._curves:
            lines = market.sharp(left_out) if sharp else market.consensus(left_out)
            beside = partial(self._markets.lines_beside, market, left_out, sharp)
            self._curves[key] = MarketCurve(market.view, subject, lines, beside)
        return self._curves[key]

    def _has_sharp_winner(self, left_out: Operators) -> bool:
        winner = self._markets.of(H2H, None) if self._is_sharp else None
        return bool(winner and winner.sharp(left_out))

    def _spread_from_winner(
        self, outcome: str, line: float | None, left_out: Operators
    ) -> BetPrice | NoPrice:
        """Price a handicap that no source deals, if the winner and the total fix a score model."""
        if (winner := self._markets.of(H2H, None)) is None:
            return _NO_REFERENCE
        sharp = self._is_sharp and bool(winner.sharp(left_out))
        beside = partial(self._markets.lines_beside, winner, left_out, sharp)
        view = replace(winner.view, market_type=SPREADS)
        return MarketCurve(view, None, {}, beside).price(outcome, line)


@lru_cache(maxsize=1024)
def _operators_of(sources: tuple[str, ...]) -> Operators:
    return frozenset(source_of(source).operator for source in sources)
