"""Sends a rendered page under the content policy."""

from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, Response
from starlette.types import Scope

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import refusal_envelope
from oddsdesk.services.display import Display
from oddsdesk.surfaces.rest.responses import STATUSES
from oddsdesk.surfaces.web.page_request import PageRequest
from oddsdesk.surfaces.web.rendering import render

_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def page_response(template: str, values: Mapping[str, object], status: int = 200) -> Response:
    asked = values.get("page_request")
    text = render(template, values, asked.display if isinstance(asked, PageRequest) else Display())
    return HTMLResponse(text.encode(errors="replace"), status, _HEADERS)


def wants_a_page(scope: Scope) -> bool:
    """Whether a browser is asking for something outside the API."""
    is_api = scope["type"] != "http" or scope["path"].startswith(("/v1/", "/mcp"))
    return not is_api and "text/html" in Headers(scope=scope).get("accept", "")


def refusal_page(
    refusal: Refusal, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    """Show a refusal that was made before anyone was known to be logged in."""
    values = {"refused": refusal_envelope(refusal)}
    response = page_response("refused", values, status or STATUSES[refusal.code])
    response.headers.update(headers or {})
    return response
