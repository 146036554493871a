"""Gathers each page's data from the operations."""

from collections.abc import Callable, Mapping
from itertools import accumulate

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.table import GATE
from oddsdesk.operations.visibility import find_operation
from oddsdesk.services.backtest.simulations import recent_simulations
from oddsdesk.services.gate.queue import one_boost, open_boosts
from oddsdesk.services.mentions.subscribers import event_version
from oddsdesk.surfaces.web.charts import (
    Chart,
    ChartPoint,
    of_contract,
    over_time,
    seconds_of,
    step_chart,
)
from oddsdesk.surfaces.web.game import game
from oddsdesk.surfaces.web.page_request import Asked, PageRequest

Values = Mapping[str, object]
Gather = Callable[[PageRequest], Values]

ROWS = 25
SECTIONS = (
    ("Games", ("/", "/game"), "list_events"),
    ("Markets", ("/markets", "/market"), "search_markets"),
    ("Mentions", ("/calendar", "/live"), "get_calendar"),
    ("Simulations", ("/simulations", "/simulation"), "list_recordings"),
    ("Approvals", ("/approvals",), "list_proposals"),
    ("Audit", ("/audit",), "get_audit_trail"),
    ("Feeds", ("/health",), "get_pipeline_health"),
)


def sections_of(page_request: PageRequest | None) -> list[tuple[str, tuple[str, ...]]]:
    return [
        (name, paths)
        for name, paths, tool in SECTIONS
        if page_request and page_request.may_use(tool)
    ]


def games(page_request: PageRequest) -> Values:
    asked = page_request.asked_for("query", "sport", "status", "cursor")
    return {
        "events": page_request.ask("list_events", limit=ROWS, **asked),
        "sports": page_request.ask_all("list_sports"),
    }


def markets(page_request: PageRequest) -> Values:
    asked = page_request.asked_for("query", "venue", "status", "event_id", "cursor")
    return {"found": page_request.ask("search_markets", limit=ROWS, **asked)}


def market(page_request: PageRequest) -> Values:
    named, size = page_request.asked_for("market_id"), page_request.query.get("size") or "100"
    context = page_request.ask("get_market_context", **named)
    if not context.ok:
        return {"context": context}
    side = named | page_request.asked_for("outcome")
    history = page_request.ask("get_market_history", **side)
    book = page_request.ask("get_order_book", **side, depth=25, size=size)
    return {
        "context": context,
        "history": history,
        "chart": of_contract(history.data, page_request.display.zone),
        "book": book,
        "depth": _depth(book),
        "size": size,
        "others": page_request.ask("compare_venues", **named, size=size, limit=5),
    }


def _depth(book: Asked) -> Chart | None:
    """Chart how many contracts could be traded at each price or better."""
    if not book.ok:
        return None
    sides: dict[str, list[ChartPoint]] = {}
    for name in ("bids", "asks"):
        prices = [level["price"] for level in book.data[name]]
        totals = list(accumulate(level["size"] for level in book.data[name]))
        if name == "asks" and prices:
            sides[name] = [(prices[0], 0), *zip(prices, totals, strict=True)]
        elif prices:  # Drawn from the left, so each step drops to the total of the better bids.
            steps = zip(prices[::-1], [*totals[-2::-1], 0], strict=True)
            sides[name] = [(prices[-1], totals[-1]), *steps]
    return step_chart(sides, "{:.3g}".format)


def calendar(page_request: PageRequest) -> Values:
    return {
        "events": page_request.ask(
            "get_calendar", limit=ROWS, **page_request.asked_for("status", "cursor")
        )
    }


def live(page_request: PageRequest) -> Values:
    event = page_request.asked_for("event_id")
    version = live_version(page_request)  # First, so that what arrives meanwhile is not missed.
    counts = page_request.ask_all("get_mentions", "markets", **event)
    transcript = page_request.ask(
        "get_transcript", limit=50, newest_first=True, **event, **page_request.asked_for("cursor")
    )
    return {
        "version": version,
        "name": (transcript.data or {}).get("title") or _venues_title(page_request, counts),
        "counts": counts,
        "transcript": transcript,
        "detections": _latest_detections(page_request, event),
    }


