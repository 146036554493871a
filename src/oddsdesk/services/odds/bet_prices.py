"""The fair price of any bet on one game, at any line, with any sources left out."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from oddsdesk.model.markets import H2H, SPREADS, TOTALS, main_market_type
from oddsdesk.model.methods import DEFAULT_METHOD, Method
from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.sources import source_of
from oddsdesk.pricing.ceilings import Ceilings
from oddsdesk.pricing.consensus import Chances, demargin
from oddsdesk.pricing.curves import (
    GameCurves,
    LineCurve,
    NoPrice,
)
from oddsdesk.pricing.screening import stale_after
from oddsdesk.pricing.sharp import sharp_operators
from oddsdesk.services.odds.alternates import with_alternates
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.market_curve import MarketCurve
from oddsdesk.services.odds.reference_lines import Operators, QuotedLines, ReferenceLines
from oddsdesk.services.odds.source_names import is_sharp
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
        self._reference, self._devig, self._is_sharp = reference, devig, is_sharp(reference)
        self._markets: dict[str, dict[str | None, ReferenceLines]] = {}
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
        if (market := self._market(market_type, subject)) is None:
            return _NO_REFERENCE
        if not (self._is_sharp and market.sharp(left_out)):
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
        market = self._market(market_type, subject)
        if market is None or (self._is_sharp and market.sharp(frozenset())):
            return {}
        return market.ceilings()

    def curves(self, market_type: str, *, leaving_out: Iterable[str] = ()) -> GameCurves | NoPrice:
        """Return the full game's curves, from the reference that prices this market type."""
        left_out = _operators_of(tuple(leaving_out))
        market = self._market(market_type, None)
        if market is None or main_market_type(market_type) not in (H2H, SPREADS, TOTALS):
            return _NO_REFERENCE
        sharp = self._is_sharp and bool(market.sharp(left_out))
        return self._curve(market, None, left_out, sharp=sharp).game

    def curve(
        self, market_type: str, *, subject: str | None = None, leaving_out: Iterable[str] = ()
    ) -> LineCurve | NoPrice:
        """Return the curve of any spread or total, props included, as a middle needs."""
        left_out = _operators_of(tuple(leaving_out))
        if (market := self._market(market_type, subject)) is None:
            return _NO_REFERENCE
        sharp = self._is_sharp and bool(market.sharp(left_out))
        return self._curve(market, subject, left_out, sharp=sharp).curve or _NO_REFERENCE

    def _curve(
        self, market: ReferenceLines, subject: str | None, left_out: Operators, *, sharp: bool
    ) -> MarketCurve:
        if sharp:  # Every other source is then judged by one curve.
            left_out &= sharp_operators()
        key = market.view.market_type, subject, left_out, sharp
        if key not in self._curves:
            lines = market.sharp(left_out) if sharp else market.consensus(left_out)
            beside = partial(self._lines_beside, market, left_out, sharp)
            self._curves[key] = MarketCurve(market.view, subject, lines, beside)
        return self._curves[key]

    def _lines_beside(
        self, market: ReferenceLines, left_out: Operators, sharp: bool, market_type: str
    ) -> QuotedLines:
        """Return the reference's lines in another market type, unless they are of another time."""
        other, view = self._market(market_type, None), market.view
        if other is None or (other.view.phase == "in_play") != (view.phase == "in_play"):
            return {}
        if abs(other.newest - market.newest) > stale_after(view.phase == "in_play"):
            return {}
        return other.sharp(left_out) if sharp else other.consensus(left_out)

    def _market(self, market_type: str, subject: str | None) -> ReferenceLines | None:
        if market_type not in self._markets:
            view = next((each for each in self.views if each.market_type == market_type), None)
            if view is None and (key := main_market_type(market_type)) != market_type:
                return self._market(key, subject)
            self._markets[market_type] = self._by_subject(view) if view else {}
        return self._markets[market_type].get(subject)

    def _by_subject(self, view: View) -> dict[str | None, ReferenceLines]:
        usable = view.usable
        estimates: dict[str | None, list[tuple[CurrentQuote, Chances]]] = {}
        for item, chances in zip(
            usable, demargin([item.quote for item in usable], self._devig), strict=True
        ):
            if chances:
                estimates.setdefault(item.quote.subject, []).append((item, chances))
        # While any quote is fresh, none that is stale by the clock may stand as a reference.
        oldest = view.moment - stale_after(view.moment > view.event.starts_at)
        for subject, its in estimates.items():
            if view.phase != "closing":
                estimates[subject] = [it for it in its if it[0].quote.seen_at >= oldest] or its
        return {key: ReferenceLines(view, its, self._reference) for key, its in estimates.items()}


@lru_cache(maxsize=1024)
def _operators_of(sources: tuple[str, ...]) -> Operators:
    return frozenset(source_of(source).operator for source in sources)
