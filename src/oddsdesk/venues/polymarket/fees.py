"""Reads Polymarket's fee schedules, which each market's listing states."""

from decimal import Decimal

from oddsdesk.model.contracts import FeeSchedule
from oddsdesk.venues.polymarket import wire
from oddsdesk.venues.polymarket.ids import POLYMARKET
from oddsdesk.venues.requests import factor


def schedule_of(market: wire.Market) -> FeeSchedule | None:
    """Return the stated schedule. `takerBaseFee` is not the rate, and no category implies one."""
    if market.fees_enabled is False:
        return FeeSchedule(POLYMARKET, Decimal(0))
    stated = market.fee_schedule or wire.FeeSchedule()
    rate, exponent = factor(stated.rate), factor(stated.exponent)
    if rate is None or not exponent:
        return None
    return FeeSchedule(POLYMARKET, rate, exponent, Decimal(not stated.taker_only))
