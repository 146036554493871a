"""Recognises the public tables in `public_sets.toml`, and rewrites what no option can say."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from oddsdesk.feeds.formats.tables import Table, TableRow
from oddsdesk.feeds.tables.names import squashed
from oddsdesk.feeds.tables.notation import read_line
from oddsdesk.model.names import fold
from oddsdesk.model.responses import Unreadable
from oddsdesk.model.tables import shipped_table

PublicSet = Mapping[str, Any]
_Named = Callable[..., str]

_SEASON = re.compile(r"((?:19|20)\d\d)([-/]\d{2,4})?")
_FIRST_MONTH_OF_A_SEASON = 7


def public_set_of(header: list[str]) -> PublicSet | None:
    names = set(map(squashed, header))
    sets = shipped_table("oddsdesk.feeds.tables", "data/public_sets.toml").values()
    return next((each for each in sets if names.issuperset(map(squashed, each["has"]))), None)


def rewritten(table: Table, known: PublicSet, constants: Mapping[str, str]) -> Table:
    steps = {
        "teams_and_day_from_ids": _teams_and_day_from_ids,
        "games_from_pairs_of_rows": _games_from_pairs_of_rows,
        "players_by_name": _players_by_name,
    }
    return steps[known["rewrite"]](table, known, constants) if "rewrite" in known else table


def _by_name(table: Table) -> Iterator[tuple[TableRow, _Named]]:
    """Yield each row with a function that gives a named cell, or one some places after it."""
    positions = {squashed(name): at for at, name in reversed(list(enumerate(table.header)))}
    for row in table.rows():

        def cell(name: str, after: int = 0, cells: list[str] = row.cells) -> str:
            at = positions.get(name, len(cells)) + after
            return cells[at] if at < len(cells) else ""

        yield row, cell


def _teams_and_day_from_ids(table: Table, known: PublicSet, constants: Mapping[str, str]) -> Table:
    """A `game_id` begins with the date, and an `alt_game_id` ends with away and then home."""

    def rows() -> Iterator[TableRow]:
        for row, cell in _by_name(table):
            away, home = ["", "", *cell("altgameid").split("_")][-2:]
            yield row._replace(cells=[cell("gameid")[:8], home, away, *row.cells])

    return Table(["game_date", "home_team", "away_team", *table.header], rows)


def _players_by_name(table: Table, known: PublicSet, constants: Mapping[str, str]) -> Table:
    """The winner is listed first, so the sides go by the alphabet, which knows no result."""
    names = list(map(squashed, table.header))
    books = {prefix: book for prefix, book in known["books"].items() if f"{prefix}w" in names}
    tour = next((f"tennis_{name}" for name in names if name in ("atp", "wta")), "tennis")

    def rows() -> Iterator[TableRow]:
        for row, cell in _by_name(table):
            # A retirement is settled by each book's own rule, so it gets no score.
            is_whole = fold(cell("comment")) in ("", "completed")
            sides = sorted(
                [fold(cell(player)), cell(player), cell(f"{mark}sets") if is_whole else ""]
                + [cell(prefix + mark) for prefix in books]
                for player, mark in (("winner", "w"), ("loser", "l"))
            )
            yield row._replace(cells=[tour, cell("date"), *sides[0][1:], *sides[1][1:]])

    kinds = ["team", "score", *(f"{book}_odds" for book in books.values())]
    return Table(["sport", "date", *(f"{s}_{k}" for s in ("home", "away") for k in kinds)], rows)


def _games_from_pairs_of_rows(
    table: Table, known: PublicSet, constants: Mapping[str, str]
) -> Table:
    """Two rows are a game, the visitor's first. A date such as 1028 has no year."""
    if not (season := _SEASON.fullmatch(constants.get("season", ""))):
        sport = "" if "sport" in constants else " and --set sport=NBA, or whichever it is"
        raise Unreadable(
            f"lacks the season, since its dates have no year. Add --set season=2023-24, or the "
            f"year in which it begins,{sport}".rstrip(",")
        )
    has_moneylines_first = "ml" not in map(squashed, table.header)

    def rows() -> Iterator[TableRow]:
        year, last_month = int(season[1]), _FIRST_MONTH_OF_A_SEASON if season[2] else 1
        named = _by_name(table)
        for row, away in named:
            _, home = next(named, (None, None))
            if home is None or (away("vh") + home("vh")).upper() not in ("VH", "NN", "VN", "NH"):
                raise Unreadable(f"has a visitor in line {row.line} with no home side after it")
            month, day = divmod(int(away("date")), 100) if away("date").isdigit() else (0, 0)
            year += 0 < month < last_month - 1
            last_month = month or last_month
            prices = (_run_lines if has_moneylines_first else _spreads)(home, away)
            teams = [each(name) for name in ("team", "final") for each in (home, away)]
            yield row._replace(cells=[f"{year}-{month:02}-{day:02}", *teams, *prices])

    game = ["date", "home_team", "away_team", "home_score", "away_score"]
    return Table([*game, *(_RUN_LINES if has_moneylines_first else _SPREADS)], rows)


_SPREADS = (
    *("home_ml_close", "away_ml_close"),
    *("home_spread_open", "total_open", "home_spread_close", "total_close"),
)
_RUN_LINES = (
    *("home_ml_open", "away_ml_open", "home_ml_close", "away_ml_close", "home_spread_close"),
    *("home_spread_odds_close", "away_spread_odds_close"),
    *("total_open", "over_odds_open", "under_odds_open"),
    *("total_close", "over_odds_close", "under_odds_close"),
)


def _spreads(home: _Named, away: _Named) -> list[str]:
    """The spread and the total share a column. The smaller is on the favourite's row."""
    cells = [home("ml"), away("ml")]
    for name in ("open", "close"):
        at_home, at_away = _size(home(name)), _size(away(name))
        if at_home is None or at_away is None:
            cells += ["", ""]
        else:
            cells += map(str, (-at_home, at_away) if at_home < at_away else (at_away, at_home))
    return cells


def _run_lines(home: _Named, away: _Named) -> list[str]:
    """In baseball and hockey each line has its price in the next column, the over's on top."""
    handicap = "runline" if home("runline") else "puckline"
    cells = [side(name) for name in ("open", "close") for side in (home, away)]
    cells += [home(handicap), home(handicap, 1), away(handicap, 1)]
    for name in ("openou", "closeou"):
        cells += [away(name), away(name, 1), home(name, 1)]
    return cells


def _size(text: str) -> float | None:
    try:
        return read_line(text)
    except ValueError:
        return None
