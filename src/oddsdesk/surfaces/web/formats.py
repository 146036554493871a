"""Writes the pages' numbers and times. A value that is not known is a dash."""

from collections.abc import Sequence

from oddsdesk.services.display import Display, contract_price

UNKNOWN = "\N{EN DASH}"


def number(value: float | None, form: str = ",.2f") -> str:
    return UNKNOWN if value is None else format(value, form)


def exact(value: float | None) -> str:
    """Format a price with two to four places, since a tick can be a tenth of a cent."""
    return UNKNOWN if value is None else contract_price(value, ",.4f")


def amount(value: float | None) -> str:
    return exact(value).removesuffix(".00")


def when(display: Display, text: str | None, form: str = "%d %b %Y, %H:%M") -> str:
    written = display.time(text, form) or UNKNOWN
    return written.removeprefix("0") if form.startswith("%d") else written


def odds(display: Display, value: float | None) -> str:
    """Format odds as the reader asks. Decimal ones keep three places, so that columns align."""
    if value is None or display.odds_format == "decimal":
        return number(value, ".3f")
    return display.odds(value)


def span(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f}\N{NO-BREAK SPACE}{unit}"
    return f"{seconds:.0f}\N{NO-BREAK SPACE}s"


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{round(value, 1) + 0.0:+.1f}%"


def interval(ends: Sequence[float] | None) -> str:
    return f"{percent(ends[0])} to {percent(ends[1])}" if ends else ""
