"""Renders a tool's answer for a chat client, with the pages' own templates, style and charts."""

from functools import cache
from importlib.resources import files

from oddsdesk.operations.envelope import Envelope
from oddsdesk.services.context import Context
from oddsdesk.services.display import ContractName, Display, contract_names, display_for
from oddsdesk.surfaces.web.charts import of_contract, of_ticks
from oddsdesk.surfaces.web.page_request import Asked
from oddsdesk.surfaces.web.rendering import render


@cache
def shell_html() -> str:
    """Return the document that a host puts in its sandbox, from which nothing can be fetched."""

    def inline(*names: str) -> str:
        return "\n".join((files(__package__) / "static" / it).read_text("utf-8") for it in names)

    style, script = (
        inline("vendor/uplot.css", "desk.css"),
        inline("vendor/uplot.js", "charts.js", "view.js"),
    )
    return render("view_shell", {"style": style, "script": script}, Display())


def view_html(tool: str, envelope: Envelope, context: Context | None) -> str:
    """Render an answer. A desk that only relays to another has no `context`, and so no profile."""
    asked = Asked(tool, {}, envelope)

    def contract(market_id: str) -> ContractName:
        held = contract_names(context, [market_id]) if context else {}
        return held.get(market_id, ContractName(market_id, market_id))

    values = {
        "asked": asked,
        "contract": contract,
        "of_contract": of_contract,
        "of_ticks": of_ticks,
    }
    return render("view", values, display_for(context) if context else Display())
