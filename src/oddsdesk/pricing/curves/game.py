"""Picks the score model for each of a game's markets, and fits it to the reference."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from oddsdesk.model.markets import H2H
from oddsdesk.model.quotes import AWAY, DRAW, HOME
from oddsdesk.pricing.curves.curve import FittedScores, LineCurve, ModelledCurve
from oddsdesk.pricing.curves.goals import GoalsModel, fit_goals
from oddsdesk.pricing.curves.parameters import (
    GOALS,
    CheckedModel,
    checked_model,
    shipped_bell,
    shipped_goals_shape,
)
from oddsdesk.pricing.curves.pooling import CurvePoint, pooled_points
from oddsdesk.pricing.curves.prices import (
    LineBet,
    LinePrice,
    LineQuote,
    NoPrice,
    NoPriceReason,
    ScoreKind,
    WinnerQuote,
)
from oddsdesk.pricing.curves.scores import ScoreDistribution, chances_from

_SUM_TOLERANCE = 1e-3


class GameCurves:
    """The full-game spread and total curves of one game. Each is fitted when it is first used."""

    def __init__(
        self,
        *,
        sport: str,
        spreads: Sequence[LineQuote],
        totals: Sequence[LineQuote],
        winner: WinnerQuote | None,
        in_play: bool,
    ) -> None:
        self._margin_model = None if in_play else checked_model(sport, "margin")
        self._total_model = None if in_play else checked_model(sport, "total")
        self._is_soccer = self._margin_model is not None and self._margin_model.name == GOALS
        self._can_tie = True
        if self._margin_model and not self._is_soccer:
            self._can_tie = shipped_bell(self._margin_model, "margin").can_tie
        self._spread_points = pooled_points("margin", spreads, can_tie=self._can_tie)
        self._total_points = pooled_points("total", totals)
        self._winner = winner
        self._winner_points = _winner_points(winner)
        is_three_way = winner is not None and winner.draw is not None
        if self._margin_model is None or (is_three_way and not self._is_soccer):
            # The winner need not follow the margin that settles the spread. Tennis handicaps count
            # games, and outside soccer a three-way market leaves out overtime.
            self._winner_points = []

    @cached_property
    def spreads(self) -> LineCurve:
        return self._curve("margin", self._margin_model, self._spread_points)

    @cached_property
    def totals(self) -> LineCurve:
        return self._curve("total", self._total_model, self._total_points)

    @cached_property
    def goals(self) -> GoalsModel | None:
        """The fitted model of both sides' goals, in soccer with a quoted total."""
        if not (self._is_soccer and self._total_model and self._total_points):
            return None
        return fit_goals(
            totals=self._total_points,
            winner=self._winner,
            handicaps=self._spread_points or self._winner_points,
            shape=shipped_goals_shape(),
            expected_goals=self._total_model.centres,
        )

    def curve_of(self, kind: ScoreKind) -> LineCurve:
        return self.spreads if kind == "margin" else self.totals

    def price(self, bet: LineBet) -> LinePrice | NoPrice:
        """Price a bet on the winner, the spread or the total. Alternate keys are the same bets."""
        if not bet.is_valid:
            return NoPrice("invalid_bet")
        if bet.main_type == H2H:
            return self._winner_price(bet)
        return self.curve_of(bet.kind).price(bet.outcome, bet.line or 0.0)

    def _winner_price(self, bet: LineBet) -> LinePrice | NoPrice:
        winner, three_way = self._winner, bet.three_way or bet.outcome == DRAW
        if winner is None or three_way != (winner.draw is not None):
            if three_way or self._margin_model is None:
                return NoPrice("no_reference")
            return self.spreads.price(bet.outcome, 0.0)
        probability = {HOME: winner.home, AWAY: winner.away, DRAW: winner.draw or 0.0}[bet.outcome]
        tie = 0.0 if three_way else self._tie_probability()
        results = None if tie is None else chances_from(0, probability=probability, landing=tie)
        return LinePrice(probability, "quoted", results)

    def _tie_probability(self) -> float | None:
        if not self._can_tie:
            return 0.0
        return (
            self.spreads.distribution.mass(0) if isinstance(self.spreads, ModelledCurve) else None
        )

    def _curve(
        self, kind: ScoreKind, checked: CheckedModel | None, points: Sequence[CurvePoint]
    ) -> LineCurve:
        winner_points = self._winner_points if kind == "margin" else []
        if checked is None:
            return LineCurve(kind=kind, points=points, winner_points=winner_points)
        scores = self._goal_scores(kind) if self._is_soccer else _bell_scores(checked, kind, points)
        if isinstance(scores, str):
            return LineCurve(kind=kind, points=points, winner_points=winner_points, beyond=scores)
        fitted = FittedScores(scores, checked.distance, checked.counts_from_winner)
        return ModelledCurve(kind=kind, points=points, winner_points=winner_points, fitted=fitted)

    def _goal_scores(self, kind: ScoreKind) -> ScoreDistribution | NoPriceReason:
        has_sides = self._spread_points or self._winner_points
        if not self._total_points or (kind == "margin" and not has_sides):
            return "no_reference"
        if self.goals is None:
            return "unusual_game"
        return self.goals.margins if kind == "margin" else self.goals.totals


def fit_game(
    sport: str,
    *,
    spreads: Iterable[LineQuote] = (),
    totals: Iterable[LineQuote] = (),
    winner: WinnerQuote | None = None,
    in_play: bool = False,
) -> GameCurves:
    """Return a game's curves, from the reference's de-margined prices on the full game.

    No model has been checked on a game in play, so there only interpolation is left. The same
    prices give the same cached object. Raise ValueError for an impossible line or probability.
    """
    return _cached_game(sport, tuple(spreads), tuple(totals), winner, in_play)


@lru_cache(maxsize=1024)
def _cached_game(
    sport: str,
    spreads: tuple[LineQuote, ...],
    totals: tuple[LineQuote, ...],
    winner: WinnerQuote | None,
    in_play: bool,
) -> GameCurves:
    return GameCurves(sport=sport, spreads=spreads, totals=totals, winner=winner, in_play=in_play)


def _bell_scores(
    checked: CheckedModel, kind: ScoreKind, points: Sequence[CurvePoint]
) -> ScoreDistribution | NoPriceReason:
    if not points:
        return "no_reference"
    return shipped_bell(checked, kind).fit(points) or "unusual_game"


def _winner_points(winner: WinnerQuote | None) -> list[CurvePoint]:
    """Return a winner market as handicaps: 0 if it is two-way, and 0.5 each way if three-way."""
    if winner is None:
        return []
    chances = [chance for chance in winner if chance is not None]
    if not all(0 < chance < 1 for chance in chances) or abs(sum(chances) - 1) > _SUM_TOLERANCE:
        raise ValueError(f"a winner market needs probabilities that sum to 1; got {chances}")
    if winner.draw is None:
        return [CurvePoint(0.0, winner.home)]
    return [CurvePoint(-0.5, max(1 - winner.away, winner.home)), CurvePoint(0.5, winner.home)]
