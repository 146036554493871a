"""Reads Kalshi's fee schedules, which its series state and its events may override."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec import UNSET

from oddsdesk.model.contracts import FeeChange, FeeSchedule, Series, VenueEvent
from oddsdesk.model.responses import Changed
from oddsdesk.model.time import parse_instant
from oddsdesk.venues.kalshi import wire
from oddsdesk.venues.kalshi.ids import KALSHI
from oddsdesk.venues.requests import factor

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


def changes_in(listed: wire.FeeChanges) -> Iterator[FeeChange]:
    """Read announced changes. One bad row fails them all, since skipping it would hide a change."""
    if listed.series_fee_change_arr is UNSET and listed.event_fee_changes is UNSET:
        raise Changed("it lists no fee changes")
    for series in listed.series_fee_change_arr or ():
        at, multiplier = parse_instant(series.scheduled_ts), factor(series.fee_multiplier)
        yield FeeChange("series", series.series_ticker, at, series.fee_type, multiplier)
    for event in listed.event_fee_changes or ():
        at, multiplier = parse_instant(event.scheduled_ts), factor(event.fee_multiplier_override)
        yield FeeChange(
            "event", event.event_ticker.upper(), at, event.fee_type_override, multiplier
        )
