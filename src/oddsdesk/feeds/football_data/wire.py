"""Works out what each column of a header holds. The layout has changed almost every season."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER, Timing
from oddsdesk.model.responses import ColumnMeaning, Unreadable
from oddsdesk.model.tables import shipped_table

TOTAL_LINE = 2.5

_SUFFIXES = {
    H2H: {HOME: "H", DRAW: "D", AWAY: "A"},
    TOTALS: {OVER: ">2.5", UNDER: "<2.5"},
    SPREADS: {HOME: "AHH", AWAY: "AHA"},
}
_MATCH_COLUMNS = {
    "division": ("DIV",),
    "country": ("COUNTRY",),
    "league": ("LEAGUE",),
    "date": ("DATE",),
    "time": ("TIME",),
    "home": ("HOMETEAM", "HOME", "HT"),
    "away": ("AWAYTEAM", "AWAY", "AT"),
    "home_goals": ("FTHG", "HG"),
    "away_goals": ("FTAG", "AG"),
}


class PriceColumns(NamedTuple):
    source: str
    market_type: str
    timing: Timing
    outcomes: dict[str, int]
    handicap: int | None


@dataclass
class Layout:
    match: dict[str, int]
    prices: list[PriceColumns] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def names_table() -> dict[str, Any]:
    return shipped_table("oddsdesk.feeds.football_data", "names.toml")


def is_header(cells: list[str]) -> bool:
    """Whether these are the site's columns: its league's, or its prices if that was dropped."""
    names = [_plain(cell) for cell in cells]
    found = _match_columns(names).keys()
    has_league = "division" in found or "country" in found
    return {"date", "home", "away"} <= found and (has_league or has_prices(cells))


def has_prices(cells: list[str]) -> bool:
    names = {_plain(cell) for cell in cells}
    stems = (prefix + mark for prefix in names_table()["books"] for mark in ("", "C"))
    return any({f"{stem}H", f"{stem}D", f"{stem}A"} <= names for stem in stems)


def meanings_of(header: list[str], layout: Layout) -> list[ColumnMeaning]:
    read = {at: meaning for meaning, at in layout.match.items()}
    for source, market_type, timing, outcomes, handicap in layout.prices:
        closing = "closing " if timing == "closing" else ""
        read |= {
            at: f"{source} {closing}{market_type} {side} odds" for side, at in outcomes.items()
        }
        read |= {} if handicap is None else {handicap: f"{closing}spreads home line"}
    return [ColumnMeaning(name, read.get(at)) for at, name in enumerate(header)]


def layout_of(header: list[str]) -> Layout:
    names = [_plain(cell) for cell in header]
    layout = Layout(_match_columns(names))
    _mend(names, layout.notes)
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise Unreadable(f"has two columns named {twice}")
    index = {name: position for position, name in enumerate(names)}
    timings: dict[str, Timing] = {"": "pre_closing", "C": "closing"}
    for prefix, source in names_table()["books"].items():
        for mark, timing in timings.items():
            # The closing line is its own column, and differs in about two matches of five.
            lines = ("AHCH",) if mark else (f"{prefix}AH", "AHH", "BBAHH")
            handicap = next((index[name] for name in lines if name in index), None)
            for market_type, suffixes in _SUFFIXES.items():
                wanted = {outcome: prefix + mark + suffix for outcome, suffix in suffixes.items()}
                if found := {o: index[name] for o, name in wanted.items() if name in index}:
                    line = handicap if market_type == SPREADS else None
                    layout.prices.append(PriceColumns(source, market_type, timing, found, line))
    used = {position for columns in layout.prices for position in columns.outcomes.values()}
    for position, name in enumerate(names):
        stem = name.removesuffix("H")
        if position not in used and name != stem and {stem + "D", stem + "A"} <= index.keys():
            layout.notes.append(f"The columns {stem}H, {stem}D and {stem}A name no known book.")
    return layout


def _plain(cell: str) -> str:
    return re.sub(r"[\s_]", "", cell).upper()


def _match_columns(names: list[str]) -> dict[str, int]:
    return {
        meaning: names.index(name)
        for meaning, spellings in _MATCH_COLUMNS.items()
        for name in reversed(spellings)
        if name in names
    }


def _mend(names: list[str], notes: list[str]) -> None:
    """Correct misprinted column names in place. A book's prices always run home, draw, away."""
    stems = [prefix + mark for prefix in names_table()["books"] for mark in ("", "C")]
    known = {stem + suffix for stem in stems for s in _SUFFIXES.values() for suffix in s.values()}
    for start in range(len(names) - 2):
        first, second, third = found = names[start : start + 3]
        stem = first if first == second == third else first.removesuffix("H")
        right = [stem + "H", stem + "D", stem + "A"]
        misspelt = [first, second] == right[:2] and third.endswith("A") and third not in known
        if stem in stems and right[2] not in names and (misspelt or found == [stem] * 3):
            notes.append(f"The columns {', '.join(found)} were read as {', '.join(right)}.")
            names[start : start + 3] = right
