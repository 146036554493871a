"""Turns the rows of a table in any layout into one row for each price."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain

from msgspec import Struct

from oddsdesk.feeds.formats.tables import Table, TableRow
from oddsdesk.feeds.tables.contents import is_blank, is_score, matchup_in, without_midnight
from oddsdesk.feeds.tables.layout import Layout
from oddsdesk.feeds.tables.names import OBSERVED_AT, STARTS_AT, price_name, values, word_for
from oddsdesk.feeds.tables.price_columns import OPPONENT, PriceColumn, market_of
from oddsdesk.model.markets import H2H, SPREADS, TOTALS, family_of, market_key, names_a_draw
from oddsdesk.model.names import as_key, fold, tidy
from oddsdesk.model.quotes import AWAY, HOME, OVER, UNDER
from oddsdesk.model.responses import BadRow
from oddsdesk.model.sports import known_sport, without_season

_MORE_CELLS = "it has more cells than the header; put quotes round a value with a separator"
_VISITING = re.compile(r"(@|at |vs\.? |v )\s*(.+)", re.IGNORECASE)
_ENDS_IN_A_LINE = re.compile(r"(.+?)(?:\s+|(?<=^[ou]))\(?([+\u2212-]?\d+(?:[.,]\d+)?)\)?", re.I)

_Cell = Callable[[list[str]], str]
_tidied = lru_cache(maxsize=65_536)(tidy)  # Most cells repeat an earlier one.


class WrittenPrice(Struct, array_like=True, gc=False):
    source: str
    market_type: str
    outcome: str
    line: str
    is_others_line: bool
    """Whether `line` is the other side's handicap."""
    odds: str | None
    """None where the table has the line and no column for its price."""
    timing: str
    names_a_draw: bool


class GameRow(Struct, array_like=True, gc=False):
    """One row of a table as text, with each of its prices."""

    number: int
    sport: str
    home: str
    away: str
    starts_at: str
    observed_at: str
    subject: str
    score: tuple[str, str] | None
    is_live: bool
    prices: list[WrittenPrice]


