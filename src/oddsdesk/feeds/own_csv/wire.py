"""Finds the columns of a user's table by any of their usual names."""

from typing import NamedTuple

from oddsdesk.feeds.formats.tables import Table
from oddsdesk.model.names import fold
from oddsdesk.model.responses import Unreadable


class PriceRow(NamedTuple):
    sport: str
    home: str
    away: str
    starts_at: str
    source: str
    market_type: str
    outcome: str
    line: str
    odds: str
    observed_at: str
    subject: str


OPTIONAL = ("line", "observed_at", "subject")

_OTHER_NAMES = {
    "sport": ("league", "sportkey"),
    "home": ("hometeam",),
    "away": ("awayteam",),
    "starts_at": ("start", "starttime", "commencetime", "kickoff"),
    "source": ("book", "bookmaker", "sportsbook"),
    "market_type": ("market",),
    "outcome": ("selection",),
    "line": ("point", "handicap"),
    "odds": ("price",),
    "observed_at": ("observed", "timestamp", "lastupdate"),
    "subject": ("player",),
}


def is_header(cells: list[str]) -> bool:
    """Whether a row names six of the columns, which is enough to report the missing ones."""
    names = _squashed(cells)
    return sum(_spelling(column, names) is not None for column in PriceRow._fields) >= 6


def positions_of(table: Table) -> list[int | None]:
    """Return the column number of each field of `PriceRow`."""
    names = _squashed(table.header)
    found = {column: _spelling(column, names) for column in PriceRow._fields}
    if lacking := [column for column, name in found.items() if not name and column not in OPTIONAL]:
        raise Unreadable(f"lacks the column {' and the column '.join(lacking)}")
    if twice := [column for column, name in found.items() if name and names.count(name) > 1]:
        raise Unreadable(f"has two columns named {twice[0]}")
    return [names.index(name) if name else None for name in found.values()]


def _squashed(cells: list[str]) -> list[str]:
    return [fold(cell).replace(" ", "") for cell in cells]


def _spelling(column: str, names: list[str]) -> str | None:
    spellings = (column.replace("_", ""), *_OTHER_NAMES[column])
    return next((name for name in spellings if name in names), None)
