"""Computes a venue's fees, rounded as the venue rounds them."""

from decimal import ROUND_CEILING, Decimal

from oddsdesk.model.amounts import exact
from oddsdesk.model.contracts import FeeSchedule
from oddsdesk.model.trading import Level
from oddsdesk.model.venues import profile_of
from oddsdesk.pricing.books import BookFill


def taker_fee(schedule: FeeSchedule, fill: BookFill, *, whole_cents: bool = False) -> Decimal:
    """Return the fee of a buy with a fill at each level. `whole_cents` is for a broker's client."""
    fees = sum((fill_fee(schedule, level) for level in fill.levels), Decimal(0))
    return order_fee(schedule, fill.amount, fees, whole_cents=whole_cents)


def fill_fee(schedule: FeeSchedule, level: Level, *, is_maker: bool = False) -> Decimal:
    price = exact(level.price)
    fee = exact(level.size) * schedule.rate * (price * (1 - price)) ** schedule.exponent
    fee *= schedule.maker_share if is_maker else 1
    rounding = profile_of(schedule.venue).fees
    return fee.quantize(rounding.fill_step, rounding.fill_mode)


def order_fee(
    schedule: FeeSchedule, paid: Decimal, fees: Decimal, *, whole_cents: bool = False
) -> Decimal:
    """Return an order's fee from the sums over its fills. `paid` is negative for a sale."""
    rounding = profile_of(schedule.venue).fees
    if rounding.order_step:
        fees = fees.quantize(rounding.order_step, rounding.fill_mode)
    step = (rounding.broker_step if whole_cents else None) or rounding.balance_step
    return (paid + fees).quantize(step, ROUND_CEILING) - paid if step else fees
