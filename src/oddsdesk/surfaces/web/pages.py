"""What each page asks of the operations."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import Any

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import rfc3339
from oddsdesk.operations.table import GATE
from oddsdesk.operations.visibility import find_operation
from oddsdesk.services.gate.queue import open_boosts
from oddsdesk.services.mentions.log import watchable
from oddsdesk.services.sim.simulations import recent_simulations
from oddsdesk.surfaces.web.charts import Chart, Point, over_time, seconds_of, step_chart
from oddsdesk.surfaces.web.visit import Asked, Visit

Values = Mapping[str, object]
Gather = Callable[[Visit], Values]

ROWS = 25
_PAGES_OF_TICKS = 10
_HOURS = {"6h": 6, "24h": 24, "7d": 168}


def games(visit: Visit) -> Values:
    asked = visit.asked_for("query", "sport", "status", "cursor")
    return {
        "events": visit.ask("list_events", limit=ROWS, **asked),
        "sports": visit.ask("list_sports", limit=100),
    }


def game(visit: Visit) -> Values:
    event = visit.asked_for("event_id")
    market: dict[str, Any] = {**event, **visit.asked_for("market_type", "subject", "line")}
    one_line = market | {"main_line": "line" not in market}
    board = visit.ask("get_board", **one_line, **visit.asked_for("stake"))
    outliers = visit.ask("find_outliers", limit=100, **one_line)
    values: dict[str, object] = {
        "board": board,
        "markets": visit.ask("list_markets", limit=100, **event, market_type="all"),
        "outliers": outliers,
        "flagged": {(row["source"], row["outcome"]): row for row in outliers.data or ()},
    }
    return values | (_movement(visit, board.data) if board.ok and board.data["outcomes"] else {})


def _movement(visit: Visit, board: Mapping[str, Any]) -> dict[str, object]:
    """Of one outcome: each source's odds or, where there are lines, the last that it offered."""
    outcome = visit.query.get("outcome") or board["outcomes"][0]["name"]
    market = {name: board[name] for name in ("event_id", "market_type", "subject")}
    now = visit.visitor.context.clock() / 1000
    end = now if board["phase"] == "in_play" else min(now, seconds_of(board["starts_at"]))
    series, span = defaultdict[str, list[Point]](list), {"end": rfc3339(int(end * 1000))}
    if hours := _HOURS.get(visit.query.get("span", "")):
        span["start"] = rfc3339(int((start := end - hours * 3600) * 1000))
        then = visit.ask("get_odds", **market, as_of=span["start"], limit=100)
        for row in then.data or ():
            for each in row["outcomes"]:
                if each["name"] == outcome and not row["kept_out"]:
                    series[row["source"]] = [(start, _plotted(each))]
    ticks = [visit.ask("get_ticks", **market, **span, outcome=outcome, limit=100)]
    while (cursor := ticks[-1].next_cursor) and len(ticks) < _PAGES_OF_TICKS:
        ticks.append(visit.ask("get_ticks", **ticks[0].arguments, cursor=cursor))
    for tick in (tick for page in ticks for tick in page.data or ()):
        points, at = series[tick["source"]], seconds_of(tick["at"])
        if tick["odds"] is not None and not tick["kept_out"]:
            if points[-1:] == [(at, None)]:  # A line that moved: one withdrawn, another offered.
                points.pop()
            points.append((at, _plotted(tick)))
        elif points and tick["line"] in (None, points[-1][1]):
            points.append((at, None))
    is_cut = bool(ticks[-1].next_cursor) or not ticks[-1].ok
    if not any(each["line"] is not None for each in board["outcomes"]):
        current = {offer["source"] for each in board["outcomes"] for offer in each["offers"]}
        for source in series.keys() - current:  # It fell silent, so its last price is not held.
            series[source] += [(at, None) for at, _ in series[source][-1:]]
    chart = over_time({s: p for s, p in sorted(series.items()) if p}, None if is_cut else end)
    return {"ticks": ticks[0], "chart": chart, "outcome": outcome, "is_cut": is_cut}


def _plotted(price: Mapping[str, Any]) -> float:
    return float(price["odds"] if price["line"] is None else price["line"])


def markets(visit: Visit) -> Values:
    asked = visit.asked_for("query", "venue", "status", "event_id", "cursor")
    return {"found": visit.ask("search_markets", limit=ROWS, **asked)}


