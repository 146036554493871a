"""Works out how often a middle lands."""

from collections.abc import Sequence
from typing import NamedTuple

from oddsdesk.pricing.arbitrage.results import enumerate_results
from oddsdesk.pricing.curves import LineBet, LineCurve, NoPrice


class MiddleChances(NamedTuple):
    probability: float
    """The probability that every bet wins in full."""
    partial_probability: float
    """The probability that no bet loses and one wins, but another pushes or only half wins."""


def middle_chances(curve: LineCurve, bets: Sequence[LineBet]) -> MiddleChances | NoPrice:
    """Return the chance that the score lands between opposite bets on the curve's market.

    For a lay, pass the opposite bet. For a prop, pass its bets as totals. Bets that leave no
    room between them have a chance of 0.
    """
    if not bets or not all(bet.is_valid and bet.kind == curve.kind for bet in bets):
        return NoPrice("invalid_bet")
    table = enumerate_results(bets)
    full = partial = 0.0
    for (lowest, highest), *results in zip(table.scores, *table.by_bet, strict=True):
        if {"loss", "half_loss"} & set(results) or set(results) == {"push"}:
            continue
        if lowest is None or highest is None:
            return NoPrice("invalid_bet")  # The bets are on the same side.
        for score in range(lowest, highest + 1):
            chance = curve.chance_of(score)
            if isinstance(chance, NoPrice):
                return chance
            if set(results) == {"win"}:
                full += chance
            else:
                partial += chance
    return MiddleChances(full, partial)
