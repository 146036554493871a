"""Reads what a column's name says, by the patterns and words in `columns.toml`."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from oddsdesk.model.names import fold
from oddsdesk.model.sources import listed_spellings, source_key
from oddsdesk.model.tables import shipped_table

TIMES = STARTS_AT, OBSERVED_AT = "starts_at", "observed_at"

_LONGEST_NAME = 80
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FIGURE = re.compile(
    r"(?P<before>over.?under|over|under|totals?|(?<![a-z])(?:ou|o|u)|[<>])[ _.+]*"
    r"(?P<whole>\d{1,3})[._ ]?(?P<part>5|25|75)(?!\d)"
)
_SIGNS = str.maketrans({">": " over ", "<": " under "})


class PriceName(NamedTuple):
    """What the name of a column of odds or lines states. The row supplies the rest."""

    side: str | None = None
    market: str | None = None
    measure: str | None = None
    notation: str | None = None
    timing: str | None = None
    period: str | None = None
    book: str | None = None
    figure: str | None = None
    """A total that is part of the name, as in `over_2.5`."""


def squashed(name: str) -> str:
    return fold(name).replace(" ", "")


def listed(name: str) -> Any:
    return shipped_table("oddsdesk.feeds.tables", "data/columns.toml")[name]


@cache
def values(kind: str) -> frozenset[str]:
    return frozenset(listed("values")[kind])


def word_for(facet: str, text: str) -> str | None:
    """Return what a whole text means as a side, a period or the like, if it is such a word."""
    found = _words().get(squashed(text))
    return found[1] if found and found[0] == facet else None


@lru_cache(maxsize=4096)
def fields_named(name: str) -> dict[str, int]:
    """Return the fields that a name may stand for, each with the rank of its pattern."""
    plain, untimed = squashed(name), without_zone(name)[0]
    if not plain or len(plain) > _LONGEST_NAME:
        return {}
    found: dict[str, int] = {}
    for section, text in (("fields", plain), ("times", untimed)):
        for field, patterns in _patterns(section).items():
            ranks = (rank for rank, each in enumerate(patterns) if each.fullmatch(text))
            if (rank := next(ranks, None)) is not None:
                found[field] = rank
    return found


def without_zone(name: str) -> tuple[str, str | None]:
    """Return a time's name without its ending, and the zone that the ending names, if any."""
    *words, last = fold(_CAMEL.sub(" ", name)).split() or [""]
    if last.endswith("utc"):
        words, last = [*words, last[:-3]], "utc"
    elif words[:1] == ["utc"]:
        words, last = [*words[1:], last], "utc"
    zone = zone_named(last)
    return "".join(words) + (last if zone is None else ""), zone or None


def zone_named(word: str) -> str | None:
    return next((zone for zone, words in listed("zones").items() if word.lower() in words), None)


@lru_cache(maxsize=4096)
def price_name(name: str, *, any_book: bool = False) -> PriceName | None:
    """Read a name that is made only of the words for prices. Return None for any other.

    With `any_book`, the words that are left over name a book.
    """
    if len(name) > _LONGEST_NAME:
        return None
    text, figure = name.lower(), None
    if match := _FIGURE.search(text):
        whole, part = match["whole"], match["part"]
        if len(part) == 2 and not re.search(rf"{whole}[._ ]{part}", text):
            whole, part = whole + part[0], part[1]  # 225 is 22.5, and not 2.25.
        figure, text = f"{whole}.{part}", text.replace(match[0], f"{match['before']} ", 1)
    words = fold(text.translate(_SIGNS)).split()
    pieces = _pieces("".join(words))
    found = _combined(pieces, figure) if pieces else None
    if found is None and any_book:
        others = [word for word in words if word not in _words()]
        if rest := _pieces("".join(word for word in words if word not in others)):
            found = _combined((*rest, ("book", source_key(" ".join(others)))), figure)
    if found and found.side and not (found.book or found.measure == "odds"):
        # A letter inside a word is no side, or `wind` would be the price of a draw.
        apart = fold(_CAMEL.sub(" ", name).translate(_SIGNS)).split()
        spellings = listed("words")["side"][found.side]
        if not (
            figure or any(it in (apart if len(it) == 1 else "".join(apart)) for it in spellings)
        ):
            return None
    return found


def _combined(pieces: tuple[tuple[str, str], ...], figure: str | None) -> PriceName | None:
    facets: dict[str, set[str]] = {}
    for facet, value in pieces:
        if value:
            facets.setdefault(facet, set()).add(value)
    if len(facets.get("measure", ())) > 1:  # The odds of "Home Line Odds" are those of the line.
        facets["measure"] = {"odds"}
        if facets.get("side", set()) & {"home", "away"}:
            facets.setdefault("market", {"spreads"})
    if "notation" in facets:
        facets["measure"] = {"odds"}
    if not facets or any(len(found) > 1 for found in facets.values()):
        return None
    return PriceName(**{facet: found.pop() for facet, found in facets.items()}, figure=figure)


@lru_cache(maxsize=16_384)
def _pieces(text: str) -> tuple[tuple[str, str], ...] | None:
    """Split a text into the fewest known words."""
    if not text:
        return ()
    splits = (
        (word, *rest)
        for length in range(len(text), 0, -1)
        if (word := _words().get(text[:length])) and (rest := _pieces(text[length:])) is not None
        if length > 1 or not rest or rest[0][0] != "book"  # Acme is not A at CME.
    )
    return min(splits, key=len, default=None)


@cache
def _words() -> dict[str, tuple[str, str]]:
    books = {spelling: ("book", key) for spelling, key in listed_spellings().items()}
    return books | {
        word: (facet, meaning)
        for facet, meanings in listed("words").items()
        for meaning, words in meanings.items()
        for word in words
    }


@cache
def _patterns(section: str) -> dict[str, list[re.Pattern[str]]]:
    return {field: list(map(re.compile, each)) for field, each in listed(section).items()}
