"""Finds and sizes sets of contracts of which some must pay, whatever happens."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import accumulate
from typing import Literal, NamedTuple

from oddsdesk.model.amounts import ONE, Micros, complement
from oddsdesk.model.contracts import Contract
from oddsdesk.model.ladders import Dependencies
from oddsdesk.pricing.arbitrage.offers import ContractOffer
from oddsdesk.pricing.arbitrage.staking import StakePlan, plan_of
from oddsdesk.pricing.settlement import BetResult

Structure = Literal["matched", "ladder", "exclusive", "exhaustive"]
Asks = Mapping[str, tuple[Micros | None, Micros | None]]
"""The cost of each market's first and second outcome."""

YES, NO = 0, 1


class Hedge(NamedTuple):
    """The same number of contracts is bought of each leg, which is a market and its outcome."""

    structure: Structure
    legs: tuple[tuple[str, int], ...]

    @property
    def least_payout(self) -> int:
        return len(self.legs) - 1 if self.structure == "exclusive" else 1

    def cost(self, asks: Asks) -> Micros | None:
        prices = [asks[key][side] if key in asks else None for key, side in self.legs]
        return sum(filter(None, prices)) if all(prices) else None

    def return_at(self, asks: Asks) -> float:
        """Return the worst profit at these asks, as a share of the cost. With none it is -1."""
        return self.least_payout * ONE / cost - 1 if (cost := self.cost(asks)) else -1

    def results(self) -> list[list[BetResult]]:
        """Return, for each leg, whether it pays in each way that the markets can settle."""
        count = len(self.legs)
        if self.structure == "exclusive":  # In the last result, none of these markets is Yes.
            pays = [[leg != winner for winner in range(count + 1)] for leg in range(count)]
        else:
            pays = [[leg == winner for winner in range(count)] for leg in range(count)]
        if self.structure == "ladder":  # Between the two rungs, both pay.
            pays = [[*its, True] for its in pays]
        return [["win" if each else "loss" for each in its] for its in pays]


def listed_asks(contracts: Iterable[Contract]) -> Asks:
    """Return the best asks of the open contracts. Crossed prices cannot both be real."""
    return {
        each.market_id: (None, None) if is_crossed else (each.ask, complement(each.bid))
        for each in contracts
        for is_crossed in [each.bid and each.ask and each.bid > each.ask]
        if each.status == "open"
    }


def across_venues(one: str, other: str, asks: Asks, *, is_inverse: bool) -> Hedge:
    """Return the cheaper way to hold both sides of a question, with one side at each venue."""
    ways = (
        Hedge("matched", ((one, side), (other, side if is_inverse else 1 - side)))
        for side in (YES, NO)
    )
    return max(ways, key=lambda hedge: hedge.return_at(asks))


def inside_event(event: Dependencies, asks: Asks) -> Iterator[Hedge]:
    """Yield the hedges that make a profit before fees. `asks` has the event's open markets."""
    for hardest_first in event.ladders:
        yield from _in_ladder(hardest_first, asks)
    if event.is_exclusive and (against := _against_favourites(asks)):
        yield against
    every = on_every_outcome(list(asks))
    if event.is_exhaustive and len(asks) > 1 and every.return_at(asks) > 0:
        yield every


def _in_ladder(hardest_first: Sequence[str], asks: Asks) -> Iterator[Hedge]:
    """Yield the rungs that contradict each other: Yes on an easier costs less than a harder bids.

    The best pair comes first, and each rung is used once.
    """

    def cheaper_no(one: str, other: str) -> str:
        return one if (asks[one][NO] or ONE) <= (asks[other][NO] or ONE) else other

    left = [key for key in hardest_first if key in asks]
    while len(left) > 1:
        pairs = zip(accumulate(left, cheaper_no), left[1:], strict=False)
        hedges = (Hedge("ladder", ((easier, YES), (harder, NO))) for harder, easier in pairs)
        best = max(hedges, key=lambda hedge: hedge.return_at(asks))
        if best.return_at(asks) <= 0:
            return
        yield best
        left = [key for key in left if key not in dict(best.legs)]


def _against_favourites(asks: Asks) -> Hedge | None:
    """Return No on the favourites whose bids sum past 1, with as many as return the most."""
    offered = [key for key in asks if asks[key][NO]]
    offered.sort(key=lambda key: (asks[key][NO] or ONE, key))
    costs = list(accumulate(asks[key][NO] or ONE for key in offered))
    count = max(range(2, len(costs) + 1), key=lambda n: (n - 1) / costs[n - 1], default=0)
    hedge = Hedge("exclusive", tuple((key, NO) for key in offered[:count]))
    return hedge if count and hedge.return_at(asks) > 0 else None


def on_every_outcome(markets: Sequence[str]) -> Hedge:
    return Hedge("exhaustive", tuple((key, YES) for key in sorted(markets)))


def sized(hedge: Hedge, offers: Sequence[ContractOffer], total: Decimal) -> StakePlan | None:
    """Return the whole number of sets, within a total outlay, that makes the most at worst.

    Where none makes a profit, it is as many as the best asks fill.
    """
    legs = [offer.leg(its) for offer, its in zip(offers, hedge.results(), strict=True)]
    least = max(-(-(offer.depth.terms.min_size or ONE) // ONE) for offer in offers)
    counts = range(1, min(min(leg.max_size for leg in legs), int(total * 1000)) + 1)

    def cost(count: int) -> Decimal:
        return sum((leg.cost(count) for leg in legs), Decimal(0))

    most = bisect_right(counts, total, key=cost)
    steps = {
        size // ONE
        for offer in offers
        for size in accumulate(level.size for level in offer.depth.asks(offer.side))
    }
    tried = sorted(count for count in {*steps, most} if least <= count <= most)
    if not tried:
        return None

    def profit(count: int) -> Decimal:
        return count * hedge.least_payout - cost(count)

    best = max(tried, key=profit)
    return plan_of(legs, [Decimal(best if profit(best) > 0 else tried[0])] * len(legs))
