"""Finds the best unrounded sizes for a set of legs, as a linear programme."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from decimal import Decimal
from math import floor
from typing import NamedTuple

from oddsdesk.pricing.arbitrage.legs import ArbitrageLeg, ContractLeg, OddsLeg
from oddsdesk.pricing.arbitrage.simplex import maximise

_MOST_ROUNDS = 24


class StakingGoal(NamedTuple):
    """Maximise the worst profit over `results`, plus `outlay_weight` times the outlay."""

    total: Decimal
    results: tuple[int, ...]
    outlay_weight: Decimal


class _Lot(NamedTuple):
    """A size of one leg. The programme buys shares of a leg's lots that sum to 1 at most."""

    leg: int
    size: float
    cost: float


def unrounded_sizes(legs: Sequence[ArbitrageLeg], goal: StakingGoal) -> list[float]:
    """Return the best size of each leg, where a fraction of a contract may be bought.

    A cost function is known only where it is called. So it is sampled, densely near the best size
    so far and sparsely far from it, until the best size stays where it is.
    """
    most = {
        index: bisect_right(range(1, leg.max_size + 1), goal.total, key=leg.cost)
        for index, leg in enumerate(legs)
        if isinstance(leg, ContractLeg)
    }
    centres, tried = {index: count // 2 for index, count in most.items()}, []
    for _ in range(_MOST_ROUNDS):
        samples = {index: _samples_around(centres[index], most[index]) for index in most}
        sizes = _solve(legs, goal, samples=samples, bought={})
        tried.append(centres)
        centres = {index: floor(sizes[index] + 1e-6) for index in most}
        if centres in tried:
            break
    return sizes


def sizes_beside(
    legs: Sequence[ArbitrageLeg], goal: StakingGoal, *, bought: Mapping[int, int]
) -> list[float]:
    """Return the best sizes once the contracts, which must be within the total, are fixed."""
    return _solve(legs, goal, samples={}, bought=bought)


def _samples_around(centre: int, most: int) -> list[int]:
    steps = [0, *(2**power for power in range(most.bit_length()))]
    counts = {most, *(centre + step for step in steps), *(centre - step for step in steps)}
    return sorted(count for count in counts if 0 < count <= most)


def _solve(
    legs: Sequence[ArbitrageLeg],
    goal: StakingGoal,
    *,
    samples: Mapping[int, Sequence[int]],
    bought: Mapping[int, int],
) -> list[float]:
    lots = [
        _Lot(index, count, float(legs[index].outlay(Decimal(count))))
        for index, counts in samples.items()
        for count in counts
    ]
    limited = list(samples)
    for index, leg in enumerate(legs):
        if isinstance(leg, OddsLeg):
            size = goal.total / leg.unit_cost
            size = size if leg.max_size is None else min(size, leg.max_size)
            lots.append(_Lot(index, float(size), float(leg.outlay(size))))
            limited.append(index)
    # Money is in shares of the total, and the first variable is 1 plus the worst profit. That
    # keeps the numbers near 1 and makes buying nothing a feasible start.
    total = float(goal.total)
    spent = sum(legs[index].outlay(Decimal(count)) for index, count in bought.items())
    left = float(goal.total - spent) / total
    rows, limits = [[0.0, *(lot.cost / total for lot in lots)]], [left]
    for result in goal.results:
        payouts = [float(leg.payouts[result]) for leg in legs]
        rows.append([1.0, *((lot.cost - lot.size * payouts[lot.leg]) / total for lot in lots)])
        limits.append(left + sum(count * payouts[index] for index, count in bought.items()) / total)
    for index in limited:
        rows.append([0.0, *(float(lot.leg == index) for lot in lots)])
        limits.append(1.0)
    objective = [1.0, *(float(goal.outlay_weight) * lot.cost / total for lot in lots)]
    sizes = [float(bought.get(index, 0)) for index in range(len(legs))]
    for lot, share in zip(lots, maximise(objective, rows=rows, limits=limits)[1:], strict=True):
        sizes[lot.leg] += share * lot.size
    return sizes
