"""Reads the cells of a bet history by name, with one notation for the whole file."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple, cast

from oddsdesk.feeds.formats.cells import Moment, date_order_of, plain_number, read_moment
from oddsdesk.feeds.formats.tables import Table, TableRow
from oddsdesk.feeds.tables.names import squashed
from oddsdesk.feeds.tables.notation import decimal_mark_of, is_written_price, notation_of, read_odds
from oddsdesk.model.amounts import ONE, Micros
from oddsdesk.model.bets import MAX_BETS, MAX_TEXT, Bet, BetStatus
from oddsdesk.model.names import tidy
from oddsdesk.model.responses import DateOrder, OddsFormat, ReadOptions, Unreadable
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.time import CLOCK_SKEW, Instant

_AROUND_AN_AMOUNT = re.compile(r"[$€£\s']|usdc?|eur|gbp|u(nits?)?$", re.IGNORECASE)
_THOUSANDS = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_LARGEST = 10**10


class Layout(NamedTuple):
    """One kind of bet history."""

    origin: str
    columns: Callable[[list[str], ReadOptions], Mapping[str, int] | None]
    """Return the position of each named column, or None if the header is not of this kind."""
    bet: Callable[["Row"], Bet | None]
    """Read a row, with the text that identifies it as its id. A deposit, say, gives None."""
    times: Collection[str]
    date_order: DateOrder | None = None
    odds_format: OddsFormat | None = None


def having(*names: str) -> Callable[[list[str], ReadOptions], Mapping[str, int] | None]:
    """Recognise an export by these columns. Each is then known by its letters and digits."""

    def columns(header: list[str], _: ReadOptions) -> Mapping[str, int] | None:
        found = {squashed(name): at for at, name in enumerate(header)}
        return found if found.keys() >= set(map(squashed, names)) else None

    return columns


def words_of(section: str) -> dict[str, list[str]]:
    return dict(shipped_table("oddsdesk.feeds.bets", "data/columns.toml")[section])


@cache
def status_named(text: str) -> BetStatus | None:
    named = (
        name for name, its in words_of("results").items() if squashed(text) in map(squashed, its)
    )
    return cast(BetStatus | None, next(named, None))


class History:
    def __init__(self, table: Table, layout: Layout, options: ReadOptions) -> None:
        self.layout, self.options = layout, options
        self.positions = layout.columns(table.header, options) or {}
        filled = (row for row in table.rows() if any(row.cells) and row.cells != table.header)
        self._rows = list(islice(filled, MAX_BETS + 1))
        if len(self._rows) > MAX_BETS:
            raise Unreadable(f"has over {MAX_BETS:,} rows, which is more than a ledger takes")
        self.width, self.has_local_times = len(table.header), False
        self._is_filled: dict[str, bool] = {}
        times = ((row.line, row[name]) for row in self for name in layout.times)
        self.date_order = date_order_of(times, options.date_order, layout.date_order)

    def __iter__(self) -> Iterator["Row"]:
        return (Row(self, row) for row in self._rows)

    @cached_property
    def decimal_mark(self) -> str | None:
        return decimal_mark_of({it.strip("$€£ ") for row in self._rows for it in row.cells})

    @cached_property
    def notation(self) -> OddsFormat | None:
        stated = self.layout.odds_format or self.options.odds_format
        dated = (
            row
            for row in self
            if any(row[name][-1:].isdigit() or ":" in row[name] for name in self.layout.times)
        )
        texts = [row["odds"] for row in list(dated) or self]  # A row of totals has no date.
        if found := stated or notation_of(list(filter(None, texts))):
            return found
        raise Unreadable(
            "has odds that could be decimal or American. Pass --odds-format american or decimal"
        )

    def has_any(self, name: str) -> bool:
        if name not in self._is_filled:
            self._is_filled[name] = any(row[name].strip("-0.,$") for row in self)
        return self._is_filled[name]


@dataclass(slots=True)
class Row:
    """One row. Each reader raises ValueError with the column and the cause."""

    history: History
    cells: TableRow

    @property
    def line(self) -> int:
        return self.cells.line

    def __getitem__(self, name: str) -> str:
        at = self.history.positions.get(name.replace("_", ""))
        return "" if at is None else self.cells.cells[at]

    def text(self, name: str) -> str | None:
        """Return a cell, or else what --set gave for its column."""
        text = tidy(self[name] or self.history.options.constants.get(name, ""))
        return text[:MAX_TEXT] or None

    def needed(self, name: str) -> str:
        if not (text := self.text(name)):
            raise ValueError(f"{name}: no value")
        return text

    def amount(self, name: str, *, may_be_negative: bool = False) -> Micros:
        text = plain_number(_AROUND_AN_AMOUNT.sub("", self.needed(name)))
        grouping = "." if self.history.decimal_mark == "," else ","
        if "," in text and "." in text:
            text = text.replace(min(",.", key=text.rindex), "")
        elif _THOUSANDS[grouping].fullmatch(text):
            text = text.replace(grouping, "")
        try:
            amount = Decimal(text.replace(",", "."))
            if -_LARGEST * may_be_negative <= amount <= _LARGEST:
                return round(amount * ONE)
        except InvalidOperation:
            pass
        raise ValueError(f"{name}: {self[name][:40]!r} is not an amount")

    def optional_amount(self, name: str) -> Micros | None:
        return self.amount(name, may_be_negative=True) if self[name].strip("-") else None

    def odds(self) -> float:
        history, text = self.history, self.needed("odds")
        notation = history.notation if is_written_price(text) else None
        try:
            return read_odds(text, notation, history.decimal_mark)
        except ValueError as error:
            raise ValueError(f"odds: {text[:40]!r} {error}") from None

    def status(self, text: str) -> BetStatus:
        if (status := status_named(text[:40])) is None:
            raise ValueError(f"{text[:40]!r} is no result, such as win, loss, push, void or open")
        return status

    def time(self, name: str, *, may_be_ahead: bool = False) -> Instant:
        """Return a time. A date alone gives the start of that day."""
        history, text = self.history, self.needed(name)
        try:
            moment = read_moment(text, history.date_order)
            at = moment.instant(history.options.zone_or_utc)
        except ValueError as error:
            raise ValueError(f"{name}: {text[:40]!r} {error}") from None
        if not may_be_ahead and at > history.options.now + CLOCK_SKEW:
            raise ValueError(f"{name}: {text[:40]!r} is in the future")
        history.has_local_times |= moment.value.tzinfo is None
        return at

    def moment(self, name: str) -> Moment:
        """Return a time that `time` has read, as it was written."""
        return read_moment(self.needed(name), self.history.date_order)

    def optional_time(self, name: str) -> Instant | None:
        return self.time(name, may_be_ahead=True) if self[name] else None
