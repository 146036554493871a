"""Rounds stakes to whole cents and whole contracts, and gives their exact profit in each result."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import product
from math import floor
from typing import NamedTuple

from oddsdesk.pricing.arbitrage.legs import ArbitrageLeg, ContractLeg, OddsLeg
from oddsdesk.pricing.arbitrage.sizing import StakingGoal, sizes_beside, unrounded_sizes
from oddsdesk.pricing.limits import CENT

_SPEND_THE_TOTAL = Decimal("0.999")
"""As an outlay's weight, this maximises the worst payout, and spends nothing that adds none."""
_MOST_LEGS_ROUNDED_APART = 3


class StakePlan(NamedTuple):
    """What to put on each leg, and the profit in each result."""

    sizes: tuple[Decimal, ...]
    """For each leg: the stake, the backer's stake of a lay, or the number of contracts."""
    outlays: tuple[Decimal, ...]
    """For each leg: the stake, the liability, or the cost with fees."""
    profits: tuple[Decimal, ...]
    worst_decided_profit: Decimal
    """The worst profit, leaving out any result in which every leg is refunded."""

    @property
    def outlay(self) -> Decimal:
        return sum(self.outlays, Decimal(0))

    @property
    def is_arbitrage(self) -> bool:
        """Whether every result either makes a profit or refunds every leg."""
        return self.worst_decided_profit > 0

    @property
    def return_pct(self) -> float:
        """The worst result's profit, in percent of the outlay."""
        return float(100 * min(self.profits) / self.outlay)

    @property
    def decided_return_pct(self) -> float:
        """The worst return, leaving out any result in which every leg is refunded."""
        return float(100 * self.worst_decided_profit / self.outlay)

    @property
    def best_return_pct(self) -> float:
        return float(100 * max(self.profits) / self.outlay)


def best_stakes(legs: Sequence[ArbitrageLeg], *, total: Decimal) -> StakePlan | None:
    """Return the stakes, within a total outlay, that make the worst result as good as it can be.

    An arbitrage stops short of the total where more would lower its sure profit. Other legs, such
    as a middle's, use as much of the total as their depth can hedge. Return None where some result
    loses every leg, or the total or the depth is too small to cover every result.
    """
    if len({len(leg.payouts) for leg in legs}) != 1:
        raise ValueError("there must be legs, and each must have a payout for every result")
    if not total.is_finite() or total <= 0:
        raise ValueError(f"the total must be above 0; got {total}")
    if any(leg.max_size is not None and leg.max_size < 0 for leg in legs):
        raise ValueError("a leg's depth cannot be negative")
    if not (results := _decided_results(legs)):
        return None
    legs = [
        leg._replace(cost=cache(leg.cost)) if isinstance(leg, ContractLeg) else leg for leg in legs
    ]
    plan = _best_plan(legs, StakingGoal(total, results, outlay_weight=Decimal(0)))
    if not (plan and plan.is_arbitrage):
        plan = _best_plan(legs, StakingGoal(total, results, outlay_weight=_SPEND_THE_TOTAL))
    return plan if plan and min(plan.profits) > -plan.outlay else None


def plan_of(legs: Sequence[ArbitrageLeg], sizes: Sequence[Decimal]) -> StakePlan:
    """Return the exact outlays and profits of given sizes, by going through every result."""
    sized = list(zip(legs, sizes, strict=True))
    outlays = tuple(leg.outlay(size) for leg, size in sized)
    outlay = sum(outlays, Decimal(0))
    profits = tuple(
        sum(size * leg.payouts[result] for leg, size in sized) - outlay
        for result in range(len(legs[0].payouts))
    )
    worst = min((profits[result] for result in _decided_results(legs)), default=Decimal(0))
    return StakePlan(tuple(sizes), outlays, profits, worst)


def _decided_results(legs: Sequence[ArbitrageLeg]) -> tuple[int, ...]:
    """Return the results that do not refund every leg. No choice of stakes changes the others."""
    return tuple(
        result
        for result in range(len(legs[0].payouts))
        if not all(
            isinstance(leg, OddsLeg) and leg.payouts[result] == leg.unit_cost for leg in legs
        )
    )


def _best_plan(legs: Sequence[ArbitrageLeg], goal: StakingGoal) -> StakePlan | None:
    plans = (plan_of(legs, sizes) for sizes in _rounded_sizes(legs, goal))
    return max(
        (plan for plan in plans if 0 < plan.outlay <= goal.total),
        key=lambda plan: plan.worst_decided_profit + goal.outlay_weight * plan.outlay,
        default=None,
    )


def _rounded_sizes(legs: Sequence[ArbitrageLeg], goal: StakingGoal) -> Iterator[list[Decimal]]:
    """Yield sizes near the best. Contracts are rounded first, and stakes then fitted to them."""
    sizes = unrounded_sizes(legs, goal)
    contracts = {index: leg for index, leg in enumerate(legs) if isinstance(leg, ContractLeg)}
    bets = {index: leg for index, leg in enumerate(legs) if isinstance(leg, OddsLeg)}
    for counts in _whole_numbers_near([sizes[index] for index in contracts]):
        bought = dict(zip(contracts, counts, strict=True))
        if any(bought[index] > leg.max_size for index, leg in contracts.items()):
            continue
        if sum(leg.outlay(bought[index]) for index, leg in contracts.items()) > goal.total:
            continue
        beside = sizes_beside(legs, goal, bought=bought) if contracts and bets else sizes
        for cents in _whole_numbers_near([beside[index] * 100 for index in bets]):
            stakes = {index: CENT * count for index, count in zip(bets, cents, strict=True)}
            if all(leg.max_size is None or stakes[i] <= leg.max_size for i, leg in bets.items()):
                yield [stakes[i] if i in bets else Decimal(bought[i]) for i in range(len(legs))]


def _whole_numbers_near(values: Sequence[float]) -> Iterator[list[int]]:
    """Yield roundings of the values: every mix for a few, and all in step for many."""
    moves = (0, 1, -1)
    if len(values) <= _MOST_LEGS_ROUNDED_APART:
        mixes = list(product(moves, repeat=len(values)))
    else:
        mixes = [(move,) * len(values) for move in moves]
    for mix in mixes:
        yield [max(floor(value + 1e-6) + move, 0) for value, move in zip(values, mix, strict=True)]
