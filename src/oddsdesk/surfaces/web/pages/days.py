"""Reads the days that people type, in their own time zone."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from oddsdesk.model.time import parse_day, to_datetime
from oddsdesk.surfaces.web.page_request import PageRequest

_FORMS = ("%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_DAYS_END = time(23, 59, 59, 999_000)
_YEARS = range(1971, 3000)


def today(page_request: PageRequest) -> date:
    now = to_datetime(page_request.visitor.context.clock())
    return now.astimezone(page_request.display.zone).date()


def day_in(text: str, today: date) -> tuple[date | None, str]:
    """Return the day that a search names, and its other words. With no year, it is this year's."""
    words = text[:200].replace(",", " ").split()
    for length in (3, 2, 1):
        for at in range(len(words) - length + 1):
            if day := _day(" ".join(words[at : at + length]), today):
                return day, " ".join(words[:at] + words[at + length :])
    return None, text


def chosen_day(page_request: PageRequest, field: str = "day") -> date | None:
    typed = page_request.query.get(field, "").strip()
    day = _day(typed, today(page_request))
    if typed and not day:
        page_request.errors[field] = "It must be a date such as 2026-07-10, so it was not used."
    return day


def chosen_span(page_request: PageRequest) -> dict[str, str]:
    """Return `start` and `end` as times that take in the whole of both days."""
    return {
        name: _time_on(page_request, day, at)
        for name, at in (("start", time.min), ("end", _DAYS_END))
        if (day := chosen_day(page_request, name))
    }


def starting_on(page_request: PageRequest, day: date | None) -> dict[str, str]:
    """Return the arguments that choose one day's games."""
    ends = {"starts_after": time.min, "starts_before": _DAYS_END}
    return {name: _time_on(page_request, day, at) for name, at in ends.items() if day}


def _time_on(page_request: PageRequest, day: date, at: time) -> str:
    return datetime.combine(day, at, page_request.display.zone).isoformat()


def _day(text: str, today: date) -> date | None:
    if (ahead := parse_day(text)) is not None:
        return today + timedelta(ahead)
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    for written in (text, f"{text} {today.year}"):
        for form in _FORMS:
            with suppress(ValueError):
                day = datetime.strptime(f"{written}Z", f"{form}%z").date()
                return day if day.year in _YEARS else None
    return None
