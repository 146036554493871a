"""Lists every way in which a set of bets can settle together."""

from collections.abc import Sequence
from itertools import groupby
from math import floor
from typing import NamedTuple

from oddsdesk.pricing.curves.prices import LineBet
from oddsdesk.pricing.settlement import BetResult


class ScoreRange(NamedTuple):
    """The margins or totals from `lowest` to `highest`. None means that there is no bound."""

    lowest: int | None
    highest: int | None


class ResultTable(NamedTuple):
    """Every range of scores in which the bets settle differently, in rising order."""

    scores: tuple[ScoreRange, ...]
    by_bet: tuple[tuple[BetResult, ...], ...]
    """For each bet, its result in each range."""


def enumerate_results(bets: Sequence[LineBet], *, can_tie: bool = True) -> ResultTable:
    """Settle the bets on every score that matters, pushes, ties and quarter lines included.

    Raise ValueError unless the bets are valid and settle all on the margin or all on the total.
    """
    if len({bet.kind for bet in bets}) != 1 or not all(bet.is_valid for bet in bets):
        raise ValueError("the bets must be valid, and settle all on the margin or all on the total")
    # Two scores on each side of a line, because one of them may be a tie that cannot happen.
    near_lines = {floor(bet.threshold) + step for bet in bets for step in range(-2, 4)}
    if bets[0].kind == "total":
        scores = sorted(score for score in near_lines | {0} if score >= 0)
    else:
        scores = sorted(score for score in near_lines if can_tie or score != 0)
    groups = groupby(scores, key=lambda score: tuple(bet.result(score) for bet in bets))
    rows = [(results, list(same)) for results, same in groups]
    ranges = [ScoreRange(same[0], same[-1]) for _, same in rows]
    ranges[0] = ranges[0]._replace(lowest=None)
    ranges[-1] = ranges[-1]._replace(highest=None)
    by_bet = zip(*(results for results, _ in rows), strict=True)
    return ResultTable(tuple(ranges), tuple(by_bet))


def one_winner_results(outcomes: int) -> tuple[tuple[BetResult, ...], ...]:
    """Return the results of a bet on each outcome of a market in which exactly one wins."""
    return tuple(
        tuple("win" if winner == backed else "loss" for winner in range(outcomes))
        for backed in range(outcomes)
    )
