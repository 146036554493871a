"""Gives intervals for returns on bets, of which several may depend on one game."""

from collections.abc import Hashable, Iterable
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

_Z = 1.959964
_FEW_GAMES = {1: 12.706, 2: 4.303, 3: 3.182}


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    """The 95% interval, or None if there is only one game."""
    games: int


def ratio_estimate(rows: Iterable[tuple[Hashable, float, float]]) -> Estimate | None:
    """Return the total amount over the total weight, for rows of a game, an amount and a weight.

    The error is that of a sample of games and not of bets, so ten bets on one game count once.
    """
    games: dict[Hashable, list[float]] = {}
    for game, amount, weight in rows:
        totals = games.setdefault(game, [0.0, 0.0])
        totals[0] += amount
        totals[1] += weight
    if not (whole := sum(weight for _, weight in games.values())):
        return None
    ratio, count = sum(amount for amount, _ in games.values()) / whole, len(games)
    if count < 2:
        return Estimate(ratio, None, count)
    squares = sum((amount - ratio * weight) ** 2 for amount, weight in games.values())
    reach = _student(count - 1) * sqrt(squares * count / (count - 1)) / whole
    return Estimate(ratio, (max(ratio - reach, -1.0), ratio + reach), count)


def max_drawdown(profits: Iterable[float]) -> float:
    """Return the largest fall of the running total from an earlier high."""
    totals = list(accumulate(profits, initial=0.0))
    return max(high - total for high, total in zip(accumulate(totals, max), totals, strict=True))


def _student(freedom: int) -> float:
    """Return the 97.5th percentile of Student's t, by Fisher's series."""
    first, second = (_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _FEW_GAMES.get(freedom, _Z + first / freedom + second / freedom**2 + third / freedom**3)
