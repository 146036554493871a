"""Gathers the prediction markets' pages: the screener, a market, an event and likely matches."""

from itertools import accumulate

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.display import contract_names
from oddsdesk.services.matches.overrides import Wish, override
from oddsdesk.surfaces.web.charts import Chart, ChartPoint, of_contract, step_chart
from oddsdesk.surfaces.web.forms import Form
from oddsdesk.surfaces.web.links import link
from oddsdesk.surfaces.web.page_request import ROWS, Asked, PageRequest, Values

LEVELS = 25

_PAIRS = 5
_SIZE = 100
_VERDICTS: dict[str, Wish] = {"same": "same", "inverse": "inverse", "different": "different"}


def markets(page_request: PageRequest) -> Values:
    filters = ("query", "venue", "status", "event_id", "sort", "min_volume", "ends_before")
    asked = page_request.asked_for(*filters, "cursor")
    return {"found": page_request.ask("search_markets", limit=ROWS, **asked)}


def market(page_request: PageRequest) -> Values:
    named = page_request.asked_for("market_id")
    context = page_request.ask("get_market_context", **named)
    if not context.ok:
        return {"context": context}
    side = named | page_request.asked_for("outcome")
    history = page_request.ask("get_market_history", **side)
    book = page_request.ask_at("size", _SIZE, "get_order_book", **side, depth=LEVELS)
    size = book.arguments["size"]
    return {
        "context": context,
        "history": history,
        "chart": of_contract(history.data),
        "book": book,
        "depth": _depth(book),
        "levels": LEVELS,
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
        totals = accumulate(level["size"] for level in book.data[name])
        sides[name.capitalize()] = list(zip(prices, totals, strict=True))
    chart = step_chart(sides, is_over_time=False)
    for series in chart["series"] if chart else ():
        series["holds_leftwards"] = series["name"] == "Bids"
    return chart


def event(page_request: PageRequest) -> Values:
    named = page_request.asked_for("event_id", "market_id", "cursor")
    found = page_request.ask("get_event", limit=100, **named)
    if not found.ok:
        return {"found": found}
    rows = [dict(zip(found.data["columns"], it, strict=True)) for it in found.data["markets"]]
    by_id = {found.data["id_prefix"] + row["id"]: row for row in rows}
    at_odds = (key for each in found.data["contradictions"] for key in each["market_ids"])
    names = contract_names(page_request.visitor.context, [*by_id, *at_odds])
    return {"found": found, "rows": by_id, "names": names}


def matches(page_request: PageRequest) -> Values:
    found = page_request.ask(
        "list_likely_matches", limit=_PAIRS, **page_request.asked_for("cursor")
    )
    pairs = [
        (it, page_request.ask("compare_venues", market_id=it["market_id"], other_id=it["other_id"]))
        for it in found.data or ()
    ]
    return {"found": found, "pairs": pairs, "may_rule": _may_rule(page_request)}


def rule_on_match(page_request: PageRequest, form: Form) -> str:
    if not _may_rule(page_request):
        raise Refusal("forbidden", "Only one of the operator's approvers rules on a match.")
    if (verdict := _VERDICTS.get(form.fields.get("verdict", ""))) is None:
        raise Refusal("invalid_argument", "A verdict is same, inverse or different.")
    override(page_request.context_for("markets"), form.text("one"), form.text("other"), verdict)
    return link("/matches", done="rejected" if verdict == "different" else "confirmed")


def _may_rule(page_request: PageRequest) -> bool:
    """An override holds for every namespace, so a guest's approver may not make one."""
    visitor = page_request.visitor
    is_read_only = page_request.hosted.read_only or visitor.context.settings.read_only
    return bool(visitor.approver) and visitor.context.is_own and not is_read_only
