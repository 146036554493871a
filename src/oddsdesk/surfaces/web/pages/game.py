"""Gathers a game's page: its markets, the board of one of them, and how that moved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from oddsdesk.model.markets import is_lay, market_key
from oddsdesk.model.names import fold
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import HOUR, parse_instant, rfc3339
from oddsdesk.surfaces.web.charts import (
    FAIR,
    ChartPoint,
    by_title,
    of_contract,
    seconds_of,
    step_chart,
)
from oddsdesk.surfaces.web.page_request import PageRequest, Values

_HOURS = {"6h": 6, "24h": 24, "7d": 168}

Row = Mapping[str, Any]


def game(page_request: PageRequest) -> Values:
    event = page_request.asked_for("event_id")
    markets = page_request.ask("list_markets", limit=100, **event, market_type="all")
    types = [it for it in markets.meta.get("market_types", ()) if not is_lay(it)]
    chosen = market_key(page_request.query.get("market_type") or next(iter(types), ""))
    lines = [row for row in markets.data or () if row["market_type"] == chosen]
    if markets.next_cursor:
        lines = page_request.ask_all("list_markets", **event, market_type=chosen).data or []
    subjects = _subjects(page_request, lines)
    subject = page_request.query.get("subject") or next(
        iter(subjects), next((row["subject"] for row in lines), None)
    )
    market: dict[str, Any] = {
        **event,
        **page_request.asked_for("line"),
        "main_line": not page_request.query.get("line"),
        "market_type": chosen,
        "subject": subject,
        "outcome": page_request.query.get("runner"),
    }
    tool = "get_board" if page_request.may_use("get_board") else "get_books_board"
    board = page_request.ask_at("stake", None, tool, **market)
    its = (row["line"] for row in lines if fold(row["subject"] or "") == fold(subject or ""))
    values = {
        "board": board,
        "markets": markets,
        "types": types,
        "chosen": chosen,
        "subject": subject,
        "subjects": subjects,
        "lines": sorted({line for line in its if line is not None}),
    }
    if not board.ok:
        return values
    outliers = page_request.ask_all("find_outliers", **market)
    flagged = {(row["source"], row["outcome"]): row for row in outliers.data or ()}
    values |= {"outliers": outliers, "flagged": flagged}
    if not (outcomes := board.data["outcomes"]):
        return values
    named = (each for each in outcomes if each["name"] == page_request.query.get("outcome"))
    outcome = next(named, outcomes[0])
    values |= {"outcome": outcome, **_at_the_books(page_request, board.data, outcome)}
    return (
        values
        if values.get("chart")
        else values | _at_the_venues(page_request, board.data, outcome)
    )


def _subjects(page_request: PageRequest, lines: Sequence[Row]) -> list[str]:
    """Return the players or teams whose names have the words that were searched for."""
    words = fold(page_request.query.get("find", "")).split()
    names = sorted({row["subject"] for row in lines if row["subject"]})
    found = [name for name in names if all(word in fold(name) for word in words)]
    if words and not found:
        page_request.errors["find"] = "Nobody in this market has that name."
    return found


def _span(page_request: PageRequest, board: Row) -> dict[str, str]:
    now = page_request.visitor.context.clock()
    end = now if board["phase"] == "in_play" else min(now, parse_instant(board["starts_at"]))
    hours = _HOURS.get(page_request.query.get("span", ""))
    return {"end": rfc3339(end)} | ({"start": rfc3339(end - hours * HOUR)} if hours else {})


def _at_the_venues(page_request: PageRequest, board: Row, row: Row) -> dict[str, object]:
    """Chart the contract that each venue's offer buys, for when no book has a history."""
    histories = {
        offer["source"]: page_request.ask(
            "get_market_history",
            market_id=offer["market_id"],
            outcome=offer["buy"],
            **_span(page_request, board),
        )
        for offer in sorted(row["offers"], key=itemgetter("source"))
        if offer["market_id"]
    }
    return {"histories": [(venue, it, of_contract(it.data)) for venue, it in histories.items()]}


def _at_the_books(page_request: PageRequest, board: Row, row: Row) -> dict[str, object]:
    """Chart one outcome's odds at this line and, if any book's main line moved, those lines."""
    if not page_request.may_use("get_movement"):
        return {}
    movement = page_request.ask(
        "get_movement",
        **{name: board[name] for name in ("event_id", "market_type", "subject", "line")},
        outcome=row["name"],
        **_span(page_request, board),
    )
    moments = movement.data or []
    fair = [(seconds_of(each["at"]), each["fair_odds"]) for each in moments]
    lines = _by_source(moments, "lines")
    has_moved = any(len({y for _, y in points} - {None}) > 1 for points in lines.values())
    return {
        "movement": movement,
        "chart": step_chart({FAIR: fair, **_by_source(moments, "odds")}, "odds"),
        "line_chart": step_chart(lines) if has_moved else None,
    }


def _by_source(moments: Sequence[Row], field: str) -> dict[str, list[ChartPoint]]:
    """Return each source's points: the venues first, and then the books that were seen most."""
    counts = Counter(source for each in moments for source in each[field])
    order = sorted(counts, key=lambda it: (source_of(it).kind != "venue", -counts[it], it))
    timed = [(seconds_of(each["at"]), each[field]) for each in moments]
    return by_title({source: [(x, its.get(source)) for x, its in timed] for source in order})
