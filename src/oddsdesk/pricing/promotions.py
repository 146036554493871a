"""Parses a boost or a free bet, and works out what it is worth."""

import re
from typing import Literal, NamedTuple

_FREE_BET = re.compile(r"(free|bonus) ?bet")
_BOOST = re.compile(r"(?:profit |odds )?boost")
_PERCENT = re.compile(r"\+?(\d{1,4}(?:\.\d+)?) ?%?")
_MOST_PCT = 1000


class Promotion(NamedTuple):
    kind: Literal["boost", "free_bet"]
    boost_pct: float | None = None
    """The rise in the winnings. A boost with none is one whose odds are already boosted."""

    def odds(self, odds: float) -> float:
        """Return the odds that a winning bet is paid at."""
        return 1 + (odds - 1) * (1 + (self.boost_pct or 0) / 100)

    def expected_profit(self, odds: float, probability: float) -> float:
        """Return the expected profit on a stake of 1. A free bet neither risks nor returns it."""
        if self.kind == "free_bet":
            return probability * (odds - 1)
        return probability * self.odds(odds) - 1


def parse_promotion(value: object) -> Promotion:
    """Parse `free_bet`, `boost`, or a boost with its percentage, such as `25% boost`."""
    text = str(value).lower()
    percents = [float(number) for number in _PERCENT.findall(text)]
    words = " ".join(re.sub("[_=:]|(?<=[a-z])-(?=[a-z])", " ", _PERCENT.sub(" ", text)).split())
    if _FREE_BET.fullmatch(words) and not percents:
        return Promotion("free_bet")
    if _BOOST.fullmatch(words) and len(percents) < 2 and all(0 < n <= _MOST_PCT for n in percents):
        return Promotion("boost", *percents)
    raise ValueError(
        "must be free_bet, whose size is the stake; boost=25, for 25% more winnings; or boost, "
        "where odds are the boosted ones"
    )
