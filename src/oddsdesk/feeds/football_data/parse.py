"""Parses a season, "new leagues" or fixtures file into listings and odds snapshots.

No price in these files has a time. So that a read with `as_of` never sees one early, each is
given the latest moment at which the site says that it could have been collected.
"""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from oddsdesk.feeds.football_data.wire import (
    TOTAL_LINE,
    Layout,
    PriceColumns,
    layout_of,
    meanings_of,
    names_table,
)
from oddsdesk.feeds.formats.cells import date_order_of, read_moment, read_number
from oddsdesk.feeds.formats.limits import MAX_NAME_LENGTH
from oddsdesk.feeds.formats.spill import Spill
from oddsdesk.feeds.formats.tables import Table, TableRow
from oddsdesk.feeds.tables.requests import constants_of
from oddsdesk.model.events import Listing, game_name
from oddsdesk.model.feeds import FOOTBALL_DATA
from oddsdesk.model.markets import SPREADS, TOTALS
from oddsdesk.model.names import as_key, event_id_of, fold, tidy
from oddsdesk.model.quotes import ExclusionReason, OddsSnapshot, Quote, Timing, own_line
from oddsdesk.model.responses import (
    BadRow,
    DateOrder,
    ParsedResponse,
    RawFile,
    ReadOptions,
    SamplePrice,
    TableFact,
    Unreadable,
)
from oddsdesk.model.sports import known_sport, sport_key
from oddsdesk.model.time import SECOND, Instant, end_of_day, to_instant
from oddsdesk.pricing.assembly import Price, assemble

_UK = ZoneInfo("Europe/London")  # The site gives every league's times in UK time.
_TUESDAY, _FRIDAY = 1, 4
_EARLIER_TUESDAYS_FROM = date(2017, 7, 1)
_MAX_HANDICAP = 7


def parse(table: Table, raw: RawFile, options: ReadOptions) -> ParsedResponse:
    if options.odds_format not in (None, "decimal"):
        raise Unreadable(f"holds decimal odds, not {options.odds_format} as --odds-format says")
    layout, sport = layout_of(table.header), constants_of(options.constants).get("sport", "")
    if not (sport or layout.match.keys() & {"division", "country", "league"}):
        raise Unreadable("lacks the column Div. Add --set sport=EPL, or whichever league it is")
    if next(table.rows(), None) is None:
        raise Unreadable("has a header and no rows")
    # The site writes the day first, but a spreadsheet may have saved the file again.
    dates = ((row.line, row.cells[layout.match["date"]]) for row in table.rows())
    order = date_order_of(dates, stated=options.date_order, usual="dmy")
    horizon = options.captured_at or options.now
    parsed = ParsedResponse(b"", FOOTBALL_DATA, horizon, time_is_guessed=True, notes=layout.notes)
    parsed.columns = meanings_of(table.header, layout)
    facts, last, has_prices = Spill(raw.path.with_name("facts"), TableFact), None, False
    for row in table.rows():
        options.progress(row.share / 2)
        try:
            if len(row.cells) > len(table.header):
                raise ValueError("it has more cells than the header, so its columns have shifted")
            day, listing = _listing(row, layout, order, horizon, sport)
        except ValueError as error:
            parsed.refuse(BadRow(row.line, str(error)))
            continue
        snapshots = _snapshots(row, layout, listing, day)
        possible = [snapshot for snapshot in snapshots if snapshot.known_at <= horizon]
        if len(possible) < len(snapshots):
            parsed.refuse(BadRow(row.line, "it has closing prices for a match that had not begun"))
        facts.add(TableFact(listing, True, None, row.line))
        for snapshot in possible:
            facts.add(TableFact(listing, False, snapshot, row.line))
        last = max(last or listing.known_at, listing.known_at, *(it.known_at for it in possible))
        if possible and not has_prices:
            has_prices, parsed.sample = True, _sample(row.line, listing, possible[0])
            parsed.notes.append("These prices have no times. They are marked as untimed.")
    parsed.captured_at, parsed.facts = horizon if last is None else last, iter(facts)
    return parsed


def _sample(line: int, game: Listing, snapshot: OddsSnapshot) -> list[SamplePrice]:
    kind, when = snapshot.market_type, (snapshot.timing, snapshot.known_at)
    return [
        SamplePrice(line, game, it.source, kind, None, side, own_line(side, it.line), odds, *when)
        for it in snapshot.quotes[:2]
        for side, odds in zip(it.outcomes, it.odds, strict=True)
    ]