def _venues_title(page_request: PageRequest, counts: Asked) -> str | None:
    ids = [row["market_id"] for row in (counts.data or {}).get("markets", ()) if row["market_id"]]
    market = page_request.ask("get_market_context", market_id=ids[0]).data if ids else None
    return market["event"]["title"] if market and market["event"] else None


def _latest_detections(page_request: PageRequest, event: Mapping[str, str]) -> list[Asked]:
    """Return the last two pages of detections. The log reads only forwards, so all are read."""
    pages = [page_request.ask("watch_event", limit=100, wait_seconds=0, **event)]
    while (last := pages[-1]).ok and last.data["has_more"]:
        further = {**last.arguments, "cursor": last.data["next_cursor"]}
        pages = [last, page_request.ask("watch_event", **further)]
    return pages


def live_version(page_request: PageRequest) -> str:
    """Return text that changes when the page would. Asking costs no credit."""
    event_id = page_request.query.get("event_id", "").replace("\0", "")
    return event_version(page_request.context_for("mentions"), event_id)


def simulations(page_request: PageRequest) -> Values:
    recordings = page_request.ask("list_recordings", limit=ROWS, **page_request.asked_for("cursor"))
    runs = recent_simulations(page_request.context_for("sim"), ROWS) if recordings.ok else []
    return {"recordings": recordings, "runs": runs}


def simulation(page_request: PageRequest) -> Values:
    run = page_request.ask(
        "get_simulation", limit=100, **page_request.asked_for("simulation_id", "cursor")
    )
    curve = run.data["equity_curve"] if run.ok else []
    equity = [(seconds_of(point["at"]), point["equity"]) for point in curve]
    end = seconds_of(run.data["end"]) if curve and run.data["end"] else None
    return {"run": run, "chart": over_time({"equity": equity}, page_request.display.zone, end)}


def approvals(page_request: PageRequest) -> Values:
    """Gather the list, or one boost alone: as it was `decided`, or to `confirm` a decision."""
    recent = page_request.ask("list_proposals", limit=ROWS, **page_request.asked_for("cursor"))
    if not recent.ok:
        return {"recent": recent, "boosts": [], "single": None}
    context, confirm = page_request.context_for(GATE), page_request.query.get("confirm")
    named = page_request.query.get("proposal_id" if confirm else "decided", "").replace("\0", "")
    if single := one_boost(context, named):
        return {"single": single, "confirm": confirm if confirm in ("deny", "withdraw") else None}
    return {"recent": recent, "boosts": open_boosts(context), "single": None}


def audit(page_request: PageRequest) -> Values:
    asked = page_request.asked_for("proposal_id", "cursor")
    return {"trail": page_request.ask("get_audit_trail", limit=ROWS, newest_first=True, **asked)}


def health(page_request: PageRequest) -> Values:
    return {
        "health": page_request.ask(
            "get_pipeline_health", limit=ROWS, **page_request.asked_for("cursor")
        ),
        "sources": page_request.ask_all("list_sources"),
    }


def answer(page_request: PageRequest) -> Values:
    """Run any read tool and show its whole answer. A figure's evidence link leads here."""
    arguments = dict(page_request.query)
    operation = find_operation(page_request.hosted.operations(), arguments.pop("tool", ""))
    if operation.writes:
        raise Refusal("forbidden", "A link can only read.")
    return {"asked": page_request.ask(operation.name, **arguments)}


PAGES: dict[str, tuple[str, Gather]] = {
    "/": ("games", games),
    "/game": ("game", game),
    "/markets": ("markets", markets),
    "/market": ("market", market),
    "/calendar": ("calendar", calendar),
    "/live": ("live", live),
    "/simulations": ("simulations", simulations),
    "/simulation": ("simulation", simulation),
    "/approvals": ("approvals", approvals),
    "/audit": ("audit", audit),
    "/health": ("health", health),
    "/answer": ("answer", answer),
}
