"""Prices every line of one market from the lines that its reference quotes."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise

from oddsdesk.model.markets import H2H, SPREADS, TOTALS, family_of, main_market_type
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER, CurrentQuote
from oddsdesk.model.sports import always_three_way
from oddsdesk.pricing.caveats import PriceCaveat
from oddsdesk.pricing.curves import (
    GameCurves,
    LineBet,
    LineCurve,
    LinePrice,
    LineQuote,
    NoPrice,
    ResultChances,
    WinnerQuote,
    fit_game,
    line_curve,
)
from oddsdesk.pricing.curves.curve import ModelledCurve
from oddsdesk.pricing.curves.doubts import line_caveats
from oddsdesk.pricing.curves.parameters import GOALS, CheckedModel, checked_model
from oddsdesk.pricing.curves.prices import ScoreKind, is_line
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.reference_lines import QuotedLines
from oddsdesk.services.odds.view import View

_SIDES: dict[ScoreKind, tuple[str, str]] = {"margin": (HOME, AWAY), "total": (OVER, UNDER)}
_STEP = 0.25
_THREE_WAY = PriceCaveat(
    "three_way", "This market has a draw, on which the bet loses. Overtime may not count."
)


class MarketCurve:
    """One market as one reference prices it. A score model is fitted only if a price needs it."""

    def __init__(
        self,
        view: View,
        subject: str | None,
        lines: QuotedLines,
        lines_of_type: Callable[[str], QuotedLines],
    ) -> None:
        """`lines_of_type` gives the same reference's lines in another of the game's markets."""
        self._view, self._lines, self._lines_of_type = view, lines, lines_of_type
        self._type = main_market_type(view.market_type)
        self._is_full_game = subject is None and self._type in (H2H, SPREADS, TOTALS)
        self._kind: ScoreKind = "margin" if family_of(self._type) == "handicap" else "total"
        self._quotes = _line_quotes(lines, self._kind)
        self._needs_pooling = not _are_in_order(self._quotes, self._kind)

    def price(self, outcome: str, line: float | None) -> BetPrice | NoPrice:
        quoted = self._lines.get(line)
        is_on_curve = line is not None and is_line(line) and outcome in _SIDES[self._kind]
        if quoted and not (is_on_curve and self._needs_pooling and len(quoted.chances) == 2):
            if outcome not in quoted.chances:
                return NoPrice("no_reference")
            results = partial(self._results, outcome, line)
            is_unusual = DRAW in quoted.chances and not always_three_way(self._view.event.sport)
            caveats = [_THREE_WAY] if is_unusual and outcome != DRAW else []
            return BetPrice(
                quoted.chances[outcome], "quoted", quoted.quotes, self._view, results, caveats
            )
        if line is None or self.curve is None:
            return NoPrice("no_reference")
        price = self.curve.price(outcome, line)
        if isinstance(price, NoPrice):
            return price
        caveats = line_caveats(
            price, line=line, quoted=[quote.line for quote in self._quotes], model=self._model
        )
        used = quoted.quotes if quoted and not price.is_pooled else self._fitted_to
        chances = price.results if line % 1 == 0.5 or self.knows_scores else None
        return BetPrice(price.probability, price.basis, used, self._view, lambda: chances, caveats)

    def allows(self, outcome: str, line: float, probability: float) -> bool:
        """Whether a probability is in order with the nearest priced line on each side of `line`."""
        if self.curve is None or not self._quotes:
            return True
        rises_with_line = outcome in (HOME, UNDER)
        for sign, end in ((-1, self._quotes[0].line), (1, self._quotes[-1].line)):
            steps = range(1, int(sign * (end - line) / _STEP) + 1)
            prices = (self.curve.price(outcome, line + sign * _STEP * step) for step in steps)
            if nearest := next((each for each in prices if isinstance(each, LinePrice)), None):
                rise = sign * (nearest.probability - probability)
                if rise < 0 if rises_with_line else rise > 0:
                    return False
        return True

    @cached_property
    def curve(self) -> LineCurve | None:
        if self._is_full_game:
            return None if self._type == H2H else self._fit(self._rests_on).curve_of(self._kind)
        return line_curve(self._quotes, kind=self._kind) if self._quotes else None

    @cached_property
    def knows_scores(self) -> bool:
        """Whether the curve gives the chance of an exact score, as a push or a middle needs.

        With no model that is the gap between two lines, which means it only within one source.
        """
        if isinstance(self.curve, ModelledCurve):
            return True
        dealers = [
            {item.quote.source for item in self._lines[quote.line].quotes} for quote in self._quotes
        ]
        return all(low & high for low, high in pairwise(dealers))

    @cached_property
    def game(self) -> GameCurves:
        """The curves of the full game, from the same reference."""
        return self._fit((SPREADS, TOTALS, H2H))

    def _fit(self, market_types: Sequence[str]) -> GameCurves:
        lines = {name: self._of_type(name) for name in market_types}
        return fit_game(
            self._view.event.sport,
            spreads=_line_quotes(lines.get(SPREADS, {}), "margin"),
            totals=_line_quotes(lines.get(TOTALS, {}), "total"),
            winner=_winner_quote(lines.get(H2H, {})),
            in_play=self._view.phase == "in_play",
        )

    @property
    def _model(self) -> CheckedModel | None:
        has_model = self._is_full_game and self._view.phase != "in_play"
        return checked_model(self._view.event.sport, self._kind) if has_model else None

    @property
    def _rests_on(self) -> list[str]:
        """The market types to which this market's curve is fitted."""
        if (model := self._model) is None:
            return [self._type]
        if model.name == GOALS:
            return [SPREADS, TOTALS, H2H]
        return [self._type, H2H] if self._kind == "margin" else [self._type]

    @cached_property
    def _fitted_to(self) -> list[CurrentQuote]:
        lines = (quoted for name in self._rests_on for quoted in self._of_type(name).values())
        return [item for quoted in lines for item in quoted.quotes]

    def _of_type(self, market_type: str) -> QuotedLines:
        return self._lines if market_type == self._type else self._lines_of_type(market_type)

    def _results(self, outcome: str, line: float | None) -> ResultChances | None:
        chances = self._lines[line].chances
        price: LinePrice | NoPrice
        if chances.keys() == {HOME, AWAY} and line is None:
            if not self._is_full_game:
                return None
            price = self.game.price(LineBet(H2H, outcome))
        elif line is not None and DRAW not in chances and line % 1 != 0.5:
            if self.curve is None or not self.knows_scores:
                return None
            price = self.curve.price(outcome, line)
        else:
            return ResultChances(chances[outcome], 0.0, 0.0, 0.0, 1 - chances[outcome])
        return price.results if isinstance(price, LinePrice) else None


def _line_quotes(lines: QuotedLines, kind: ScoreKind) -> list[LineQuote]:
    """Return the two-way lines in rising order, each weighted by the sources behind it."""
    first, second = _SIDES[kind]
    return sorted(
        LineQuote(line, chances[first], len(quotes))
        for line, (chances, quotes) in lines.items()
        if line is not None and is_line(line) and chances.keys() == {first, second}
    )


def _are_in_order(quotes: list[LineQuote], kind: ScoreKind) -> bool:
    """Whether pooling surely leaves these alone. With no tie, handicaps near 0 are one bet."""
    if kind == "total":
        return all(low.probability >= high.probability for low, high in pairwise(quotes))
    return all(
        low.probability <= high.probability and not (low.line >= -0.5 and high.line <= 0.5)
        for low, high in pairwise(quotes)
    )


def _winner_quote(lines: QuotedLines) -> WinnerQuote | None:
    chances = lines[None].chances if None in lines else {}
    if chances.keys() - {DRAW} != {HOME, AWAY}:
        return None
    return WinnerQuote(chances[HOME], chances[AWAY], chances.get(DRAW))