def collected_by(day: date) -> Instant:
    """Return the latest time at which the site collects a match's pre-closing odds.

    Friday at 17:00 for a match from Friday to Monday, else Tuesday at 13:00 (once 15:00).
    """
    midweek = _TUESDAY <= day.weekday() < _FRIDAY
    collected = day - timedelta(days=(day.weekday() - (_TUESDAY if midweek else _FRIDAY)) % 7)
    hour = (13 if day >= _EARLIER_TUESDAYS_FROM else 15) if midweek else 17
    return to_instant(datetime.combine(collected, time(hour), _UK))


def _listing(
    row: TableRow, layout: Layout, order: DateOrder | None, horizon: Instant, stated: str
) -> tuple[date, Listing]:
    cell = {meaning: tidy(row.cells[position]) for meaning, position in layout.match.items()}
    league = as_key(cell.get("division") or f"{cell.get('country', '')} {cell.get('league', '')}")
    league = league or sport_key(stated)
    home, away = cell["home"], cell["away"]
    if not (league and cell["date"] and fold(home) and fold(away)):
        raise ValueError("it lacks a division, a date or a team")
    if max(map(len, (league, home, away))) > MAX_NAME_LENGTH:
        raise ValueError(f"a name is over {MAX_NAME_LENGTH} characters")
    try:
        day = read_moment(cell["date"], order).value.date()
        clock = read_moment(f"{day} {cell['time']}", order) if cell.get("time") else None
        starts_at = clock.instant(_UK) if clock and clock.has_clock else end_of_day(day, _UK)
    except ValueError as error:
        raise ValueError(f"{cell['date']} {cell.get('time', '')}".strip() + f" {error}") from None
    sport = names_table()["sports"].get(league) or _sport_of(league, cell.get("league", ""), layout)
    key = f"{league}|{day}|{fold(home)}|{fold(away)}"
    listing = Listing(
        event_id=event_id_of(FOOTBALL_DATA, key),
        feed_key=key,
        known_at=min(collected_by(day), starts_at - SECOND, horizon),
        sport=sport,
        name=game_name(home, away),
        home=home,
        away=away,
        starts_at=starts_at,
        start_is_date_only=not (clock and clock.has_clock),
    )
    one, other = (read_number(cell.get(side, "")) for side in ("home_goals", "away_goals"))
    if one in range(100) and other in range(100):
        listing.completed = True
        listing.home_score, listing.away_score = int(one or 0), int(other or 0)
    return day, listing


def _sport_of(league: str, name: str, layout: Layout) -> str:
    """Return the key of a league that the site does not list, as in a file of merged seasons."""
    is_the_sites = "division" in layout.match or "country" in layout.match
    known = None if is_the_sites else known_sport(name)
    return known or f"soccer_{league.removeprefix('soccer_')}"


def _snapshots(row: TableRow, layout: Layout, listing: Listing, day: date) -> list[OddsSnapshot]:
    snapshots: dict[tuple[str, Timing], OddsSnapshot] = {}
    for columns in layout.prices:
        texts = {o: row.cells[index] for o, index in columns.outcomes.items() if row.cells[index]}
        if not texts:
            continue
        market_type, timing = columns.market_type, columns.timing
        at = listing.starts_at if timing == "closing" else listing.known_at
        line = _line(row, columns)
        prices = [Price(o, read_number(text), own_line(o, line)) for o, text in texts.items()]
        (market,) = assemble(listing.sport, market_type, columns.source, prices)
        is_stale = day >= names_table()["stale_from"].get(columns.source, date.max)
        fault: ExclusionReason | None = "stale_feed" if is_stale else market.fault
        empty = OddsSnapshot(listing.event_id, market_type, timing, at, timing, listing.home, [])
        quote = Quote(columns.source, at, *market[:-1], fault)
        snapshots.setdefault((market_type, timing), empty).quotes.append(quote)
    return list(snapshots.values())


def _line(row: TableRow, columns: PriceColumns) -> float | None:
    if columns.market_type == TOTALS:
        return TOTAL_LINE
    if columns.market_type != SPREADS or columns.handicap is None:
        return None
    line = read_number(row.cells[columns.handicap])
    return line if line is not None and abs(line) <= _MAX_HANDICAP else None
