"""Rounds the numbers and ages that answers show."""

from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.time import Instant, seconds_since
from oddsdesk.pricing.intervals import Estimate

FIELD_SHOWN = 10
"""A row lists this many favourites instead of a whole field of runners."""


def as_probability(value: float) -> float:
    return float(f"{value:.10g}")


def as_odds(value: float) -> float:
    return round(value, 6)


def as_percent(value: float) -> float:
    return round(value, 4) + 0.0


def age_seconds(item: CurrentQuote, moment: Instant) -> int | None:
    """Return the quote's age in seconds, or None if it is untimed."""
    return seconds_since(item.quote.seen_at, moment) if item.snapshot.timing == "timed" else None


def as_interval(estimate: Estimate | None) -> list[float] | None:
    """Return an estimate's interval in percent."""
    return (
        [as_percent(100 * end) for end in estimate.interval]
        if estimate and estimate.interval
        else None
    )
