"""Gives intervals for returns on bets, of which several may depend on one game."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

_Z = 1.959964
_ROUNDING = 1e-9
_FEW_GAMES = {1: 12.706, 2: 4.303, 3: 3.182}


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    """The 95% interval, or None if there is only one game or nothing shows a spread."""
    games: int


class Settled(NamedTuple):
    game: Hashable
    profit: float
    stake: float
    odds: float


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
    interval = max(ratio - reach, -1.0), ratio + reach
    return Estimate(ratio, interval if reach > _ROUNDING else None, count)


def return_estimate(bets: Sequence[Settled]) -> Estimate | None:
    """Return the profit over the stakes, with an interval that allows for the bets' odds.

    The results alone understate the spread until enough long shots have won. So the interval also
    spans Wilson's, in which each game is one bet that pays everything or nothing.
    """
    estimate = ratio_estimate((bet.game, bet.profit, bet.stake) for bet in bets)
    if estimate is None or estimate.games < 2:
        return estimate
    stakes, payouts = defaultdict[Hashable, float](float), defaultdict[Hashable, float](float)
    for game, profit, stake, odds in bets:
        stakes[game] += stake
        payouts[game] += max(stake * odds, stake + profit)
    # If a dollar truly returns x, a game's variance is x * stake * (payout - x * stake). The ends
    # are the two x from which the observed return is _Z standard errors away.
    scale, seen = (_Z / sum(stakes.values())) ** 2, 1 + estimate.value
    square = 1 + scale * sum(stake**2 for stake in stakes.values())
    middle = (seen + scale * sum(stakes[game] * payouts[game] for game in stakes) / 2) / square
    reach = sqrt(max(middle**2 - seen**2 / square, 0))
    ends = (middle - reach - 1, middle + reach - 1, estimate.value, *(estimate.interval or ()))
    return estimate._replace(interval=(max(min(ends), -1.0), max(ends)))


def max_drawdown(profits: Iterable[float]) -> float:
    """Return the largest fall of the running total from an earlier high."""
    totals = list(accumulate(profits, initial=0.0))
    return max(high - total for high, total in zip(accumulate(totals, max), totals, strict=True))


def _student(freedom: int) -> float:
    """Return the 97.5th percentile of Student's t, by Fisher's series."""
    first, second = (_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _FEW_GAMES.get(freedom, _Z + first / freedom + second / freedom**2 + third / freedom**3)