def market(visit: Visit) -> Values:
    named, size = visit.asked_for("market_id"), visit.query.get("size") or "100"
    context = visit.ask("get_market_context", **named)
    if not context.ok:
        return {"context": context}
    side = named | visit.asked_for("outcome")
    history = visit.ask("get_market_history", **side)
    book = visit.ask("get_order_book", **side, depth=25, size=size)
    points = history.data["points"] if history.ok else []
    lines = {
        name: [(seconds_of(point["at"]), point[name]) for point in points]
        for name in ("price", "bid", "ask")
        if any(point.get(name) is not None for point in points)
    }
    return {
        "context": context,
        "history": history,
        "chart": over_time(lines),
        "book": book,
        "depth": _depth(book),
        "size": size,
        "others": visit.ask("compare_venues", **named, size=size, limit=5),
    }


def _depth(book: Asked) -> Chart | None:
    """How many contracts could be traded at each price or better."""
    if not book.ok:
        return None
    sides: dict[str, list[Point]] = {}
    for name in ("bids", "asks"):
        prices = [level["price"] for level in book.data[name]]
        totals = list(accumulate(level["size"] for level in book.data[name]))
        if name == "asks" and prices:
            sides[name] = [(prices[0], 0), *zip(prices, totals, strict=True)]
        elif prices:  # Drawn from the left, so each step drops to the total of the better bids.
            steps = zip(prices[::-1], [*totals[-2::-1], 0], strict=True)
            sides[name] = [(prices[-1], totals[-1]), *steps]
    return step_chart(sides, "{:.3g}".format)


def calendar(visit: Visit) -> Values:
    return {"events": visit.ask("get_calendar", limit=ROWS, **visit.asked_for("status", "cursor"))}


def live(visit: Visit) -> Values:
    event = visit.asked_for("event_id")
    return {
        "version": live_version(visit),  # First, so that what arrives meanwhile is not missed.
        "counts": visit.ask("get_mentions", limit=100, **event),
        "transcript": visit.ask(
            "get_transcript", limit=50, newest_first=True, **event, **visit.asked_for("cursor")
        ),
        "detections": _latest_detections(visit, event),
    }


def _latest_detections(visit: Visit, event: Mapping[str, str]) -> list[Asked]:
    """The log reads only forwards, so this pages to its end, and keeps the last two pages."""
    pages = [visit.ask("watch_event", limit=100, wait_seconds=0, **event)]
    while (last := pages[-1]).ok and last.data["has_more"]:
        further = {**last.arguments, "cursor": last.data["next_cursor"]}
        pages = [last, visit.ask("watch_event", **further)]
    return pages


def live_version(visit: Visit) -> str:
    """It changes when the page would. Asking costs no credit."""
    context = visit.context_for("mentions")
    _, held, listed = watchable(context, visit.query.get("event_id", "").replace("\0", ""))
    return f"{held and (held.seq, held.ended_at, held.coverage)} {len(listed)}"


def simulations(visit: Visit) -> Values:
    recordings = visit.ask("list_recordings", limit=ROWS, **visit.asked_for("cursor"))
    runs = recent_simulations(visit.context_for("sim"), ROWS) if recordings.ok else []
    return {"recordings": recordings, "runs": runs}


def simulation(visit: Visit) -> Values:
    run = visit.ask("get_simulation", limit=100, **visit.asked_for("simulation_id", "cursor"))
    curve = run.data["equity_curve"] if run.ok else []
    equity = [(seconds_of(point["at"]), point["equity"]) for point in curve]
    return {"run": run, "chart": over_time({"equity": equity})}


def approvals(visit: Visit) -> Values:
    recent = visit.ask("list_proposals", limit=ROWS, **visit.asked_for("cursor"))
    return {"recent": recent, "boosts": open_boosts(visit.context_for(GATE)) if recent.ok else []}


def audit(visit: Visit) -> Values:
    asked = visit.asked_for("proposal_id", "cursor")
    return {"trail": visit.ask("get_audit_trail", limit=ROWS, newest_first=True, **asked)}


def health(visit: Visit) -> Values:
    return {
        "health": visit.ask("get_pipeline_health", limit=ROWS, **visit.asked_for("cursor")),
        "sources": visit.ask("list_sources", limit=100),
    }


def answer(visit: Visit) -> Values:
    """Any read, whole. It is where a figure's evidence leads."""
    arguments = dict(visit.query)
    operation = find_operation(visit.hosted.operations(), arguments.pop("tool", ""))
    if operation.writes:
        raise Refusal("forbidden", "A link can only read.")
    return {"asked": visit.ask(operation.name, **arguments)}


PAGES: dict[str, tuple[str, Gather]] = {
    "/": ("games", games),
    **{
        f"/{gather.__name__}": (gather.__name__, gather)
        for gather in (
            *(game, markets, market, calendar, live, simulations, simulation),
            *(approvals, audit, health, answer),
        )
    },
}
