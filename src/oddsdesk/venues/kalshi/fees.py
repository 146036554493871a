"""Reads Kalshi's fee schedules, which its series state and its events may override."""

from decimal import Decimal

from oddsdesk.model.contracts import FeeSchedule, Series, VenueEvent
from oddsdesk.venues.kalshi.ids import KALSHI

_RATE = Decimal("0.07")
_MAKER_SHARES = {
    "quadratic": Decimal(0),
    "quadratic_with_maker_fees": Decimal("0.25"),
    "quadratic_with_combo_maker_fees": Decimal("0.5"),
}


def schedule_of(series: Series | None, event: VenueEvent | None) -> FeeSchedule | None:
    """Return the schedule, or None where its multiplier is unstated or its type is unknown."""
    stated = [each for each in (event, series) if each]
    kind = next((each.fee_type for each in stated if each.fee_type), None)
    multiplier = next((e.fee_multiplier for e in stated if e.fee_multiplier is not None), None)
    if kind not in _MAKER_SHARES or multiplier is None:
        return None
    return FeeSchedule(KALSHI, _RATE * multiplier, maker_share=_MAKER_SHARES[kind])
