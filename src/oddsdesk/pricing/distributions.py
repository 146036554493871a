"""Reads probabilities and percentiles from the bids and asks of an event's markets."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import ceil, floor
from typing import NamedTuple

from oddsdesk.model.ladders import Ladder
from oddsdesk.pricing.isotonic import falling

_TICK = 0.01
_WIDEST_SPREAD = 0.2
_USUAL_TOTALS = (0.5, 1.25)


class BidAsk(NamedTuple):
    bid: float | None
    ask: float | None

    @property
    def midpoint(self) -> float | None:
        """The midpoint, where the spread is narrow enough to mean something."""
        bid, ask = self.bid or 0.0, 1.0 if self.ask is None else self.ask
        return (bid + ask) / 2 if ask - bid <= _WIDEST_SPREAD + 1e-9 else None


def shares_of_one(prices: Sequence[BidAsk]) -> list[float] | None:
    """Return probabilities that sum to 1, for markets of which exactly one pays.

    Each lies the same share of the way from its bid to its ask. With no bid, an ask of one tick
    says nothing, and counts as 0. Return None where the prices are too far from summing to 1.
    """
    bids = [each.bid or 0.0 for each in prices]
    rooms = [
        0.0 if each.ask is None else max(each.ask - (each.bid or _TICK), 0.0) for each in prices
    ]
    least, most = _USUAL_TOTALS
    if not least <= sum(bids) <= most or sum(bids) + sum(rooms) < 2 - most:
        return None
    share = min(max((1 - sum(bids)) / sum(rooms), 0.0), 1.0) if any(rooms) else 0.0
    chances = [bid + share * room for bid, room in zip(bids, rooms, strict=True)]
    return [chance / sum(chances) for chance in chances]


def rung_chances(ladder: Ladder, prices: Sequence[BidAsk]) -> list[float | None]:
    """Return each rung's chance of Yes. In a nested ladder, a harder rung is never likelier."""
    if ladder.kind == "ranges":
        shares = shares_of_one(prices) if ladder.covers_every_value else None
        return [*shares] if shares else [None] * len(prices)
    known = {at: mid for at, each in enumerate(prices) if (mid := each.midpoint) is not None}
    order = sorted(known, reverse=ladder.kind != "above")
    fitted = dict(zip(order, falling([known[at] for at in order]), strict=True))
    return [fitted.get(at) for at in range(len(prices))]


def percentile(ladder: Ladder, chances: Sequence[float | None], share: float) -> float | None:
    """Return the value that this share of the results is under, or None beyond the strikes."""
    for (low, below), (high, within) in pairwise(_cumulative(ladder, chances)):
        if below <= share <= within and within > below:
            value = low + (high - low) * (share - below) / (within - below)
            if not ladder.is_count:
                return value
            return {"above": floor(value), "below": ceil(value)}.get(ladder.kind, round(value))
    return None


def _cumulative(ladder: Ladder, chances: Sequence[float | None]) -> Iterable[tuple[float, float]]:
    """Return strikes in order, each with the chance that the result is at most that."""
    priced = [(rung, p) for rung, p in zip(ladder.rungs, chances, strict=True) if p is not None]
    if ladder.kind == "above":
        return [(float(rung.low or 0), 1 - chance) for rung, chance in priced]
    if ladder.kind != "ranges":
        return [(float(rung.high or 0), chance) for rung, chance in priced]
    totals = pairwise(accumulate((chance for _, chance in priced), initial=0.0))
    return [
        (float(edge), total)
        for (rung, _), ends in zip(priced, totals, strict=True)
        for edge, total in zip((rung.low, rung.high), ends, strict=True)
        if edge is not None
    ]
