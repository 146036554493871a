"""Gathers the page of feeds: what is failing or silent, and what is held."""

from oddsdesk.services.markets.failures import venue_failures
from oddsdesk.surfaces.web.page_request import ROWS, PageRequest, Values

_SILENT_AFTER_SECONDS = 24 * 3600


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
        "games": page_request.games_of(refused),
        "usage": page_request.ask("get_usage").data if context.key else None,
    }
