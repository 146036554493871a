"""The MCP server's handlers of resources."""

from dataclasses import dataclass

import anyio
import mcp_types as types
import msgspec
from mcp.shared.exceptions import MCPError

from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.resources import listed_resources, read_resource

_JSON = "application/json"


@dataclass(frozen=True)
class Resources:
    pipeline: Pipeline

    async def fixed(self, *_: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[])

    async def templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    name=each.name,
                    uri_template=each.template,
                    description=each.description,
                    mime_type=_JSON,
                )
                for each in listed_resources(self.pipeline)
            ]
        )

    async def read(
        self, _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        """A read has no error flag, so a refusal is a protocol error that carries its envelope."""
        envelope = await anyio.to_thread.run_sync(read_resource, self.pipeline, params.uri)
        if envelope is None:
            message = "Unknown resource. See resources/templates/list."
            raise MCPError(types.INVALID_PARAMS, message, {"uri": params.uri})
        if not envelope["ok"]:
            is_callers = envelope["error"] in ("not_found", "invalid_argument")
            code = types.INVALID_PARAMS if is_callers else types.INTERNAL_ERROR
            raise MCPError(code, envelope["message"], envelope | {"uri": params.uri})
        text = msgspec.json.encode(envelope).decode()
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=_JSON, text=text)]
        )
