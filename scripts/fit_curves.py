"""Refits the score models from ../shared/data, and writes their parameters into the package.

It uses no held-out game, so `python -m benchmarks curves` measures the parameters that ship.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import sqrt
from statistics import fmean, pstdev
from typing import Any

import numpy as np
import tomlkit

from benchmarks import real_lines
from benchmarks.real_lines import COLLEGE, MLB, NFL, RealGame, for_fitting
from oddsdesk.pricing.curves import LineQuote
from oddsdesk.pricing.curves.goals import GoalsModel, GoalsShape, fit_goals
from oddsdesk.pricing.curves.parameters import GOALS, bell_from, checked_model
from oddsdesk.pricing.curves.pooling import pooled_points
from oddsdesk.pricing.curves.prices import ScoreKind
from tests.support.paths import ROOT

PARAMETERS = ROOT / "src/oddsdesk/pricing/curves/data/parameters.toml"

HEADER = """\
# Written by `python -m scripts.fit_curves`. `weights` multiply the probability of each score from
# `first_score` upwards. A total's `deviation` is that of its square root.
#
# Fitted on: NFL scores and closing lines by Lee Sharpe and nflverse (nflverse/nfldata); soccer
# prices from football-data.co.uk; sportsbook prices from The Odds API; and baseball ladders
# from Kalshi.

"""

HALF_LIFE_SEASONS = 8
"""Rules and tactics change which scores are common, so recent seasons count for more."""
PRIOR_GAMES = {"margin": 15, "total": 60}
"""A weight is drawn towards 1 as if this many more games had ended on its score as expected."""
WEIGHTED_SCORES = {"margin": range(-35, 36), "total": range(20, 71)}
ROUNDS = 8

Parameters = dict[str, Any]


def main() -> None:
    PARAMETERS.write_text(HEADER + tomlkit.dumps(fitted_parameters()), encoding="utf-8")
    print(f"Wrote {PARAMETERS.relative_to(ROOT)}")


def fitted_parameters() -> dict[str, Parameters]:
    nfl_margin = fit_nfl("margin")
    return {
        "nfl_margin": nfl_margin,
        "nfl_total": fit_nfl("total"),
        "college_margin": fit_college(nfl_margin),
        "mlb_margin": fit_baseball_margin(),
        "mlb_total": fit_baseball_total(),
        GOALS: fit_soccer(),
    }


def fit_nfl(kind: ScoreKind) -> Parameters:
    """Weight each score by how much more often it occurred than the closing lines implied."""
    is_margin = kind == "margin"
    lines: Counter[LineQuote] = Counter()
    observed: Counter[int] = Counter()
    misses = []
    for game in for_fitting(real_lines.nfl_seasons()):
        (quote,), (home, away) = game.spreads if is_margin else game.totals, game.score
        recency = 0.5 ** ((real_lines.LAST_FITTED_NFL_SEASON - game.season) / HALF_LIFE_SEASONS)
        lines[LineQuote(quote.line, round(quote.probability, 2))] += recency
        observed[abs(home - away) if is_margin else home + away] += recency
        misses.append(
            home - away + quote.line if is_margin else sqrt(home + away) - sqrt(quote.line)
        )
    weights = dict.fromkeys(WEIGHTED_SCORES[kind], 1.0)
    deviation = pstdev(misses)
    for _ in range(ROUNDS):
        model = bell_from(_bell(deviation, weights), kind=kind, centres=_wide_centres(NFL, kind))
        expected: Counter[int] = Counter()
        for quote, games in lines.items():
            scores = model.fit(pooled_points(kind, [quote]))
            for score, mass in enumerate(scores.masses, start=scores.lowest):
                expected[abs(score)] += games * mass
        for score, weight in weights.items():
            # Overtime makes a tie rare, so its weight is not drawn towards 1.
            prior = PRIOR_GAMES[kind] if score else 0
            unweighted = expected[abs(score)] / weight
            weights[score] = (observed[abs(score)] + prior) / (unweighted + prior)
    return _rounded(_bell(deviation, weights))


def fit_college(nfl: Parameters) -> Parameters:
    """Keep the NFL's key numbers, allow no tie, and fit the deviation to spreads and moneylines."""
    weights = dict(enumerate(nfl["weights"], start=nfl["first_score"])) | {0: 0.0}
    return _fit_to_prices(
        lambda deviation: _bell(deviation, weights),
        guess=[nfl["deviation"]],
        games=real_lines.snapshots(real_lines.COLLEGE_SLATE),
        sport=COLLEGE,
        kind="margin",
    )


