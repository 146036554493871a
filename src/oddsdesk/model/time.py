"""Reads the clock and converts times. Instants are whole milliseconds since the Unix epoch."""

import re
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo

Instant = int
Clock = Callable[[], Instant]

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

CLOCK_SKEW = 2 * MINUTE
"""How far another machine's clock may run ahead before its stamps count as the future."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS = range(1900, 2200)

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
# A URL's query decodes `+3d` as " 3d".
_OFFSET = re.compile(r"\s*([-+ ])([0-9]{1,6}(?:\.[0-9]{1,6})?)([smhdw])\s*")
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}


def system_clock() -> Instant:
    """Return the real time, for what other processes compare: leases, rate limits, signatures.

    Rules about prices, games and expiry read `Context.clock`, which a caller may replace.
    """
    return time.time_ns() // 1_000_000  # noqa: TID251


def monotonic_seconds() -> float:
    """Return real seconds from an arbitrary start, for deadlines and durations in one process."""
    return time.perf_counter()  # noqa: TID251


def to_instant(moment: datetime, zone: tzinfo = UTC) -> Instant:
    """Convert a datetime to an instant, in `zone` if it has no zone of its own."""
    if moment.year not in _YEARS:
        raise ValueError(f"the year {moment.year} is out of range")
    aware = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return (aware - _EPOCH) // timedelta(milliseconds=1)


def to_datetime(instant: Instant) -> datetime:
    return _EPOCH + timedelta(milliseconds=instant)


def end_of_day(day: date, zone: tzinfo) -> Instant:
    """Return the day's last second, which is used as the start of a game with no time of day."""
    return to_instant(datetime(day.year, day.month, day.day, 23, 59, 59, tzinfo=zone))


def parse_instant(text: str) -> Instant:
    """Read RFC 3339. A time with no zone is UTC, and a bare date is its midnight."""
    return to_instant(datetime.fromisoformat(text.strip().upper()))


def parse_offset(text: str) -> int | None:
    """Read `now`, `-90m` or `+3d` as milliseconds from now. Return None for any other text."""
    if found := _OFFSET.fullmatch(text.lower()):
        return round(float(found[1] + found[2]) * _UNITS[found[3]])
    return 0 if text.strip().lower() == "now" else None


def parse_day(text: str) -> int | None:
    """Read `yesterday`, `today` or `tomorrow` as days ahead. Return None for any other text."""
    return _DAYS_AHEAD.get(text.strip().lower())


def start_of_day(now: Instant, zone: tzinfo, *, days_ahead: int = 0) -> Instant:
    """Return a local midnight. When the clocks change, two of them are not 24 hours apart."""
    day = to_datetime(now).astimezone(zone).date() + timedelta(days=days_ahead)
    return to_instant(datetime(day.year, day.month, day.day, tzinfo=zone))


def from_epoch(number: float) -> Instant:
    """Read Unix time in seconds or milliseconds, which do not overlap from 1973 to 2199."""
    if 1e8 <= number < 7e9:
        return round(number * SECOND)
    if 1e11 <= number < 7e12:
        return round(number)
    raise ValueError(f"{number} is not a Unix time")


def rfc3339(instant: Instant) -> str:
    precision = "milliseconds" if instant % SECOND else "seconds"
    return to_datetime(instant).isoformat(timespec=precision).replace("+00:00", "Z")


def seconds(span: int) -> int:
    return span // SECOND


def seconds_since(then: Instant, now: Instant) -> int:
    return max(seconds(now - then), 0)


def in_words(span: int) -> str:
    for unit, name in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if span >= 2 * unit:
            return f"{span // unit} {name}"
    return f"{seconds(span)} seconds"


def optional_time(at: Instant | None) -> str | None:
    return None if at is None else rfc3339(at)


def utc_day(instant: Instant) -> str:
    return to_datetime(instant).date().isoformat()
