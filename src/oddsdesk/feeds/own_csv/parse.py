"""Parses a table with one price a row into listings and odds snapshots."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from oddsdesk.feeds.formats.cells import date_order_of, read_moment, read_number
from oddsdesk.feeds.formats.limits import MAX_NAME_LENGTH
from oddsdesk.feeds.formats.tables import Table, decode, find_table
from oddsdesk.feeds.own_csv.first_seen import DatedRow, RowsByMarket, earlier_times
from oddsdesk.feeds.own_csv.notation import decimal_mark_of, notation_of, read_line, read_odds
from oddsdesk.feeds.own_csv.wire import PriceRow, is_header, positions_of
from oddsdesk.model.events import Listing, game_name
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.markets import OUTRIGHTS, family_of, market_key, names_a_draw
from oddsdesk.model.names import event_id_of, fold, tidy
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, SIDES, UNDER, OddsSnapshot, Quote, Timing
from oddsdesk.model.responses import (
    BadRow,
    DateOrder,
    FirstSeen,
    OddsFormat,
    ParsedResponse,
    ReadOptions,
    Unreadable,
    Version,
)
from oddsdesk.model.scopes import source_scope
from oddsdesk.model.sources import source_key
from oddsdesk.model.sports import sport_key
from oddsdesk.model.time import CLOCK_SKEW, MINUTE, Instant, end_of_day, rfc3339
from oddsdesk.pricing.assembly import Price, assemble

ONE_LOOK = MINUTE
"""A source's rows this close together form one snapshot, timed by the last of them."""

_SHORT_NAMES = {"1": HOME, "x": DRAW, "tie": DRAW, "2": AWAY, "o": OVER, "u": UNDER}
_REQUIRED = ("sport", "home", "starts_at", "source", "market_type", "outcome", "odds")
_UNTIMED = (
    "No row has observed_at, so prices for games that had begun count as untimed pre-game prices, "
    "known from the start. If you know when they were seen, pass --captured-at with --replace."
)

T = TypeVar("T")


class _Observation(NamedTuple):
    at: Instant
    timing: Timing
    line: int
    listing: Listing
    price: Price
    names_a_draw: bool


_SourceMarket = tuple[str, str, str, str | None]
"""An event id, a market type, a source and a subject."""

_Books = dict[_SourceMarket, list[_Observation]]


def parse(table: Table, options: ReadOptions) -> ParsedResponse:
    parsed = ParsedResponse(
        table.raw, OWN_CSV, options.now, time_is_guessed=not options.captured_at
    )
    books, reader = _read_rows(table, options, parsed.bad_rows)
    if not reader.has_times:
        parsed.row_times = _date_rows(books, table.raw, options, reader.notes)
    listings: dict[tuple[str, Instant], Listing] = {}
    for book, observations in books.items():
        for look in _looks(observations, is_ladder="alternate" in book[1]):
            listings.setdefault((book[0], look[-1].at), look[-1].listing)
            snapshot = _snapshot(book, look)
            parsed.snapshots.append(snapshot)
            parsed.lines[snapshot.event_id, snapshot.scope, snapshot.known_at] = look[0].line
    parsed.listings = list(listings.values())
    parsed.captured_at = max((at for _, at in listings), default=options.now)
    parsed.bad_rows.sort()
    parsed.notes = sorted(reader.notes)
    return parsed


def _read_rows(
    table: Table, options: ReadOptions, bad_rows: list[BadRow]
) -> tuple[_Books, "_RowReader"]:
    positions = positions_of(table)
    rows: dict[int, PriceRow] = {}
    tidied = cache(tidy)  # Most cells repeat an earlier one.
    for line, cells in table.rows:
        if len(cells) > len(table.header):
            why = "it has more cells than the header; put quotes round a value with a separator"
            bad_rows.append(BadRow(line, why))
        else:
            rows[line] = PriceRow(*("" if at is None else tidied(cells[at]) for at in positions))
    reader = _row_reader(rows, options)
    books: _Books = defaultdict(list)
    for line, row in rows.items():
        try:
            book, observation = reader.read(line, row)
            books[book].append(observation)
        except ValueError as error:
            bad_rows.append(BadRow(line, str(error)))
    return books, reader


