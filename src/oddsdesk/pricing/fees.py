"""What a venue charges, to the last place that it charges."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from oddsdesk.model.amounts import exact
from oddsdesk.model.contracts import KALSHI, FeeSchedule, Series, VenueEvent
from oddsdesk.model.trading import Level
from oddsdesk.pricing.books import BookFill
from oddsdesk.pricing.limits import CENT

_KALSHI_RATE = Decimal("0.07")
_KALSHI_MAKER_SHARES = {
    "quadratic": Decimal(0),
    "quadratic_with_maker_fees": Decimal("0.25"),
    "quadratic_with_combo_maker_fees": Decimal("0.5"),
}
_KALSHI_FEE_STEP = Decimal("0.000001")
_KALSHI_BALANCE_STEP = Decimal("0.0001")
_POLYMARKET_FEE_STEP = Decimal("0.00001")


def kalshi_schedule(series: Series | None, event: VenueEvent | None) -> FeeSchedule | None:
    """The event overrides its series. None where either part is unstated or the type unknown."""
    stated = [each for each in (event, series) if each]
    kind = next((each.fee_type for each in stated if each.fee_type), None)
    multiplier = next((e.fee_multiplier for e in stated if e.fee_multiplier is not None), None)
    if kind not in _KALSHI_MAKER_SHARES or multiplier is None:
        return None
    return FeeSchedule(KALSHI, _KALSHI_RATE * multiplier, maker_share=_KALSHI_MAKER_SHARES[kind])


def taker_fee(schedule: FeeSchedule, fill: BookFill, *, whole_cents: bool = False) -> Decimal:
    """For buying, with each level as one fill. `whole_cents`: a Kalshi account through a broker."""
    fees = sum((fill_fee(schedule, level) for level in fill.levels), Decimal(0))
    return order_fee(schedule, fill.amount, fees, whole_cents=whole_cents)


def fill_fee(schedule: FeeSchedule, level: Level, *, is_maker: bool = False) -> Decimal:
    price = exact(level.price)
    fee = exact(level.size) * schedule.rate * (price * (1 - price)) ** schedule.exponent
    fee *= schedule.maker_share if is_maker else 1
    if schedule.venue == KALSHI:
        return fee.quantize(_KALSHI_FEE_STEP, ROUND_CEILING)
    return fee.quantize(_POLYMARKET_FEE_STEP, ROUND_FLOOR)


def order_fee(
    schedule: FeeSchedule, paid: Decimal, fees: Decimal, *, whole_cents: bool = False
) -> Decimal:
    """From the sums over an order's fills. `paid` is negative for a sale."""
    if schedule.venue != KALSHI:
        return fees
    # Each fill is rounded up to the balance's step, and whole steps of the excess are refunded
    # within the order. That comes to rounding the order once.
    step = CENT if whole_cents else _KALSHI_BALANCE_STEP
    return (paid + fees).quantize(step, ROUND_CEILING) - paid
