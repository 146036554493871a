"""Works out what a stake buys in an order book, once fees are paid out of it."""

from bisect import bisect_right
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from oddsdesk.model.amounts import ONE, Micros, exact, micros
from oddsdesk.model.contracts import FeeSchedule
from oddsdesk.model.trading import Level
from oddsdesk.pricing.books import walk
from oddsdesk.pricing.fees import taker_fee

_SIZE_STEP: Micros = ONE // 100


class Purchase(NamedTuple):
    size: Micros
    cost: Decimal
    """The amount paid, including the fee if that is known."""
    is_whole: bool
    """Whether the stake ran out before the book did."""

    @property
    def odds(self) -> float:
        """Return the decimal odds of the purchase. Each contract pays a dollar."""
        return float(exact(self.size) / self.cost)


def buy(
    asks: Sequence[Level], stake: Decimal, schedule: FeeSchedule | None, *, whole_cents: bool
) -> Purchase | None:
    """Return the largest purchase that the stake pays for, or None if it buys nothing."""

    def cost(size: Micros) -> Decimal:
        fill = walk(asks, size)
        return fill.amount + (taker_fee(schedule, fill, whole_cents=whole_cents) if schedule else 0)

    if not asks or not asks[0].price:
        return None
    offered = sum(level.size for level in asks)
    most = min(offered, micros(stake) * ONE // asks[0].price)
    size = _SIZE_STEP * bisect_right(range(_SIZE_STEP, most + 1, _SIZE_STEP), stake, key=cost)
    if not size:
        return None
    return Purchase(size, cost(size), size + _SIZE_STEP <= offered or cost(size) == stake)
