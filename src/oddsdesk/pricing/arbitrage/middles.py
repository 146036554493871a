"""Works out how often a middle lands, and what it is worth."""

from typing import NamedTuple

from oddsdesk.model.quotes import HOME, OVER
from oddsdesk.pricing.arbitrage.results import ResultTable
from oddsdesk.pricing.arbitrage.staking import StakePlan
from oddsdesk.pricing.curves import LineBasis, LineCurve, LinePrice, NoPrice
from oddsdesk.pricing.curves.prices import threshold_of

_FIRMEST_FIRST: tuple[LineBasis, ...] = ("quoted", "interpolated", "modelled")


class MiddleValue(NamedTuple):
    probability: float
    """The probability of a score between the lines on which the stakes make a profit."""
    expected_return_pct: float
    """A miss counts as the worse of the misses on the two sides."""
    basis: LineBasis


def middle_value(curve: LineCurve, table: ResultTable, plan: StakePlan) -> MiddleValue | NoPrice:
    """Value the stakes on opposite bets by the chance of each score between their lines."""
    miss = float(min(plan.profits[0], plan.profits[-1]))
    side = HOME if curve.kind == "margin" else OVER
    probability, expected, bases = 0.0, miss, [_FIRMEST_FIRST[0]]
    for (lowest, highest), profit in zip(table.scores, plan.profits, strict=True):
        if lowest is None or highest is None:
            continue
        for score in range(lowest, highest + 1):
            chance = curve.chance_of(score)
            if isinstance(chance, NoPrice):
                return chance
            probability += chance if profit > 0 else 0
            expected += chance * (float(profit) - miss)
            for line in (score - 0.5, score + 0.5):
                price = curve.price(side, threshold_of(curve.kind, line))
                bases.append(price.basis if isinstance(price, LinePrice) else "modelled")
    basis = max(bases, key=_FIRMEST_FIRST.index)
    return MiddleValue(probability, 100 * expected / float(plan.outlay), basis)
