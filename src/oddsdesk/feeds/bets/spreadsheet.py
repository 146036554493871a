"""Reads a plain spreadsheet of bets, which is known by its column of stakes."""

from collections.abc import Mapping

from msgspec.structs import replace

from oddsdesk.feeds.bets.rows import Layout, Row, status_named, words_of
from oddsdesk.feeds.bets.trackers import legs_in
from oddsdesk.feeds.tables.names import squashed, word_for
from oddsdesk.feeds.tables.notation import read_line
from oddsdesk.model.amounts import Micros
from oddsdesk.model.bets import Bet, BetLeg, BetStatus
from oddsdesk.model.markets import market_key
from oddsdesk.model.names import as_key
from oddsdesk.model.quotes import OVER, UNDER
from oddsdesk.model.responses import ReadOptions, Unreadable
from oddsdesk.model.sources import source_key
from oddsdesk.model.sports import sport_key

_SAYS_NO_MARKET = ("", "single", "straight", "parlay")
_YES = ("1", "y", "yes", "true", "x", "free")
_YES_OR_NO = ("yes", "no")
_DAY_HOURS, _DAY_HOURS_IN_ANY_ZONE = 24, 34
_NEEDED = {"outcome": "selection", "odds": "odds", "placed_at": "date"}


def _columns(header: list[str], options: ReadOptions) -> Mapping[str, int] | None:
    free = {squashed(name): at for at, name in enumerate(header) if name}
    names, found = words_of("columns"), dict[str, int]()
    for typed, columns in options.mappings.items():
        known = (f for f, its in names.items() if squashed(typed) in map(squashed, (f, *its)))
        field = next(known, None)
        for column in [columns] if field else columns.split(","):
            if (at := free.pop(squashed(column), None)) is not None and field:
                found[field] = at
    for field, its in names.items():
        if field not in found and (name := next(filter(free.__contains__, map(squashed, its)), "")):
            found[field] = free.pop(name)
    has_results = bool(found.keys() & {"status", "profit"})
    if "stake" not in found or not (has_results or "odds" in found):
        return None
    if squashed(header[found["stake"]]) == "amount" and not (has_results or options.mappings):
        return None  # In a table of odds, that may be a limit.
    return {field.replace("_", ""): at for field, at in found.items()}


def _require_columns(row: Row) -> None:
    has = row.history.positions
    for field, what in _NEEDED.items():
        if field.replace("_", "") not in has and not (field == "placed_at" and "startsat" in has):
            raise Unreadable(
                f"has a column of stakes, so it is read as bets, but no {what} was found. Add "
                f"--map {field}=COLUMN. If it is a table of odds, add --map ignore= with that "
                "column"
            )


def _bet(row: Row) -> Bet | None:
    _require_columns(row)
    if not (row["outcome"] or row["odds"]):
        return None  # A row of totals, or a deposit.
    is_a_result = row["outcome"].lower() not in _YES_OR_NO and status_named(row["outcome"][:40])
    if is_a_result in ("win", "loss") and "status" not in row.history.positions:
        raise Unreadable("has results where its selections were sought. Add --map outcome=COLUMN")
    if "lay" in map(str.lower, row.cells.cells):
        raise ValueError("it is a lay bet. Enter it as a bet on the other side, at its liability")
    placed = "placed_at" if row["placed_at"] or not row["starts_at"] else "starts_at"
    placed_at, legs = row.time(placed, may_be_ahead=placed == "starts_at"), _legs(row, placed)
    odds, stake, status = row.odds(), row.amount("stake"), row.status(row["status"])
    source = source_key(row.text("source") or "") or None
    said = [(leg.text, leg.game, leg.market_type, leg.line) for leg in legs]
    number = row["id"] or (round(odds, 6), stake)
    return Bet(
        bet_id=f"{said} {row.moment(placed).value} {source} {number}".lower(),
        origin="spreadsheet",
        placed_at=placed_at,
        source=source,
        legs=legs,
        odds=odds,
        stake=stake,
        is_free=row["free_bet"].lower() in _YES,
        status=status,
        profit=_profit(row, status, stake),
        settled_at=row.optional_time("settled_at") if ":" in row["settled_at"] else None,
        note=row.text("note"),
    )


def _legs(row: Row, placed: str) -> tuple[BetLeg, ...]:
    sport, market = row.text("sport"), market_key(row["market_type"])
    legs, starts_at = (
        legs_in(row["outcome"], sport and sport_key(sport)),
        row.optional_time("starts_at"),
    )
    is_a_day = not row.moment("starts_at" if starts_at and not legs[1:] else placed).has_clock
    hours = is_a_day * (_DAY_HOURS if row.history.options.zone else _DAY_HOURS_IN_ANY_ZONE)
    if legs[1:]:
        return tuple(replace(leg, day_hours=hours) for leg in legs)
    market = "other" if market == "parlay" else "" if market in _SAYS_NO_MARKET else market[:100]
    period = "" if word_for("period", row["period"]) == "" else as_key(row["period"])[:40]
    sides = f"{row.text('away')} @ {row.text('home')}" if row["home"] and row["away"] else None
    is_a_total = row["outcome"].lower().startswith((OVER, UNDER))
    only = replace(
        legs[0],
        game=row.text("game") or sides,
        starts_at=starts_at,
        market_type="_".join(filter(None, (market, period))) or None,
        line=read_line(row["line"]),
        subject=row.text("subject") or (row.text("team") if is_a_total else None),
        day_hours=hours,
    )
    return (only,)


def _profit(row: Row, status: BetStatus, stake: Micros) -> Micros | None:
    profit = row.optional_amount("profit")
    if status == "open":  # Only a sheet with no results gives them by its profits.
        return None if "status" in row.history.positions else profit or None
    if profit is None and status == "win":
        return row.optional_amount("to_win")
    return -stake if status == "loss" and profit == stake else profit


LAYOUT = Layout("spreadsheet", _columns, _bet, ("placed_at", "starts_at", "settled_at"))
