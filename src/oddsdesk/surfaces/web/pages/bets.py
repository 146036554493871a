"""Gathers the pages of bets and positions, and takes changes and uploads."""

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.uploads import take_upload
from oddsdesk.surfaces.web.charts import of_rows
from oddsdesk.surfaces.web.forms import MAX_UPLOAD_MIB, UPLOAD_TOO_LARGE, Form
from oddsdesk.surfaces.web.links import link
from oddsdesk.surfaces.web.page_request import ROWS, PageRequest, Values
from oddsdesk.surfaces.web.pages.days import chosen_span


def bets(page_request: PageRequest) -> Values:
    filters = page_request.asked_for("status", "source", "paper") | chosen_span(page_request)
    found = page_request.ask(
        "get_bets", limit=ROWS, **filters, **page_request.asked_for("group_by", "cursor")
    )
    totals = page_request.ask("get_bets_over_time", **filters).data if found.ok else None
    return {
        "found": found,
        "games": page_request.games_of(found.data or ()),
        "upload_limit": (MAX_UPLOAD_MIB, UPLOAD_TOO_LARGE),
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
    found = page_request.ask("get_positions", limit=ROWS, **asked)
    return {"found": found, "games": page_request.games_of(found.data or ())}
