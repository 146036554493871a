"""Handles MCP requests for resources."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import Envelope, refusal_envelope
from oddsdesk.operations.resources import Resource, listed_resources
from oddsdesk.surfaces import mcp_apps
from oddsdesk.surfaces.calls import CallRunner, caller_of

_JSON = "application/json"
_CODES = {
    "not_found": types.INVALID_PARAMS,
    "invalid_argument": types.INVALID_PARAMS,
    "unauthenticated": types.INVALID_REQUEST,
    "forbidden": types.INVALID_REQUEST,
}


@dataclass(frozen=True)
class Resources:
    calls: CallRunner

    async def fixed(
        self, request: ServerRequestContext[Any], _: object
    ) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(
                    name=each.name, uri=each.template, description=each.description, mime_type=_JSON
                )
                for each in self._offered(request)
                if each.is_fixed
            ]
        )

    async def templates(
        self, request: ServerRequestContext[Any], _: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    name=each.name,
                    uri_template=each.template,
                    description=each.description,
                    mime_type=_JSON,
                )
                for each in self._offered(request)
                if not each.is_fixed
            ]
        )

    async def read(
        self, request: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri == mcp_apps.URI:
            return types.ReadResourceResult(contents=[mcp_apps.shell()])
        for resource in self._offered(request):
            if (arguments := resource.arguments_in(params.uri)) is None:
                continue
            envelope = await self.calls.make(resource.tool, arguments, caller_of(request.request))
            if not envelope["ok"]:
                raise protocol_error(envelope | {"uri": params.uri})
            text = msgspec.json.encode(resource.narrowed(envelope)).decode()
            return types.ReadResourceResult(
                contents=[types.TextResourceContents(uri=params.uri, mime_type=_JSON, text=text)]
            )
        message = "Unknown resource. See resources/templates/list."
        raise MCPError(types.INVALID_PARAMS, message, {"uri": params.uri})

    def _offered(self, request: ServerRequestContext[Any]) -> list[Resource]:
        with refusals_as_errors():
            self.calls.runner.admit(caller_of(request.request))
        return listed_resources(self.calls.runner)


@contextmanager
def refusals_as_errors() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise protocol_error(refusal_envelope(refusal)) from None


def protocol_error(refused: Envelope) -> MCPError:
    """Wrap a refusal's envelope in an MCP error, since only a tool's result has an error flag."""
    return MCPError(_CODES.get(refused["error"], types.INTERNAL_ERROR), refused["message"], refused)
