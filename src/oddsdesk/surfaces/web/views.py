"""Renders a tool's answer for a chat client, with the pages' own templates, style and charts."""

from functools import cache
from importlib.resources import files

from oddsdesk.operations.envelope import Envelope
from oddsdesk.services.display import Display
from oddsdesk.surfaces.web.charts import of_contract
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


def view_html(tool: str, envelope: Envelope, display: Display) -> str:
    asked = Asked(tool, {}, envelope)
    chart = of_contract(asked.data) if tool == "get_market_history" else None
    return render("view", {"asked": asked, "chart": chart}, display)
