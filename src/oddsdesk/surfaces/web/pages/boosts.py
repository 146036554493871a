"""Gathers the gate's pages: the approvals and the audit trail."""

from oddsdesk.operations.table import GATE
from oddsdesk.services.gate.queue import one_boost, open_boosts
from oddsdesk.surfaces.web.page_request import ROWS, PageRequest, Values


def approvals(page_request: PageRequest) -> Values:
    """Gather the list, or one boost alone: as it was `decided`, or to `confirm` a decision."""
    recent = page_request.ask("list_proposals", limit=ROWS, **page_request.asked_for("cursor"))
    if not recent.ok:
        return {"recent": recent, "boosts": [], "single": None}
    context, confirm = page_request.context_for(GATE), page_request.query.get("confirm")
    named = page_request.text("proposal_id" if confirm else "decided")
    if single := one_boost(context, named, page_request.display.zone):
        return {"single": single, "confirm": confirm if confirm in ("deny", "withdraw") else None}
    boosts = open_boosts(context, page_request.display.zone)
    return {"recent": recent, "boosts": boosts, "single": None}


def audit(page_request: PageRequest) -> Values:
    asked = page_request.asked_for("proposal_id", "query", "cursor")
    return {"trail": page_request.ask("search_audit_trail", limit=ROWS, **asked)}
