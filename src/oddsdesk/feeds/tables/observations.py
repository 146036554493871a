"""Reads a table's rows of text as games and the prices that were observed on them."""

from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import lru_cache
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from oddsdesk.feeds.formats.cells import read_moment, read_number
from oddsdesk.feeds.formats.limits import MAX_NAME_LENGTH
from oddsdesk.feeds.tables.contents import split_zone
from oddsdesk.feeds.tables.layout import Layout
from oddsdesk.feeds.tables.melting import GameRow, WrittenPrice
from oddsdesk.feeds.tables.names import OBSERVED_AT, STARTS_AT, word_for
from oddsdesk.feeds.tables.notation import read_line, read_odds
from oddsdesk.feeds.tables.survey import Survey
from oddsdesk.model.events import Listing, game_name
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.markets import OUTRIGHTS, family_of
from oddsdesk.model.names import event_id_of, fold
from oddsdesk.model.quotes import AWAY, HOME, SIDES
from oddsdesk.model.responses import BadRow, ReadOptions
from oddsdesk.model.sources import source_key
from oddsdesk.model.sports import sport_key
from oddsdesk.model.time import CLOCK_SKEW, DAY, HOUR, SECOND, Instant, end_of_day

T = TypeVar("T")

UNTIMED = ""
"""The timing of a price that counts from its import."""
PLACES_IN_A_LINE = 4096

_SURELY_OVER = 6 * HOUR
_TIMES_KEPT = 65_536


class Observation(NamedTuple):
    """One price. Sorting these brings each source's market together, in the order of time."""

    game: int
    market_type: str
    source: str
    subject: str
    timing: str
    at: Instant
    place: int
    """The line of the file times `PLACES_IN_A_LINE`, plus the price's place in that line."""
    outcome: str
    odds: float | None
    line: float | None
    names_a_draw: bool


