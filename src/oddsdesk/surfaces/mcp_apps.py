"""Offers MCP Apps views to the clients that declare the extension. Others see nothing of them."""

from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext

from oddsdesk.operations.caller import Caller, Runner
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.pipeline import Pipeline

EXTENSION = "io.modelcontextprotocol/ui"
URI = "ui://oddsdesk/view"
VIEWED = ("get_board", "find_edges", "get_market_history", "get_ticks", "get_bets")

_MIME_TYPE = "text/html;profile=mcp-app"


def shows_views(request: ServerRequestContext[Any]) -> bool:
    capabilities = request.session.client_capabilities
    return bool(capabilities and EXTENSION in (capabilities.extensions or {}))


def with_view(tool: types.Tool) -> types.Tool:
    if tool.name not in VIEWED:
        return tool
    return tool.model_copy(update={"meta": {**(tool.meta or {}), "ui": {"resourceUri": URI}}})


def shell() -> types.TextResourceContents:
    """Return the document that shows any view. It holds no data."""
    from oddsdesk.surfaces.web.views import shell_html  # Templates would slow the start.

    return types.TextResourceContents(uri=URI, mime_type=_MIME_TYPE, text=shell_html())


def view_of(runner: Runner, caller: Caller, tool: str, envelope: Envelope) -> dict[str, str]:
    """Return the `_meta` that carries an answer's view, which hosts keep from the model."""
    from oddsdesk.surfaces.web.views import view_html

    context = runner.context_of(caller) if envelope["ok"] and isinstance(runner, Pipeline) else None
    return {"oddsdesk/view": view_html(tool, envelope, context)}