def _date_rows(
    books: _Books, raw: bytes, options: ReadOptions, notes: set[str]
) -> dict[int, FirstSeen]:
    """Give each row of a table without times the time at which it was first imported."""
    fresh = FirstSeen(options.captured_at or options.now, bool(options.captured_at))
    versions = options.versions_of(raw) if options.versions_of else ()
    kept = earlier_times(
        _dated(books, {0: fresh}),
        [_rows_of(version, options) for version in versions],
        is_correction=options.is_correction,
    )
    times: dict[int, FirstSeen] = {}
    for observations in books.values():
        for n, item in enumerate(observations):
            at, is_stated = times[item.line] = kept.get(item.line, fresh)
            if not is_stated and at > item.listing.starts_at:
                notes.add(_UNTIMED)
                at, item = item.listing.starts_at, item._replace(timing="pre_closing")
            elif not is_stated and not kept:
                notes.add("No row has observed_at, so the prices count as seen at the import.")
            observations[n] = item._replace(at=at, listing=replace(item.listing, known_at=at))
    if kept:
        notes.add(
            f"No row has observed_at. {len(kept):,} row(s) keep the time of an earlier import, and "
            f"{len(times) - len(kept):,} count from {rfc3339(fresh.at)}."
        )
    return {next(lines): seen for seen, lines in groupby(sorted(times), key=times.__getitem__)}


def _rows_of(version: Version, options: ReadOptions) -> RowsByMarket:
    """Read an earlier version with today's options, so that the same row means the same."""
    with suppress(Unreadable):
        if table := find_table(version.raw, decode(version.raw), is_header):
            books, reader = _read_rows(table, options, bad_rows=[])
            return {} if reader.has_times else _dated(books, version.row_times)
    return {}


def _dated(books: _Books, row_times: dict[int, FirstSeen]) -> RowsByMarket:
    lines, times = list(row_times), list(row_times.values())
    return {
        book: [
            DatedRow(item.line, item.price, times[bisect_right(lines, item.line, lo=1) - 1])
            for item in observations
        ]
        for book, observations in books.items()
    }


@dataclass
class _RowReader:
    """Reads rows with the date order and odds formats that were decided for the whole table."""

    options: ReadOptions
    date_order: DateOrder | None
    notations: dict[str, OddsFormat | None]
    decimal_marks: dict[str, str | None]
    has_times: bool
    instants: dict[str, tuple[Instant, bool]]
    spellings: dict[str, str]
    notes: set[str]

    def read(self, line: int, row: PriceRow) -> tuple[_SourceMarket, _Observation]:
        """Return a row's market and price, or raise ValueError with the cause."""
        market_type, source = market_key(row.market_type), source_key(row.source)
        needed = _REQUIRED if market_type == OUTRIGHTS else (*_REQUIRED, "away")
        if empty := [column for column in needed if not fold(getattr(row, column))]:
            raise ValueError(f"{', '.join(empty)}: no value")
        if max(map(len, row)) > MAX_NAME_LENGTH:
            raise ValueError(f"a cell is over {MAX_NAME_LENGTH} characters")
        start = self._instant("starts_at", row.starts_at)
        at = self._observed_at(row)
        listing = self._listing(row, at, *start)
        notation, decimal_mark = self.notations[source], self.decimal_marks[source]
        price = Price(
            outcome=self._outcome(row, market_type),
            odds=_cell("odds", row.odds, lambda text: read_odds(text, notation, decimal_mark)),
            line=_cell("line", row.line, read_line),
            subject=self._spelling(row.subject) or None,
        )
        if family_of(market_type) == "winner" and price.line == 0:
            price = price._replace(line=None)
        book = (listing.event_id, market_type, source, price.subject)
        return book, _Observation(at, "timed", line, listing, price, names_a_draw(row.market_type))

    def _observed_at(self, row: PriceRow) -> Instant:
        if row.observed_at:
            return self._stamp(row)
        if self.has_times and not self.options.captured_at:
            raise ValueError("observed_at: no value")
        return self.options.captured_at or self.options.now

    def _stamp(self, row: PriceRow) -> Instant:
        at, has_clock = self._instant("observed_at", row.observed_at)
        if not has_clock:
            raise ValueError(f"observed_at: {row.observed_at!r} has no time of day")
        if at > self.options.now + CLOCK_SKEW:
            raise ValueError(f"observed_at: {row.observed_at!r} is in the future; check its zone")
        return at

    def _instant(self, column: str, text: str) -> tuple[Instant, bool]:
        """Return the time, and whether it has a time of day. Most rows repeat an earlier one."""
        if text not in self.instants:
            self.instants[text] = self._read_instant(column, text)
        return self.instants[text]

    def _read_instant(self, column: str, text: str) -> tuple[Instant, bool]:
        moment = _cell(column, text, lambda text: read_moment(text, self.date_order))
        zone = self.options.zone_or_utc
        if moment.value.tzinfo is None and self.options.zone is None:
            self.notes.add("Times with no zone were read as UTC. --timezone says otherwise.")
        if not moment.has_clock:
            return end_of_day(moment.value.date(), zone), False
        if moment.is_unclear_in(zone):
            raise ValueError(
                f"{column}: {text!r} is in the hour that {zone} skips or repeats when its clocks "
                "change; add an offset such as -05:00"
            )
        return moment.instant(zone), True

    def _listing(
        self, row: PriceRow, known_at: Instant, starts_at: Instant, has_clock: bool
    ) -> Listing:
        home, away, sport = self._spelling(row.home), self._spelling(row.away), sport_key(row.sport)
        if fold(home) == fold(away):
            raise ValueError("home and away are the same")
        key = f"{sport}|{starts_at}|{fold(home)}|{fold(away)}"
        return Listing(
            event_id=event_id_of(OWN_CSV, key),
            feed_key=key,
            known_at=known_at,
            sport=sport,
            name=game_name(home, away) if away else home,
            home=home if away else None,
            away=away or None,
            starts_at=starts_at,
            start_is_date_only=not has_clock,
        )

    def _outcome(self, row: PriceRow, market_type: str) -> str:
        name = fold(row.outcome)
        if row.away and name in (fold(row.home), fold(row.away)):
            return HOME if name == fold(row.home) else AWAY
        if name in SIDES:
            return name
        if family_of(market_type) == "other":
            return self._spelling(row.outcome)
        if name in _SHORT_NAMES:
            return _SHORT_NAMES[name]
        raise ValueError(f"outcome: {row.outcome!r} is neither team, nor draw, over or under")

    def _spelling(self, name: str) -> str:
        """Return the spelling that this name first had in the table."""
        return self.spellings.setdefault(fold(name), name)