class Melter:
    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._layout = table, layout
        self._cell = {key: self._reader(key) for key in (*_FIELDS, STARTS_AT, OBSERVED_AT)}
        priced = [each for each in layout.prices if each.position is not None]
        # With a row a price, an empty one is a fault. With a column a book, it is none.
        self._needs_odds = len(priced) == 1 and not priced[0].name.book
        has = layout.has
        self._has_sides = has("home") and (has("away") or not (has("game") or has("team")))
        is_paired = not (self._has_sides or has("opponent") or has("game"))
        self._paired = self._pair_rows() if is_paired else None

    def rows(self, progress: Callable[[float], None]) -> Iterator[GameRow | BadRow]:
        width = len(self._layout.header)
        for count, row in enumerate(self._table.rows()):
            if count % 4096 == 0:
                progress(row.share)
            try:
                if len(row.cells) > width:
                    raise ValueError(_MORE_CELLS)
                yield self._melted(count, row)
            except ValueError as error:
                yield BadRow(row.line, str(error))

    def _melted(self, count: int, row: TableRow) -> GameRow:
        cells, cell = row.cells, self._cell
        home, away, day = self._teams(count, cells)
        team, subject = cell["team"](cells), cell["subject"](cells)
        subject = "" if is_blank(subject) or (subject in (home, away) and team) else subject
        melted = GameRow(
            number=row.line,
            sport=self._sport(cells),
            home=home,
            away=away,
            starts_at=cell[STARTS_AT](cells) or day,
            observed_at=cell[OBSERVED_AT](cells),
            subject=subject,
            score=self._score(cells, team, home),
            is_live=cell["is_live"](cells).lower() in values("true"),
            prices=[],
        )
        own = cell["outcome"](cells) or team
        for column in self._layout.prices:
            side = column.name.side
            if side == OPPONENT:
                side = AWAY if fold(team) == fold(home) else HOME
            if price := self._price(column, cells, side or own, melted):
                melted.prices.append(price)
        return melted

    def _price(
        self, column: PriceColumn, cells: list[str], outcome: str, row: GameRow
    ) -> WrittenPrice | None:
        position, name, line_column = column
        cell, constants = self._cell, self._layout.constants
        line = name.figure or (_tidied(cells[line_column.position]) if line_column else "")
        odds = None if position is None else _tidied(cells[position])
        if is_blank(line if odds is None else odds) and not (self._needs_odds and odds is not None):
            return None
        if not (source := name.book or cell["source"](cells)) and odds is None:
            return None
        typed, period = cell["market_type"](cells), name.period or _period(cell["period"](cells))
        market, figure = _market(
            typed, is_plain=self._layout.fields.is_standard or bool(row.subject)
        )
        line = figure or constants.get("line", "") if is_blank(line) else line
        if (
            not line
            and (split := _ENDS_IN_A_LINE.fullmatch(outcome))
            and _takes_a_line(split[1], row)
        ):
            outcome, line = split[1], split[2]
        if name.market or (name.side and _is_of_another_family(market, name.side)):
            market = market_of(name) or H2H
        market = market or market_of(name) or _market_by_outcome(outcome, line)
        whose = line_column.name.side if line_column else HOME if figure and name.side else None
        if whose is None and name.side == OPPONENT and line_column:
            whose = "team"
        is_others = family_of(market) == "handicap" and whose not in (None, name.side)
        if is_others and name.side is None:
            is_home = fold(outcome) in (fold(row.home), HOME)
            is_others = whose == OPPONENT or is_home != (whose == HOME)
        return WrittenPrice(
            source=source,
            market_type=f"{market}_{period}" if period and period not in market else market,
            outcome=outcome,
            line=line,
            is_others_line=is_others,
            odds=constants.get("odds") if odds is None else odds,
            timing=name.timing or word_for("timing", cell["timing"](cells)) or "",
            names_a_draw=names_a_draw(typed),
        )

    def _teams(self, count: int, cells: list[str]) -> tuple[str, str, str]:
        """Return the home and away sides, and a date that is written beside them."""
        cell, layout = self._cell, self._layout
        if self._has_sides:
            return cell["home"](cells), cell["away"](cells), ""
        if self._paired is not None:
            teams = self._paired[cell["game_id"](cells) or count // 2]
            if len(teams) != 2 or list(teams.values()).count(True) > 1:
                raise ValueError("opponent: no value, and no one other row is of the same game")
            home, away = sorted(teams, key=lambda team: (not teams[team], fold(team)))
            return home, away, ""
        side, day, team = layout.constants.get("home_side"), "", cell["team"](cells)
        if "game" in layout.fields.positions:
            if not (matchup := matchup_in(text := cell["game"](cells))):
                raise ValueError(f"game: {text!r} does not name two teams")
            first, second, side, day = *matchup[:2], side or matchup.home_side, matchup.day
            is_first = fold(team) == fold(first)
            if (is_home := self._is_home(cells)) is not None and (is_first or team == second):
                side = "first" if is_home == is_first else "second"
        else:
            first, second = team, cell["opponent"](cells)
            if marked := _VISITING.fullmatch(second):
                second, side = marked[2], "second" if marked[1][0] in "@aA" else "first"
            elif (is_home := self._is_home(cells)) is not None:
                side = "first" if is_home else "second"
            side = side or ("neutral" if layout.has("is_home") else "first")
        if side is None:
            raise ValueError("game: it does not show which team is at home")
        is_swapped = fold(first) > fold(second) if side == "neutral" else side == "second"
        return (second, first, day) if is_swapped else (first, second, day)

    def _is_home(self, cells: list[str]) -> bool | None:
        flag, column = self._cell["is_home"](cells).lower(), self._layout.column("is_home")
        if flag == "n" and column and not column.any(lambda text: text.lower() == "y"):
            return None  # Beside H and A, it stands for a neutral ground.
        return flag in values("home") if flag in values("home") | values("away") else None

    def _pair_rows(self) -> dict[str | int, dict[str, bool | None]]:
        """Return whether each team of a game is at home. Its rows share an id, or are adjacent."""
        games: dict[str | int, dict[str, bool | None]] = {}
        for count, row in enumerate(self._table.rows()):
            teams = games.setdefault(self._cell["game_id"](row.cells) or count // 2, {})
            team = self._cell["team"](row.cells)
            if team and not word_for("side", team) and len(teams) < 3:
                teams.setdefault(team, self._is_home(row.cells))
        return games

    def _sport(self, cells: list[str]) -> str:
        name = self._cell["sport"](cells)
        return name if self._layout.fields.is_standard else _league(name)

    def _score(self, cells: list[str], team: str, home: str) -> tuple[str, str] | None:
        cell = self._cell
        score = cell["home_score"](cells), cell["away_score"](cells)
        if not score[0]:
            score = cell["team_score"](cells), cell["opponent_score"](cells)
            score = score if fold(team) == fold(home) else score[::-1]
        if not (score[0] and all(map(is_score, score))):
            return None
        status = fold(cell["status"](cells))
        return score if not status or status in values("finished") or "final" in status else None

    def _reader(self, key: str) -> _Cell:
        constant, fields = self._layout.constants.get(key, ""), self._layout.fields
        if times := fields.times.get(key):
            at, clock, is_day, _ = times
            if clock is not None:
                return lambda cells: _joined(cells[at], cells[clock]) or constant
            if is_day:
                return lambda cells: _tidied(without_midnight(cells[at])) or constant
        if (position := times.position if times else fields.positions.get(key)) is None:
            return lambda cells: constant
        return lambda cells: _tidied(cells[position]) or constant


_FIELDS = tuple(
    chain(
        ("sport", "home", "away", "game", "game_id", "team", "opponent", "is_home", "source"),
        ("market_type", "outcome", "subject", "period", "timing", "is_live", "status"),
        ("home_score", "away_score", "team_score", "opponent_score"),
    )
)


def _joined(day: str, clock: str) -> str:
    day = without_midnight(day)
    return _tidied(f"{day} {clock}" if (day and ":" in clock) or "m" in clock.lower() else day)


@lru_cache(maxsize=1024)
def _league(name: str) -> str:
    return name if known_sport(name) else without_season(name)


@lru_cache(maxsize=1024)
def _period(text: str) -> str:
    """Return a period's key. One that is unknown is still never taken for the whole game."""
    known = word_for("period", text)
    return known if known is not None else "" if is_blank(text) or text == "0" else as_key(text)


@lru_cache(maxsize=4096)
def _market(typed: str, *, is_plain: bool) -> tuple[str, str]:
    """Return a market's key, and a line that is part of its name, as in "Over/Under 2.5"."""
    key = market_key(typed)
    if is_plain or not typed or family_of(key) != "other":
        return key, ""
    split = _ENDS_IN_A_LINE.fullmatch(typed)
    name = price_name(split[1] if split else typed)
    if not (name and name.market) or name.side or name.book or (split and name.market == H2H):
        return key, ""
    market = "_".join(filter(None, (name.market, name.period)))
    return market, split[2] if split else name.figure or ""


def _takes_a_line(text: str, row: GameRow) -> bool:
    """Whether a figure after this text is its line. After "No." it is a runner's number."""
    is_team = fold(text) in (fold(row.home), fold(row.away))
    return is_team or word_for("side", text) in (HOME, AWAY, OVER, UNDER)


def _is_of_another_family(market: str, side: str) -> bool:
    """Whether a column such as `over_odds` cannot be about the market that its row names."""
    family = family_of(market)
    return family != "other" and (family == "total") != (side in (OVER, UNDER))


def _market_by_outcome(outcome: str, line: str) -> str:
    if word_for("side", outcome) in (OVER, UNDER):
        return TOTALS
    return H2H if is_blank(line) else SPREADS
