"""Gathers the user's own pages, and carries out their forms: bets, alerts and the profile."""

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.display import game_titles
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.uploads import take_upload
from oddsdesk.services.profile import read_profile
from oddsdesk.surfaces.web.charts import of_rows
from oddsdesk.surfaces.web.forms import Form
from oddsdesk.surfaces.web.page_request import ROWS, PageRequest, Values, link

_BET = ("event_id", "market_type", "outcome", "line", "subject")
_PROFILE = ("my_sources", "reference", "commissions", "odds_format", "timezone", "stake")


def slip(page_request: PageRequest) -> Values:
    """Gather the forms that log a bet on one price, or set an alert on it."""
    event_id = page_request.query.get("event_id", "").replace("\0", "")
    context = page_request.visitor.context
    try:
        line = float(page_request.query.get("line", ""))
    except ValueError:
        line = None
    return {
        "game": game_titles(context, [event_id]).get(event_id) if event_id else None,
        "line": line,
        "stake": f"{read_profile(context).stake or 100:.10g}",
    }


def use_slip(page_request: PageRequest, form: Form) -> str:
    is_contract = bool(form.fields.get("market_id"))
    bet = form.given("market_id", "outcome") if is_contract else form.given(*_BET)
    if form.fields.get("do") == "alert":
        level = form.given("price_below" if is_contract else "min_odds")
        page_request.write("set_alert", kind="price", **bet, **level)
        return link("/alerts", done="set")
    terms = ("size", "price") if is_contract else ("odds", "stake", "source")
    page_request.write("log_bet", **bet, **form.given(*terms, "note"))
    return link("/bets", done="logged")


def bets(page_request: PageRequest) -> Values:
    filters = page_request.asked_for("status", "source", "start", "end", "paper")
    found = page_request.ask(
        "get_bets", limit=ROWS, **filters, **page_request.asked_for("group_by", "cursor")
    )
    totals = page_request.ask("get_bets_over_time", **filters).data if found.ok else None
    return {
        "found": found,
        "profit": of_rows(totals or (), Profit="profit"),
        "clv": of_rows(totals or (), CLV="clv_pct"),
    }


def change_bets(page_request: PageRequest, form: Form) -> str | Values:
    """Amend one bet or, from a form that names none, take an export."""
    if form.fields.get("bet_id"):
        page_request.write("log_bet", **form.given("bet_id", "status"))
        return link("/bets", done="removed" if form.fields.get("status") == "removed" else "saved")
    if not page_request.may_use("log_bet"):
        raise Refusal("forbidden", "This login may not add bets.")
    book = form.fields.get("book")
    options = ImportOptions.of({**form.given("timezone"), "set": {"source": book} if book else {}})
    return {"upload": take_upload(page_request.context_for("bets"), form.file, options)}


def positions(page_request: PageRequest) -> Values:
    asked = page_request.asked_for("paper", "cursor")
    return {"found": page_request.ask("get_positions", limit=ROWS, **asked)}


def alerts(page_request: PageRequest) -> Values:
    found = page_request.ask("watch_alerts", limit=100)
    targets = [each["target"] for each in found.data["alerts"]] if found.ok else []
    named = (it["event_id"] for it in targets if isinstance(it, dict) and it.get("event_id"))
    return {"found": found, "games": game_titles(page_request.visitor.context, named)}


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


def profile(page_request: PageRequest) -> Values:
    return {"found": page_request.ask("set_profile")}


def change_profile(page_request: PageRequest, form: Form) -> str:
    given = form.given(*_PROFILE)
    page_request.write("set_profile", **given, clear=_PROFILE)
    return link("/profile", done="saved")
