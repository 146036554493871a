"""The dates, deadlines and times of day in a question."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal, NamedTuple

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

CLOCK_MARK = "\x01"
"""Stands in a text where a time of day was taken out."""

_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"20[1-9]\d(?![\d%+]|[.,]\d| or )"
_NO_AMOUNT = r"(?<![$\d.,<>])(?<!than )(?<!least )(?<!above )(?<!below )(?<!over )(?<!under )"
_PERIOD = re.compile(
    r"(?:\b(?P<word>on or before|prior to|before|by|through|until|after|since|in|on|during|for) )?"
    r"(?P<end>(?:(?:at )?the )?end of )?(?:the )?\b(?:"
    r"(?P<iso>20\d\d-\d\d-\d\d)(?:[t ]\d\d:\d\d[\d:.]*(?:z|[+-]\d\d:?\d\d| utc)?)?"
    r"|(?P<season>20\d\d)[-/](?:20)?(?P<until>\d\d)"
    rf"|(?:(?P<early>\d\d?)(?:st|nd|rd|th)? )?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d%+:]|\.\d))?(?:,? (?P<its_year>{_YEAR}))?"
    rf"|{_NO_AMOUNT}(?P<year>{_YEAR})"
    r")(?!\w)"
)
_CLOCK = re.compile(
    r"\b(?:(\d\d?)(?::(\d\d)(?::\d\d)?)? ?([ap])\.?m\b\.?|(noon))(?: \(?([ecmp][sd]?t|utc|gmt)\b)?"
)
_OCCASION = re.compile(r" (?:\w+ )?(?:meeting|election)")
_DEADLINES = ("on or before", "by", "through", "until")
_ANY_LEAP_YEAR = 2000


class Period(NamedTuple):
    kind: Literal["in", "by", "after"]
    """A deadline is held as the last day that counts."""
    year: int | None
    month: int | None = None
    day: int | None = None

    def __str__(self) -> str:
        parts = self.day, self.month and MONTHS[self.month - 1].title(), self.year
        word = "on" if self.kind == "in" and self.day else self.kind
        return " ".join([word, *(str(part) for part in parts if part)])

    @property
    def is_a_year(self) -> bool:
        return self.kind == "in" and self.month is None

    @property
    def last_day(self) -> tuple[int, int]:
        month = self.month or 12
        return month, self.day or monthrange(self.year or _ANY_LEAP_YEAR + 1, month)[1]


def take_periods(text: str) -> tuple[list[Period], str]:
    """Return the periods in a lower-case text, and the text without them."""
    found: list[Period] = []

    def take(match: re.Match[str]) -> str:
        with suppress(ValueError):
            if period := _period(match):
                found.append(period)
                return " "
        return match[0]

    rest = _PERIOD.sub(take, text)
    return list(dict.fromkeys(found)), rest


def take_clocks(text: str) -> tuple[set[str], str]:
    """Return the times of day, as `17:00 et`, and the text without them.

    A time with no zone is New York's, as the venues mean it.
    """
    found = set()
    for hour, minute, half, noon, zone in _CLOCK.findall(text):
        hours = 12 if noon else int(hour) % 12 + 12 * (half == "p")
        place = "utc" if zone in ("utc", "gmt") else f"{zone[:1] or 'e'}t"
        found.add(f"{hours}:{minute or '00'} {place}")
    return found, _CLOCK.sub(f" {CLOCK_MARK} ", text)


def _period(match: re.Match[str]) -> Period | None:
    if (stated := _stated(match)) is None:
        return None
    word = match["word"]
    # What a meeting or a vote decides is as often asked of the state "after" it.
    if word in ("after", "since") and not _OCCASION.match(match.string, match.end()):
        return stated._replace(kind="after")
    # "By 2027" is said of its first day, and "by March" of its last.
    is_before = word in ("before", "prior to") or (word == "by" and stated.is_a_year)
    if is_before and not match["end"]:
        first = date(stated.year or _ANY_LEAP_YEAR + 1, stated.month or 1, stated.day or 1)
        last = first - timedelta(days=1)
        return Period("by", stated.year and last.year, last.month, last.day)
    if is_before or word in _DEADLINES:
        return Period("by", stated.year, *stated.last_day)
    return Period("in", stated.year, *stated.last_day) if match["end"] else stated


def _stated(match: re.Match[str]) -> Period | None:
    if match["iso"]:
        day = date.fromisoformat(match["iso"])
        return Period("in", day.year, day.month, day.day)
    if match["season"]:
        last = 2000 + int(match["until"])
        return Period("in", last) if last == int(match["season"]) + 1 else None
    if match["year"]:
        return Period("in", int(match["year"]))
    number, year = match["day"] or match["early"], match["its_year"]
    if len(match["month"]) == 3 and not (match["word"] or match["end"] or number or year):
        return None  # May is also a verb, and Jan a name.
    if match["day"] and match["early"]:
        raise ValueError("one of the two numbers is not a day")
    month = MONTHS.index(match["month"][:3]) + 1
    date(_ANY_LEAP_YEAR, month, int(number or 1))
    return Period("in", int(year) if year else None, month, int(number) if number else None)