class RowReader:
    """Reads rows with the date order and odds formats that were decided for the whole table."""

    def __init__(self, layout: Layout, survey: Survey, options: ReadOptions) -> None:
        self.games: list[Listing] = []
        """Each is known from when it was first listed in the table, with or without a price."""
        self.notes: set[str] = set()
        self._layout, self._survey, self._options = layout, survey, options
        self._date_order = survey.date_order(options.date_order)
        self._notations = survey.notations(options.odds_format)
        self._decimal_marks = survey.decimal_marks()
        self._horizon = options.captured_at or options.now
        self._numbers: dict[str, int] = {}
        self._spellings: dict[str, str] = {}
        self._disputed: set[int] = set()
        self._last_place = 0
        self._instant = lru_cache(_TIMES_KEPT)(self._read_instant)
        self._game = lru_cache(4096)(self._read_game)
        self._odds = lru_cache(16_384)(self._read_odds)

    def read(self, row: GameRow) -> Iterator[Observation | BadRow]:
        try:
            self._check(row)
            number = self._game(row.sport, row.home, row.away, row.starts_at)
            seen = self._seen(row)
        except ValueError as error:
            yield BadRow(row.number, str(error))
            return
        game, subject = self.games[number], self._spelling(row.subject)
        if row.score and game.starts_at <= self._horizon:
            self._take_score(number, row, seen)
        # Rows that were nested in one line of the file have the same number.
        self._last_place = max(self._last_place, row.number * PLACES_IN_A_LINE)
        for price in row.prices:
            try:
                source, line = source_key(price.source), self._line(price)
                outcome, odds = self._outcome(row, price), self._price(source, price)
                timing, at = self._timing(game, price.timing, seen, row)
            except ValueError as error:
                yield BadRow(row.number, str(error))
                continue
            place = min(self._last_place, (row.number + 1) * PLACES_IN_A_LINE - 1)
            self._last_place += 1
            market = number, price.market_type, source, subject
            yield Observation(*market, timing, at, place, outcome, odds, line, price.names_a_draw)

    def _check(self, row: GameRow) -> None:
        is_a_game = not row.prices or row.prices[0].market_type != OUTRIGHTS
        cells = {"sport": row.sport, "home": row.home, STARTS_AT: row.starts_at}
        cells |= {"away": row.away} if is_a_game else {}
        if empty := [name for name, text in cells.items() if not fold(text)]:
            raise ValueError(f"{', '.join(empty)}: no value")
        _check_lengths(*cells.values(), row.away, row.subject, row.observed_at)

    def _read_game(self, sport: str, home: str, away: str, start: str) -> int:
        starts_at, has_clock = self._instant(STARTS_AT, start)
        home, away, sport = self._spelling(home), self._spelling(away), sport_key(sport)
        if fold(home) == fold(away):
            raise ValueError("home and away are the same")
        key = f"{sport}|{starts_at}|{fold(home)}|{fold(away)}"
        if key not in self._numbers:
            self._numbers[key] = len(self.games)
            listing = Listing(
                event_id=event_id_of(OWN_CSV, key),
                feed_key=key,
                known_at=min(starts_at, self._horizon),
                sport=sport,
                name=game_name(home, away) if away else home,
                home=home if away else None,
                away=away or None,
                starts_at=starts_at,
                start_is_date_only=not has_clock,
            )
            self.games.append(listing)
        return self._numbers[key]

    def _seen(self, row: GameRow) -> tuple[Instant, bool] | None:
        """Return when the row was seen, and whether that has a time of day."""
        if not row.observed_at:
            if self._survey.has_times and not self._options.captured_at:
                raise ValueError("observed_at: no value")
            return (self._horizon, True) if self._survey.has_times else None
        at, has_clock = self._instant(OBSERVED_AT, row.observed_at)
        columns = self._layout.fields.times.get(OBSERVED_AT)
        if not has_clock and columns and not (columns.is_day and columns.clock is None):
            raise ValueError(f"observed_at: {row.observed_at!r} has no time of day")
        if at - (0 if has_clock else 24 * HOUR) > self._options.now + CLOCK_SKEW:
            raise ValueError(f"observed_at: {row.observed_at!r} is in the future; check its zone")
        return (at if has_clock else min(at, self._horizon)), has_clock

    def _timing(
        self, game: Listing, stated: str, seen: tuple[Instant, bool] | None, row: GameRow
    ) -> tuple[str, Instant]:
        """Return how a price is timed, and the moment from which it counts."""
        start = game.starts_at
        at, has_clock = seen or (self._horizon, False)
        is_row_labelled = "timing" in self._layout.fields.positions
        if has_clock and is_row_labelled and at <= start:
            stated = ""  # A label such as "close" says less than the time beside it.
        if stated == "opening":
            return stated, min(at, start - SECOND)
        if stated == "closing" and start <= (at if has_clock else self._horizon):
            return stated, start
        is_afterwards = at > start + _SURELY_OVER and game.away and not row.is_live
        if has_clock and not (is_afterwards and not self._layout.fields.is_standard):
            if game.start_is_date_only and start - DAY < at <= start:
                self.notes.add(
                    "Some prices were seen on the day of a game whose start has no time. They "
                    "count as pre-game, though they may be from play."
                )
            return "timed", at
        if row.is_live:
            raise ValueError("it is marked as in play, and has no time of day")
        if seen is None:
            return UNTIMED, at
        self.notes.add(
            "Prices that were saved after their game count as untimed pre-game prices."
            if has_clock
            else "observed_at has no time of day, so prices count from the end of that day."
        )
        return "pre_closing", min(at, self.last_moment_before(game))

    def last_moment_before(self, game: Listing) -> Instant:
        """Return when an untimed pre-game price counts from. It must not replace a close."""
        return game.starts_at - (SECOND if self._survey.has_closes else 0)

    def _take_score(self, number: int, row: GameRow, seen: tuple[Instant, bool] | None) -> None:
        """Keep a score only if it is surely final: not seen in play, and the same in every row."""
        game = self.games[number]
        home, away = (int(read_number(text) or 0) for text in row.score or ())
        since_start = seen[0] - game.starts_at if seen and seen[1] else None
        if row.is_live or (since_start is not None and 0 < since_start < _SURELY_OVER):
            return
        may_be_goalless = game.sport.startswith("soccer") and (since_start or 1) > 0
        if home == away == 0 and not may_be_goalless:
            return
        if game.completed and (game.home_score, game.away_score) != (home, away):
            self._disputed.add(number)
            self.notes.add("Some games have several scores in the table, so they were given none.")
        game.completed = number not in self._disputed
        game.home_score, game.away_score = (home, away) if game.completed else (None, None)

    def _read_instant(self, column: str, text: str) -> tuple[Instant, bool]:
        plain, named = split_zone(text)
        moment = _cell(column, text, lambda _: read_moment(plain, self._date_order))
        zone = ZoneInfo(named) if named else self._zone(column, is_needed=not moment.value.tzinfo)
        if not moment.has_clock:
            return end_of_day(moment.value.date(), zone), False
        if moment.is_unclear_in(zone):
            raise ValueError(
                f"{column}: {text!r} is in the hour that {zone} skips or repeats when its clocks "
                "change; add an offset such as -05:00"
            )
        return moment.instant(zone), True

    def _zone(self, column: str, *, is_needed: bool) -> tzinfo:
        columns, usual = (
            self._layout.fields.times.get(column),
            self._layout.constants.get("timezone"),
        )
        if columns and columns.zone:
            return ZoneInfo(columns.zone)
        if is_needed and not (self._options.zone or usual):
            self.notes.add("Times with no zone were read as UTC. --timezone says otherwise.")
        return ZoneInfo(usual) if usual and not self._options.zone else self._options.zone_or_utc

    def _price(self, source: str, price: WrittenPrice) -> float | None:
        cells = {"source": source, "market_type": price.market_type, "outcome": fold(price.outcome)}
        if not all(cells.values()) or price.odds == "":
            empty = (name for name, text in (cells | {"odds": price.odds}).items() if text == "")
            raise ValueError(f"{', '.join(empty)}: no value")
        _check_lengths(price.source, price.market_type, price.outcome, price.line, price.odds or "")
        return None if price.odds is None else self._odds(source, price.odds)

    def _read_odds(self, source: str, text: str) -> float:
        notation, decimal_mark = self._notations[source], self._decimal_marks[source]
        if text == self._layout.constants.get("odds"):
            notation = "american" if abs(read_number(text) or 0) >= 100 else None
        return _cell("odds", text, lambda text: read_odds(text, notation, decimal_mark))

    def _line(self, price: WrittenPrice) -> float | None:
        line = _cell("line", price.line, read_line) if price.line else None
        if family_of(price.market_type) == "winner" and (not line or self._survey.has_filler_line):
            return None
        return 0.0 - line if line is not None and price.is_others_line else line

    def _outcome(self, row: GameRow, price: WrittenPrice) -> str:
        name = fold(price.outcome)
        if row.away and name in (fold(row.home), fold(row.away)):
            return HOME if name == fold(row.home) else AWAY
        if name in SIDES or not name:
            return name
        if family_of(price.market_type) == "other":
            return self._spelling(price.outcome)
        if (side := word_for("side", name.removesuffix(" win"))) in SIDES:
            return side or ""
        raise ValueError(f"outcome: {price.outcome!r} is neither team, nor draw, over or under")

    def _spelling(self, name: str) -> str:
        """Return the spelling that this name first had in the table."""
        return self._spellings.setdefault(fold(name), name)


def _check_lengths(*cells: str) -> None:
    if max(map(len, cells)) > MAX_NAME_LENGTH:
        raise ValueError(f"a cell is over {MAX_NAME_LENGTH} characters")


def _cell(column: str, text: str, read: Callable[[str], T]) -> T:
    try:
        return read(text)
    except ValueError as error:
        raise ValueError(f"{column}: {text!r} {error}") from None
