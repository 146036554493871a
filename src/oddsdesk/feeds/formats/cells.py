"""Reads numbers and times as people type them and spreadsheets rewrite them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

from oddsdesk.model.responses import DateOrder, Unreadable
from oddsdesk.model.time import Instant, from_epoch, to_instant

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ,.']\d{3})+", re.ASCII)
_DASHES = str.maketrans("\u2212\u2013\u2014", "---")
_NUMERIC_DATE = re.compile(r"(?<![\d./:-])(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d\d)(?![\d:])")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:\d\d)?)?")
_HAS_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b|\dT\d", re.IGNORECASE)
_ZONE_WITH_OFFSET = re.compile(r"(UTC|GMT)\s*(?=[+-]\d)", re.IGNORECASE)
_SERIAL_DAYS = range(20_000, 80_000)
_SERIAL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet's dates have no zone


def plain_number(text: str) -> str:
    """Rewrite a dash, brackets or a trailing minus as a leading minus sign."""
    text = unicodedata.normalize("NFKC", text).translate(_DASHES).strip().removeprefix("'")
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1]
    return "-" + text[:-1] if text.endswith("-") and len(text) > 1 else text


@lru_cache(maxsize=8192)
def read_number(text: str) -> float | None:
    """Read a number, taking a comma as a decimal mark. Return None for any other text."""
    text = plain_number(text)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def read_grouped_number(text: str) -> float | None:
    """Read `1,200` or `1.200` as a whole number. Return None for any other form."""
    text = plain_number(text)
    return float(re.sub(r"[ ,.']", "", text)) if _GROUPED.fullmatch(text) else None


class Moment(NamedTuple):
    value: datetime
    has_clock: bool

    def instant(self, zone: tzinfo) -> Instant:
        return to_instant(self.value, zone)

    def is_unclear_in(self, zone: tzinfo) -> bool:
        """Whether a change of the clocks makes this time happen twice, or never."""
        return self.instant(zone) != to_instant(self.value.replace(fold=1), zone)


@lru_cache(maxsize=8192)
def numeric_date_in(text: str) -> str | None:
    """Return the part of a time whose day and month could be in either order."""
    match = _NUMERIC_DATE.search(text)
    return match[0] if match else None


def date_order_of(
    cells: Iterable[tuple[int, str]], stated: DateOrder | None, usual: DateOrder | None = None
) -> DateOrder | None:
    """Decide whether the day or the month comes first in a table's dates.

    The stated order wins, then one that the dates prove, then `usual`. With none of these, an
    ambiguous date is refused.
    """
    proofs: dict[DateOrder, tuple[int, str]] = {}
    doubtful = None
    for line, text in cells:
        if match := _NUMERIC_DATE.search(text):
            first, second = int(match[1]), int(match[2])
            if (first > 12) != (second > 12):
                proofs.setdefault("dmy" if first > 12 else "mdy", (line, text))
            elif first != second:
                doubtful = doubtful or (line, text)
    if stated and proofs and stated not in proofs:
        ((line, text),) = proofs.values()
        raise Unreadable(
            f"has a date in line {line} ({text!r}) that is not {stated} as --date-order says"
        )
    if stated:
        return stated
    if len(proofs) == 1:
        return next(iter(proofs))
    if proofs:
        (one, day_first), (other, month_first) = proofs["dmy"], proofs["mdy"]
        raise Unreadable(
            f"has the day first in line {one} ({day_first!r}) and the month first in line {other} "
            f"({month_first!r}). Write every date as YYYY-MM-DD"
        )
    if doubtful and not usual:
        raise Unreadable(
            f"does not show whether the day or the month comes first (line {doubtful[0]}: "
            f"{doubtful[1]!r}). Pass --date-order dmy or --date-order mdy"
        )
    return usual


@lru_cache(maxsize=8192)
def read_moment(text: str, order: DateOrder | None) -> Moment:
    """Read a date or a time, or raise ValueError with the cause."""
    text = unicodedata.normalize("NFKC", text).strip()
    if _ISO_TIME.fullmatch(text):  # The usual spelling, on which dateutil would spend most time.
        with suppress(ValueError):
            return Moment(datetime.fromisoformat(text), True)
    if (number := read_number(text)) is not None and not re.fullmatch(r"(19|20)\d{6}", text):
        if _SERIAL_DAYS.start <= number < _SERIAL_DAYS.stop:
            return Moment(_SERIAL_EPOCH + timedelta(seconds=round(number * 86_400)), number % 1 > 0)
        return Moment(datetime.fromtimestamp(from_epoch(number) / 1000, UTC), True)
    # dateutil reads "UTC+2" as POSIX does, two hours behind; people mean two ahead.
    text = _ZONE_WITH_OFFSET.sub("", _NUMERIC_DATE.sub(lambda m: _iso_date(m, order), text))
    text = re.sub(r"(?<=\d):(?=[AP]M\b)", " ", text)
    try:
        # A part that the text lacks is taken from the default, so two defaults reveal it.
        one, other = (
            parser.parse(text, default=default, tzinfos=_zone_by_name)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
        )
    except (parser.ParserError, ArithmeticError):
        raise ValueError("is not a date") from None
    if one != other:
        raise ValueError("lacks a day, a month or a year")
    return Moment(one, bool(_HAS_CLOCK.search(text)))


def _iso_date(match: re.Match[str], order: DateOrder | None) -> str:
    month, day = (match[1], match[2]) if order == "mdy" else (match[2], match[1])
    year = match[3] if len(match[3]) == 4 else ("19" if match[3] >= "70" else "20") + match[3]
    if int(month) > 12:
        raise ValueError(f"has no month {month}")
    return f"{year}-{int(month):02}-{int(day):02}"


def _zone_by_name(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(
            f"names the zone {name}, which can mean several; write an offset such as -05:00, "
            "or no zone and pass --timezone"
        )
    return offset