def _row_reader(rows: dict[int, PriceRow], options: ReadOptions) -> _RowReader:
    times = ((line, t) for line, row in rows.items() for t in (row.starts_at, row.observed_at))
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for row in rows.values():
        texts[source_key(row.source)].append(row.odds)
    return _RowReader(
        options=options,
        date_order=date_order_of(times, stated=options.date_order),
        notations=_notations(texts, options.odds_format),
        decimal_marks={source: decimal_mark_of(odds) for source, odds in texts.items()},
        has_times=any(row.observed_at for row in rows.values()),
        instants={},
        spellings={},
        notes=set(),
    )


def _notations(
    texts: dict[str, list[str]], stated: OddsFormat | None
) -> dict[str, OddsFormat | None]:
    """Return each source's odds format, since one sheet may mix American odds and fractions."""
    notations = {source: notation_of(odds) for source, odds in texts.items()}
    if "fractional" in (stated, *notations.values()):
        for source, odds in texts.items():
            if notations[source] == "decimal" and all(text.isdigit() for text in odds if text):
                notations[source] = "fractional"  # Its 3 may be 3/1, so it is refused.
    shown = {notation for notation in notations.values() if notation}
    if stated and stated not in shown and all(notations.values()) and shown:
        raise Unreadable(
            f"holds {' and '.join(sorted(shown))} odds, not {stated} as --odds-format says"
        )
    usual = stated or (shown.pop() if len(shown) == 1 else None)
    for source, notation in notations.items():
        if not (notation or usual) and any((read_number(t) or 0) >= 100 for t in texts[source]):
            raise Unreadable(
                f"has prices of {source} that could be decimal or American odds. Pass --odds-format"
            )
    return {source: notation or usual for source, notation in notations.items()}


def _cell(column: str, text: str, read: Callable[[str], T]) -> T:
    try:
        return read(text)
    except ValueError as error:
        raise ValueError(f"{column}: {text!r} {error}") from None


def _looks(observations: list[_Observation], *, is_ladder: bool) -> Iterator[list[_Observation]]:
    """Group a source's rows into snapshots.

    A snapshot ends after a minute, or when a side that it already has is priced again later.

    On a ladder, the same side at another line is one more rung and not a move.
    """
    look: list[_Observation] = []
    priced_at: dict[tuple[str, float | None], Instant] = {}
    for observation in sorted(observations, key=lambda item: (item.at, item.line)):
        at, price = observation.at, observation.price
        side = (price.outcome, price.line if is_ladder else None)
        if look and (at - look[0].at > ONE_LOOK or priced_at.get(side, at) < at):
            yield look
            look, priced_at = [], {}
        look.append(observation)
        priced_at[side] = at
    yield look


def _snapshot(book: _SourceMarket, look: list[_Observation]) -> OddsSnapshot:
    event_id, market_type, source, subject = book
    listing, at = look[-1].listing, look[-1].at
    markets = assemble(
        listing.sport,
        market_type,
        source,
        (item.price for item in look),
        has_draw=any(item.names_a_draw for item in look),
    )
    quotes = [Quote(source, at, *market) for market in markets]
    scope = source_scope(source, subject and fold(subject))
    return OddsSnapshot(event_id, market_type, scope, at, look[-1].timing, listing.home, quotes)
