"""How names, numbers and ages are put in answers."""

from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.time import Instant, seconds_since

FIELD_SHOWN = 10
"""Where a row would repeat a whole field of runners, it lists this many favourites."""


def as_probability(value: float) -> float:
    return float(f"{value:.10g}")


def as_odds(value: float) -> float:
    return round(value, 6)


def as_percent(value: float) -> float:
    return round(value, 4) + 0.0


def age_seconds(item: CurrentQuote, moment: Instant) -> int | None:
    """An untimed price has no age."""
    return seconds_since(item.quote.seen_at, moment) if item.snapshot.timing == "timed" else None
