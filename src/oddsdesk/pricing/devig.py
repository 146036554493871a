"""Removes the margin from odds by any of five methods, for many markets at once.

With q = 1 / odds and the booksum B = sum(q), the fair probability of an outcome is

    multiplicative   q / B
    additive         q - (B - 1) / n
    power            q ** k
    odds_ratio       q / (c + q - c * q)
    shin             (sqrt(z * z + 4 * (1 - z) * q * q / B) - z) / (2 * (1 - z))

where k, c and z are whatever makes the probabilities sum to 1.

Inside this module a block has a row an outcome and a column a market, so that every sum runs over
whole contiguous rows.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oddsdesk.model.methods import METHODS, Method

Floats = NDArray[np.float64]
Curve = Callable[[Floats], tuple[Floats, Floats]]
"""A curve maps each market's parameter to its probabilities and their derivatives."""

_BLOCK_PRICES = 16384  # A block and its temporaries stay in the processor's cache.
_TOLERANCE = 1e-13
_PLAIN_STEPS = 3
_MAX_STEPS = 200


def devig(odds: ArrayLike, method: Method = "power") -> Floats:
    """Return fair probabilities for the decimal odds of one market, or of a table of markets.

    >>> devig([1.5, 2.5], "multiplicative").tolist()
    [0.625, 0.375]

    Raises ValueError for odds that are not finite and above 1, for fewer than two outcomes, and
    where `additive` would give a long shot no chance or less.
    """
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: use one of {', '.join(METHODS)}")
    try:
        table = _as_table(odds)
    except (TypeError, ValueError):
        raise ValueError("odds must be numbers, and every market must have as many") from None
    if table.ndim not in (1, 2) or table.shape[-1] < 2:
        raise ValueError("a market needs two or more outcomes; pass one market or a table of them")
    markets = np.atleast_2d(table)
    _require(np.isfinite(markets) & (markets > 1), "decimal odds must be finite and above 1")
    probabilities = _solve_table(markets, method)
    _require(probabilities > 0, f"{method} de-vig leaves an outcome no chance; try another method")
    return probabilities.reshape(table.shape)


def devig_each(markets: Sequence[Sequence[float]], method: Method) -> list[list[float] | None]:
    """De-vig valid markets of any sizes, giving None where an outcome is left with no chance."""
    by_size: defaultdict[int, list[int]] = defaultdict(list)
    for index, odds in enumerate(markets):
        by_size[len(odds)].append(index)
    solved: list[list[float] | None] = [None] * len(markets)
    for indexes in by_size.values():
        table = _solve_table(np.array([markets[index] for index in indexes], np.float64), method)
        for index, probabilities in zip(indexes, table.tolist(), strict=True):
            if min(probabilities) > 0:
                solved[index] = probabilities
    return solved


def _as_table(odds: ArrayLike) -> Floats:
    """Convert to an array. NumPy reads many short lists in twice the time of one long one."""
    if isinstance(odds, list) and set(map(type, odds)) == {list}:
        (width,) = set(map(len, odds))
        prices = np.fromiter(reduce(iadd, odds, []), np.float64, len(odds) * width)
        return prices.reshape(len(odds), width)
    return np.asarray(odds, dtype=np.float64)


def _require(holds: NDArray[np.bool_], message: str) -> None:
    if not holds.all():
        where = f" (market {np.argmin(holds.all(axis=1))})" if len(holds) > 1 else ""
        raise ValueError(message + where)


