"""Prices a line from the distribution of a whole-number score."""

from collections.abc import Sequence
from itertools import accumulate
from math import exp, floor, log

from oddsdesk.pricing.curves.prices import ResultChances

_LEAST = 1e-12


class ScoreDistribution:
    """The probability of each margin or total from `lowest` upwards."""

    __slots__ = ("_below", "lowest", "masses")

    def __init__(self, lowest: int, masses: Sequence[float]) -> None:
        self.lowest = lowest
        self.masses = masses
        self._below = list(accumulate(masses, initial=0.0))

    def mass(self, score: int) -> float:
        """Return the probability of exactly this score."""
        index = score - self.lowest
        return self.masses[index] if 0 <= index < len(self.masses) else 0.0

    def probability(self, threshold: float) -> float:
        """Return the probability of beating a threshold, with refunded stakes left out."""
        score = floor(threshold + 0.5)
        index = min(max(score - self.lowest, 0), len(self.masses))
        return probability_from(
            threshold, at_least=1 - self._below[index], landing=self.mass(score)
        )


def probability_from(threshold: float, *, at_least: float, landing: float) -> float:
    """Return the probability of beating a threshold, with refunded stakes left out.

    `landing` is the chance of the whole score nearest to the threshold (the one above a half
    line), and `at_least` is the chance of that score or more.
    """
    fraction = threshold % 1
    if fraction == 0.5:
        return at_least
    if fraction == 0:
        return (at_least - landing) / (1 - landing)
    won = at_least - (landing / 2 if fraction == 0.75 else landing)
    return won / (1 - landing / 2)


def chances_from(threshold: float, *, probability: float, landing: float) -> ResultChances:
    """Split a probability into results, given the chance of the score nearest to the threshold."""
    fraction = threshold % 1
    if fraction == 0.5:
        return ResultChances(probability, 0.0, 0.0, 0.0, 1 - probability)
    if fraction == 0:
        decided = 1 - landing
        return ResultChances(probability * decided, 0.0, landing, 0.0, (1 - probability) * decided)
    if fraction == 0.75:
        return chances_from(-threshold, probability=1 - probability, landing=landing).opposite()
    # Half losses alone cannot lose more than the price says is lost in all.
    landing = min(landing, 2 * (1 - probability) / (2 - probability))
    win = probability * (1 - landing / 2)
    return ResultChances(win, 0.0, 0.0, landing, max(1 - win - landing, 0.0))


def logit(probability: float) -> float:
    probability = min(max(probability, _LEAST), 1 - _LEAST)
    return log(probability / (1 - probability))


def logistic(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
