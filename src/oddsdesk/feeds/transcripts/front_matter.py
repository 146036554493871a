"""Reads the company and the date that a transcript's heading, or its file's name, states."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date

from oddsdesk.model.speech import Company, Said
from oddsdesk.speech.companies import with_symbol

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_MONTH}\s+(?P<day>\d\d?)(?:st|nd|rd|th)?,?\s+{_YEAR}",
        rf"\b(?P<day>\d\d?)\s+{_MONTH},?\s+{_YEAR}",
        r"(?<!\d)(?P<year>(?:19|20)\d\d)([-_./]?)(?P<month>[01]\d)\2(?P<day>[0-3]\d)(?!\d)",
    )
]
_OF_A_CALL = re.compile(r"\b(?:earnings|Q[1-4]|quarter|results)\b", re.IGNORECASE)
_PERIOD = (
    r"(?:Q[1-4]|20\d\d|FY"
    r"|(?i:first|second|third|fourth|fiscal|quarterly|earnings|conference call for)\b)"
)
_WELCOME = re.compile(
    r"[Ww]elcome,?(?: \w+,?){0,2} to (?:the )?"
    rf"(?P<name>(?!{_PERIOD})[A-Z][\w&.'\u2019-]*"
    rf"(?:,? (?!{_PERIOD})[A-Z&][\w&.'\u2019-]*){{0,5}}),? "
    rf"{_PERIOD}[^?!]{{0,80}}?(?i:earnings|conference call|results|quarter)"
)
_OPENING = 1000


def company_in(lines: Sequence[str]) -> Company | None:
    """Return the company of a heading such as `Harbour Lines (HRBR) Q3 2024 Earnings Call`."""
    for at, line in enumerate(lines):
        if _OF_A_CALL.search(" ".join(lines[at : at + 2])) and len(line) < _OPENING // 4:
            title = re.sub(r"^.*\btranscript ?: ?", "", line.strip("#* "), flags=re.IGNORECASE)
            if company := with_symbol(title):
                return company
    return None


def company_welcoming(said: Sequence[Said]) -> Company | None:
    """Return the company in an opening such as "Welcome to the Harbour Lines Q3 earnings call"."""
    match = _WELCOME.search(" ".join(each.text for each in said[:5])[:_OPENING])
    return Company(re.sub(r"['\u2019]s?$", "", match["name"])) if match else None


def day_in(lines: Iterable[str]) -> str | None:
    """Return the date in the lines that are no prose, unless they have several."""
    days: set[str] = set()
    short = [line for line in lines if len(line) < _OPENING // 4]
    for match in (match for line in short for form in _DATES for match in form.finditer(line)):
        month = match["month"].lower()
        number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
        with suppress(ValueError):
            days.add(date(int(match["year"]), number, int(match["day"])).isoformat())
    return days.pop() if len(days) == 1 else None
