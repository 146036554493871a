"""Gathers the list of simulations and recordings, and one simulation."""

from oddsdesk.services.backtest.overview import TradedMarket, markets_traded
from oddsdesk.surfaces.web.charts import of_rows
from oddsdesk.surfaces.web.page_request import ROWS, PageRequest, Values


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
