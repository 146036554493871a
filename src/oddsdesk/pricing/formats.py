"""Converts between decimal, American and fractional odds."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Literal

MAX_ODDS = 100_001.0
"""The longest believable decimal price: 100,000 to 1."""

_ENOUGH_TO_DECIDE = 200


def from_american(price: float) -> float | None:
    """Convert American odds to decimal. Return None for numbers between -100 and 100."""
    if price >= 100:
        return 1 + price / 100
    return 1 - 100 / price if price <= -100 else None


def to_american(odds: float) -> int:
    return round((odds - 1) * 100) if odds >= 2 else round(-100 / (odds - 1))


def to_fractional(odds: float) -> str:
    """Return the simplest fraction whose winnings are within a thousandth of the true ones."""
    winnings = Fraction(odds - 1)
    limit = 1
    while abs((fraction := winnings.limit_denominator(limit)) - winnings) > winnings / 1000:
        limit *= 2
    return f"{fraction.numerator}/{fraction.denominator}"


def format_of(prices: Iterable[float]) -> Literal["decimal", "american"] | None:
    """Return the format that most of the prices must be in, or None if they could be either.

    One price cannot tell: 150 is a long shot in golf and a slight underdog in baseball.
    """
    lead = 0
    for price in prices:
        if price <= -100:
            lead -= 1
        elif 1 < price < 100 or (price > 100 and price % 1):
            lead += 1
        if abs(lead) == _ENOUGH_TO_DECIDE:
            break
    if lead == 0:
        return None
    return "decimal" if lead > 0 else "american"


def adds_up_as_american(prices: Iterable[float]) -> bool:
    """Whether one market's prices, all of 100 or more, make a whole market only as American odds.

    That is the case of a field with no odds-on favourite.
    """
    listed = [price for price in prices if price >= 100]
    return sum(1 / price for price in listed) < 1 <= sum(100 / (100 + price) for price in listed)