def fit_baseball_margin() -> Parameters:
    """Fit each side's narrow wins apart, because the home side stops batting once it has won."""

    def bell(
        deviation: float, away_two: float, away_one: float, one: float, two: float
    ) -> Parameters:
        return _bell(deviation, {-2: away_two, -1: away_one, 0: 0.0, 1: one, 2: two})

    slates = [game for name in real_lines.MLB_SLATES for game in real_lines.snapshots(name)]
    games = [*real_lines.baseball_ladders(), *slates]
    return _fit_to_prices(bell, guess=[4.5, 1, 1, 1, 1], games=games, sport=MLB, kind="margin")


def fit_baseball_total() -> Parameters:
    """Fit one weight for even totals, which are rarer because a game cannot end level."""

    def bell(deviation: float, even: float) -> Parameters:
        return _bell(deviation, {runs: 1.0 if runs % 2 else even for runs in range(25)} | {0: 0.0})

    games = real_lines.baseball_ladders()
    return _fit_to_prices(bell, guess=[0.75, 1], games=games, sport=MLB, kind="total")


def fit_soccer() -> Parameters:
    """Take the mean rho that draw prices imply, and the damping that best gives the handicaps."""
    games = for_fitting(real_lines.soccer_seasons("pinnacle"))

    def models(damping: float) -> list[tuple[RealGame, GoalsModel]]:
        fitted = (
            fit_goals(
                totals=pooled_points("total", game.totals),
                winner=game.winner,
                handicaps=(),
                shape=GoalsShape(dependence=0.0, damping=damping),
                expected_goals=checked_model("soccer", "total").centres,
            )
            for game in games
        )
        return [(game, model) for game, model in zip(games, fitted, strict=True) if model]

    def misses(values: np.ndarray) -> list[float]:
        return [
            model.margins.probability(-quote.line) - quote.probability
            for game, model in models(float(values[0]))
            for quote in game.spreads
        ]

    (damping,) = _least_squares(misses, guess=[1.0])
    dependence = fmean(model.dependence for _, model in models(damping))
    return {"dependence": round(dependence, 3), "damping": round(damping, 3)}


def _fit_to_prices(
    bell: Callable[..., Parameters],
    *,
    guess: Sequence[float],
    games: Sequence[RealGame],
    sport: str,
    kind: ScoreKind,
) -> Parameters:
    """Fit a bell curve by least squares, centring it afresh on each game's prices."""
    quotes = [_quotes(game, kind) for game in for_fitting(games)]
    markets = [pooled_points(kind, each) for each in quotes if len(each) > 1]

    def misses(values: np.ndarray) -> list[float]:
        model = bell_from(bell(*values.tolist()), kind=kind, centres=_wide_centres(sport, kind))
        return [
            (scores.probability(point.threshold) - point.probability) * sqrt(point.weight)
            for points, scores in zip(markets, map(model.fit, markets), strict=True)
            for point in points
        ]

    return _rounded(bell(*_least_squares(misses, guess=guess)))


def _least_squares(
    misses: Callable[[np.ndarray], list[float]], *, guess: Sequence[float]
) -> list[float]:
    """Return the values with the least sum of squared misses, by the Gauss-Newton method."""
    values, step = np.array(guess, dtype=float), 0.01
    for _ in range(ROUNDS):
        now = np.array(misses(values))
        slopes = [(misses(values + nudge) - now) / step for nudge in np.eye(len(values)) * step]
        values -= np.linalg.lstsq(np.transpose(slopes), now)[0]
    return values.tolist()


def _quotes(game: RealGame, kind: ScoreKind) -> list[LineQuote]:
    """Return a game's quotes, with its moneyline as a handicap of 0 that counts as much."""
    if kind == "total" or not (game.winner and game.spreads):
        return list(game.totals if kind == "total" else game.spreads)
    return [*game.spreads, LineQuote(0, game.winner.home, sum(q.weight for q in game.spreads))]


def _wide_centres(sport: str, kind: ScoreKind) -> tuple[float, float]:
    """Widen the checked range, so that no game drops out while the parameters move."""
    low, high = checked_model(sport, kind).centres
    return low - abs(low) / 2, high * 1.5


def _bell(deviation: float, weights: Mapping[int, float]) -> Parameters:
    return {"deviation": deviation, "first_score": min(weights), "weights": list(weights.values())}


def _rounded(bell: Parameters) -> Parameters:
    weights = [round(weight, 2) for weight in bell["weights"]]
    return bell | {"deviation": round(bell["deviation"], 3), "weights": weights}


if __name__ == "__main__":
    main()
