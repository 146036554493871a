"""Gathers the page of alerts, and carries out its forms."""

from oddsdesk.surfaces.web.forms import Form
from oddsdesk.surfaces.web.links import link
from oddsdesk.surfaces.web.page_request import PageRequest, Values


def alerts(page_request: PageRequest) -> Values:
    found = page_request.ask("watch_alerts", limit=100)
    targets = [each["target"] for each in found.data["alerts"]] if found.ok else []
    return {"found": found, "games": page_request.games_of(targets)}


def change_alerts(page_request: PageRequest, form: Form) -> str:
    if form.fields.get("alert_id"):
        page_request.write("set_alert", **form.given("alert_id", "enabled"))
        return link("/alerts", done="saved")
    levels = {"edge": "min_edge_pct", "arbitrage": "min_return_pct", "move": "min_move"}
    name = levels.get(form.fields.get("kind", ""), "min_edge_pct")
    try:
        page_request.write(
            "set_alert", **form.given("kind", "sport", "note"), **{name: form.fields.get("level")}
        )
    finally:
        if name in page_request.errors:
            page_request.errors["level"] = page_request.errors[name]
    return link("/alerts", done="set")
