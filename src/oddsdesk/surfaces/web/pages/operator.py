"""Gathers the operator's pages: simulations, approvals, the audit trail, feeds and evidence."""

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.table import GATE
from oddsdesk.operations.visibility import find_operation
from oddsdesk.services.backtest.overview import TradedMarket, markets_traded
from oddsdesk.services.display import game_titles
from oddsdesk.services.gate.queue import one_boost, open_boosts
from oddsdesk.services.markets.failures import venue_failures
from oddsdesk.surfaces.web.charts import of_rows
from oddsdesk.surfaces.web.page_request import ROWS, PageRequest, Values

_SILENT_AFTER_SECONDS = 24 * 3600


def simulations(page_request: PageRequest) -> Values:
    recordings = page_request.ask("list_recordings", limit=ROWS, **page_request.asked_for("cursor"))
    runs = page_request.ask("list_simulations", limit=ROWS, cursor=page_request.query.get("runs"))
    return {"recordings": recordings, "runs": runs}


def simulation(page_request: PageRequest) -> Values:
    named = page_request.asked_for("simulation_id")
    run = first = page_request.ask("get_simulation", limit=100, **named)
    if not first.ok:
        return {"run": run}
    if cursor := page_request.query.get("cursor"):  # Only the first page has the curve.
        run = page_request.ask("get_simulation", limit=100, cursor=cursor, **named)
    curve = first.data["equity_curve"]
    held = [*curve, {**curve[-1], "at": first.data["end"]}] if curve else []
    traded = markets_traded(page_request.context_for("sim"), first.data["simulation_id"])
    markets = {it["market_id"]: {**it, "payouts": _payouts(page_request, it)} for it in traded}
    return {"run": run, "chart": of_rows(held, Equity="equity"), "markets": markets}


def _payouts(page_request: PageRequest, market: TradedMarket) -> dict[str, float]:
    """Return what each outcome paid, by the market's recording or else by its listing."""
    named = {"market_id": market["market_id"]}
    recorded = page_request.ask("list_recordings", **named).data
    paid = recorded[0]["result"]["payout"] if recorded and recorded[0]["result"] else None
    if paid is None and (listed := page_request.ask("get_market_context", **named).data):
        paid = listed["outcomes"][0]["payout"]
    return {} if paid is None else dict(zip(market["outcomes"], (paid, 1 - paid), strict=False))


def approvals(page_request: PageRequest) -> Values:
    """Gather the list, or one boost alone: as it was `decided`, or to `confirm` a decision."""
    recent = page_request.ask("list_proposals", limit=ROWS, **page_request.asked_for("cursor"))
    if not recent.ok:
        return {"recent": recent, "boosts": [], "single": None}
    context, confirm = page_request.context_for(GATE), page_request.query.get("confirm")
    named = page_request.query.get("proposal_id" if confirm else "decided", "").replace("\0", "")
    if single := one_boost(context, named, page_request.display.zone):
        return {"single": single, "confirm": confirm if confirm in ("deny", "withdraw") else None}
    boosts = open_boosts(context, page_request.display.zone)
    return {"recent": recent, "boosts": boosts, "single": None}


def audit(page_request: PageRequest) -> Values:
    asked = page_request.asked_for("proposal_id", "query", "cursor")
    return {"trail": page_request.ask("search_audit_trail", limit=ROWS, **asked)}


def health(page_request: PageRequest) -> Values:
    context = page_request.visitor.context
    found = page_request.ask("get_pipeline_health", limit=ROWS, **page_request.asked_for("cursor"))
    sources = page_request.ask_all("list_sources")
    refused = found.data["refused"] if found.ok else ()
    return {
        "health": found,
        "sources": sources,
        "silent": [it for it in sources.data or () if it["age_seconds"] > _SILENT_AFTER_SECONDS],
        "failures": venue_failures(context) if found.ok else {},
        "games": game_titles(context, (row["event_id"] for row in refused if row["event_id"])),
        "usage": page_request.ask("get_usage").data if context.key else None,
    }


def answer(page_request: PageRequest) -> Values:
    """Run any read tool and show its whole answer. A figure's evidence link leads here."""
    arguments = {k: v for k, v in page_request.query.items() if k != "cursor_trail"}
    operation = find_operation(page_request.hosted.operations(), arguments.pop("tool", ""))
    if operation.writes:
        raise Refusal("forbidden", "A link can only read.")
    return {"asked": page_request.ask(operation.name, **arguments)}
