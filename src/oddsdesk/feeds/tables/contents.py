"""Tells what kind of value a column holds, from a sample of its cells."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from oddsdesk.feeds.formats.cells import read_grouped_number, read_moment, read_number
from oddsdesk.feeds.tables.names import values, zone_named
from oddsdesk.feeds.tables.notation import is_written_price, read_line

TimeKind = Literal["moment", "day", "clock"]

_DISTINCT_KEPT = 60
_CLOCK = re.compile(
    r"\d{1,2}(:\d\d(:\d\d)?\s*([ap]\.?m?\.?)?|\s*[ap]\.?m\.?)(\s*[a-z]{1,8})?", re.I
)
_MIDNIGHT = re.compile(r"[T ]00:00(:00(\.0+)?)?(Z|\+00(:?00)?)?$")
_PERSON = re.compile(r"[^\W\d][^\s\d]*( [^\W\d][^\s\d]*){1,3}")
_AWAY_FIRST = re.compile(r"\s*@\s*|\s+at\s+", re.I)
_HOME_FIRST = re.compile(r"\s+(?:vs?\.?|versus|x|[-\u2013\u2014])\s+", re.I)
_IN_NO_ORDER = re.compile(r"\s*\|\s*|\s+/\s+|_vs?_")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Matchup(NamedTuple):
    first: str
    second: str
    home_side: str | None
    """`first` or `second`, where the separator tells."""
    day: str


@lru_cache(maxsize=8192)
def matchup_in(text: str) -> Matchup | None:
    """Read both teams from one cell, which may also have the date."""
    day = _DAY.search(text)
    teams = _DAY.sub("", text).strip(" |:,_")
    for separator, side in ((_AWAY_FIRST, "second"), (_HOME_FIRST, "first"), (_IN_NO_ORDER, None)):
        parts = separator.split(teams)
        if len(parts) == 2 and all(any(map(str.isalpha, part)) for part in parts):
            return Matchup(parts[0], parts[1], side, day[0] if day else "")
    return None


def is_blank(text: str) -> bool:
    return text.lower() in values("blank")


def without_midnight(text: str) -> str:
    return _MIDNIGHT.sub("", text)


def split_zone(text: str) -> tuple[str, str | None]:
    """Return a time without a last word such as ET, and that word's zone.

    EST and its like are left, since people write them in summer too.
    """
    rest, _, last = text.rpartition(" ")
    zone = None if last.upper().endswith(("ST", "DT")) else zone_named(last.strip("()"))
    return (rest, zone) if zone and rest else (text, None)


class Contents:
    """Judges a column by most of its first distinct values, so that a few bad cells do no harm."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells
        distinct = [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
        self.distinct = distinct[:_DISTINCT_KEPT]
        self.is_empty = not distinct

    def mostly(self, test: Callable[[str], object]) -> bool:
        passing = {text for text in self.distinct if test(text)}
        judged = [cell in passing for cell in self.cells if cell in self._kept]
        return 2 * sum(judged) > len(judged)

    def any(self, test: Callable[[str], object]) -> bool:
        return any(map(test, self.distinct))

    def only(self, *kinds: str) -> bool:
        """Whether every value is one of the words that `columns.toml` lists under these kinds."""
        return all(any(text.lower() in values(kind) for kind in kinds) for text in self.distinct)

    @cached_property
    def _kept(self) -> set[str]:
        return set(self.distinct)

    @cached_property
    def are_names(self) -> bool:
        return self.mostly(_is_name) and not self.only("results") and not self.are_prices

    @cached_property
    def are_prices(self) -> bool:
        return self.mostly(is_written_price)

    @cached_property
    def are_american(self) -> bool:
        """Whether these can only be prices. A basketball total is of 100 or more as well."""
        sizes = self.mostly(lambda text: abs(_number(text)) >= 100 and _number(text) % 1 == 0)
        return sizes and self.any(lambda text: _number(text) <= -100 or text.startswith("+"))

    @cached_property
    def are_lines(self) -> bool:
        return self.mostly(_is_line) and not self.are_american

    @cached_property
    def are_scores(self) -> bool:
        return self.mostly(is_score) and not self.any(lambda text: _number(text) % 1)

    @cached_property
    def are_people(self) -> bool:
        return self.mostly(lambda text: _PERSON.fullmatch(text) and not matchup_in(text))

    @cached_property
    def time_kind(self) -> TimeKind | None:
        if self.mostly(_CLOCK.fullmatch):
            return "clock"
        if not self.mostly(lambda text: _has_clock(text) is not None):
            return None
        return "moment" if self.any(_has_clock) else "day"

    @cached_property
    def are_written_moments(self) -> bool:
        """Whether these are dates with a time of day, and no mere numbers, which may be ids."""
        return self.mostly(lambda text: ":" in text and _has_clock(without_midnight(text)))

    @cached_property
    def are_midnights(self) -> bool:
        return not self.is_empty and all(map(_MIDNIGHT.search, self.distinct))


def is_score(text: str) -> bool:
    number = read_number(text)
    return number is not None and 0 <= number < 1000 and number % 1 == 0


def _number(text: str) -> float:
    return read_number(text) or read_grouped_number(text) or 0


def _is_name(text: str) -> bool:
    return read_number(text) is None and any(map(str.isalpha, text))


def _is_line(text: str) -> bool:
    with suppress(ValueError):
        return (read_line(text) or 0) % 0.25 == 0
    return False


def _has_clock(text: str) -> bool | None:
    """Return whether a date has a time of day, or None if the text is no date."""
    if 0 <= (read_number(text) or -1) < 20_000:
        return None
    for order in ("dmy", "mdy"):
        try:
            return read_moment(split_zone(text)[0], order).has_clock
        except ValueError as error:
            if "zone" in str(error):
                return True
    return None
