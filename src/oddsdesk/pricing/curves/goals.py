"""The Dixon-Coles model of a soccer score: two Poisson counts, adjusted at 0 and 1 goals.

The adjustment moves probability from 1-0 and 0-1 equally to 0-0 and 1-1. It changes neither the
chance of three or more goals nor the gap between the two sides' chances. So the model is fitted
one number at a time: the total, then the home side's share of it, then the adjustment.

Handicap prices give wide wins less chance than two Poisson counts do. So each goal of a winning
margin after the first is damped, and the chances of a win, a draw and a loss are kept as they were.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import exp
from operator import mul
from typing import NamedTuple

from oddsdesk.pricing.curves.pooling import CurvePoint
from oddsdesk.pricing.curves.prices import WinnerQuote
from oddsdesk.pricing.curves.scores import ScoreDistribution, logit

_MOST_GOALS = 15
_TOLERANCE = 1e-6
_MOST_STEPS = 30
_SHARES = (0.04, 0.96)
_STRONGEST_DEPENDENCE = 0.25


class GoalsShape(NamedTuple):
    """The parameters that all matches share."""

    dependence: float
    """The Dixon-Coles rho of a match with no price on the draw."""
    damping: float
    """The factor by which each further goal of a winning margin is made less likely."""


class GoalsModel:
    """One match's expected goals, and the dependence between its low scores (rho)."""

    def __init__(self, *, home: float, away: float, dependence: float, damping: float) -> None:
        self.home, self.away, self._damping = home, away, damping
        # Beyond these bounds, one of the four adjusted scores has a negative probability.
        self.dependence = min(max(dependence, -1 / max(home, away)), 1 / max(home * away, 1))
        self._shift = self.dependence * home * away * exp(-home - away)

    @cached_property
    def margins(self) -> ScoreDistribution:
        home, away = _poisson(self.home), _poisson(self.away)
        draw = sum(map(mul, home, away)) - 2 * self._shift
        masses = [*reversed(self._wins(away, home)), draw, *self._wins(home, away)]
        return ScoreDistribution(-_MOST_GOALS, masses)

    def _wins(self, winner: list[float], loser: list[float]) -> list[float]:
        """Return the probability of one side's winning by each margin from 1."""
        wins = [sum(map(mul, winner[lead:], loser)) for lead in range(1, _MOST_GOALS + 1)]
        wins[0] += self._shift
        damped = [mass * self._damping**further for further, mass in enumerate(wins)]
        scale = sum(wins) / sum(damped)
        return [mass * scale for mass in damped]

    @cached_property
    def totals(self) -> ScoreDistribution:
        masses = _poisson(self.home + self.away)
        masses[0] -= self._shift
        masses[1] += 2 * self._shift
        masses[2] -= self._shift
        return ScoreDistribution(0, masses)

    def scores(self) -> Iterator[tuple[int, int, float]]:
        """Yield the home goals, the away goals and the probability of every score, undamped."""
        away_masses = _poisson(self.away)
        for home, home_mass in enumerate(_poisson(self.home)):
            for away, away_mass in enumerate(away_masses):
                shift = self._shift if max(home, away) < 2 else 0.0
                yield home, away, home_mass * away_mass + (-shift if home == away else shift)


def fit_goals(
    *,
    totals: Sequence[CurvePoint],
    winner: WinnerQuote | None,
    handicaps: Sequence[CurvePoint],
    shape: GoalsShape,
    expected_goals: tuple[float, float],
) -> GoalsModel | None:
    """Fit the model to totals, and to a three-way winner market or else to handicaps.

    With neither, the sides are taken as equal, which serves for totals alone. Return None where
    the prices need more or fewer goals than `expected_goals`, or one side to score nearly all.
    """

    def model(goals: float, share: float, dependence: float = shape.dependence) -> GoalsModel:
        home, away = goals * share, goals * (1 - share)
        return GoalsModel(home=home, away=away, dependence=dependence, damping=shape.damping)

    goals = _root(lambda goals: _excess(model(goals, 0.5).totals, totals), expected_goals)
    if goals is None:
        return None
    if winner is None or winner.draw is None:
        if not handicaps:
            return model(goals, 0.5)
        share = _root(lambda share: _excess(model(goals, share).margins, handicaps), _SHARES)
        return None if share is None else model(goals, share)
    lead = winner.home - winner.away
    share = _root(lambda share: _lead(goals * share, goals * (1 - share)) - lead, _SHARES)
    if share is None:
        return None
    home, away = goals * share, goals * (1 - share)
    poisson_draw = sum(map(mul, _poisson(home), _poisson(away)))
    needed = (poisson_draw - winner.draw) / (2 * home * away * exp(-goals))
    return model(goals, share, min(max(needed, -_STRONGEST_DEPENDENCE), _STRONGEST_DEPENDENCE))


def _poisson(mean: float) -> list[float]:
    mass = exp(-mean)
    return [mass] + [mass := mass * mean / goals for goals in range(1, _MOST_GOALS + 1)]


def _lead(home: float, away: float) -> float:
    """Return the home side's chance of winning less the away side's."""
    lead = home_fewer = away_fewer = 0.0
    for home_mass, away_mass in zip(_poisson(home), _poisson(away), strict=True):
        lead += home_mass * away_fewer - away_mass * home_fewer
        home_fewer += home_mass
        away_fewer += away_mass
    return lead


def _excess(scores: ScoreDistribution, points: Sequence[CurvePoint]) -> float:
    """Return how far the distribution lies above the points, as a weighted mean of log odds."""
    excess = sum(
        point.weight * (logit(scores.probability(point.threshold)) - logit(point.probability))
        for point in points
    )
    return excess / sum(point.weight for point in points)


def _root(rising: Callable[[float], float], bounds: tuple[float, float]) -> float | None:
    """Find where a rising function is zero by the secant method. None if that is out of bounds."""
    low, high = bounds
    earlier, latest = low + 0.4 * (high - low), low + 0.6 * (high - low)
    earlier_value = rising(earlier)
    for _ in range(_MOST_STEPS):
        value = rising(latest)
        if abs(value) < _TOLERANCE:
            return latest
        if value == earlier_value:
            break
        step = value * (latest - earlier) / (value - earlier_value)
        earlier, earlier_value, latest = latest, value, min(max(latest - step, low), high)
    return None