def _solve_table(markets: Floats, method: Method) -> Floats:
    solved = np.empty(markets.shape)
    step = max(1, _BLOCK_PRICES // markets.shape[1])
    # A Newton step may divide by zero or overflow; `_root` then bisects instead.
    with np.errstate(all="ignore"):
        for start in range(0, len(markets), step):
            block = _SOLVERS[method](np.ascontiguousarray(markets[start : start + step].T))
            solved[start : start + step] = (block / block.sum(axis=0)).T
    return solved


def _root(curve: Curve, guess: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """Solve by bracketed Newton's method, for probabilities that fall as the parameter rises."""
    # Most markets settle in the first steps, and narrowing a bracket costs more than a step does.
    for _ in range(_PLAIN_STEPS):
        probabilities, slopes = curve(guess)
        newton = guess - (probabilities.sum(axis=0) - 1) / slopes.sum(axis=0)
        guess = np.fmin(np.fmax(newton, low), high)
    for _ in range(_MAX_STEPS):
        probabilities, slopes = curve(guess)
        excess = probabilities.sum(axis=0) - 1
        unsettled = np.abs(excess) > _TOLERANCE
        if not unsettled.any():
            break
        too_low = excess > 0
        low, high = np.where(too_low, guess, low), np.where(too_low, high, guess)
        newton = guess - excess / slopes.sum(axis=0)
        inside = (newton > low) & (newton < high)
        guess = np.where(unsettled, np.where(inside, newton, (low + high) / 2), guess)
    return probabilities


def _multiplicative(odds: Floats) -> Floats:
    return 1 / odds


def _additive(odds: Floats) -> Floats:
    implied = 1 / odds
    shifted: Floats = implied - (implied.sum(axis=0) - 1) / len(odds)
    return shifted


def _power(odds: Floats) -> Floats:
    logs = -np.log(odds)

    def curve(exponent: Floats) -> tuple[Floats, Floats]:
        probabilities = np.exp(logs * exponent)
        return probabilities, probabilities * logs

    # At these exponents the longest and the shortest price each become 1 / n.
    even = -np.log(len(odds))
    low, high = even / logs.min(axis=0), even / logs.max(axis=0)
    return _root(curve, np.clip(1.0, low, high), low, high)


def _odds_ratio(odds: Floats) -> Floats:
    against = odds - 1

    def curve(log_ratio: Floats) -> tuple[Floats, Floats]:
        probabilities = 1 / (1 + against * np.exp(log_ratio))
        return probabilities, probabilities * (probabilities - 1)

    even = np.log(len(odds) - 1)
    low, high = even - np.log(against.max(axis=0)), even - np.log(against.min(axis=0))
    return _root(curve, np.clip(0.0, low, high), low, high)


def _shin(odds: Floats) -> Floats:
    implied = 1 / odds
    if len(odds) == 2:
        # Shin equals additive here. This form of it keeps a long shot's digits.
        return implied + ((odds - 1) / odds)[::-1]
    booksum = implied.sum(axis=0)
    doubled = 2 * implied * (implied / booksum)

    def curve(insiders: Floats) -> tuple[Floats, Floats]:
        root = np.sqrt(insiders * insiders + 2 * (1 - insiders) * doubled)
        # Two forms of one root: each subtracts nearly equal numbers where the other does not.
        probabilities = doubled / (root + insiders)
        if (underround := insiders < 0).any():
            other = (root - insiders) / (2 * (1 - insiders))
            probabilities = np.where(underround, other, probabilities)
        return probabilities, probabilities * (probabilities - 1) / root

    # The root of the sum's series in z, to second order, is close to the answer.
    total = np.sqrt(booksum)
    slope = total + (len(odds) - 2)
    first = 2 * (total - 1) / slope
    bend = first * total * (odds.sum(axis=0) - 1) / (4 * slope)
    guess = first * (1 + np.clip(bend, -0.25, 0.25))
    # At -1 every probability is over a half; at 1 they sum to less than 1.
    return _root(curve, np.clip(guess, -0.9, 0.9), -1.0, 1.0)


_SOLVERS: dict[Method, Callable[[Floats], Floats]] = {
    "power": _power,
    "multiplicative": _multiplicative,
    "additive": _additive,
    "shin": _shin,
    "odds_ratio": _odds_ratio,
}
