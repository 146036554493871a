"""Handles MCP requests for prompts and completions."""

from dataclasses import dataclass
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from oddsdesk.operations.caller import Runner
from oddsdesk.operations.prompts import offered_prompts
from oddsdesk.surfaces.calls import caller_of
from oddsdesk.surfaces.mcp_resources import refusals_as_errors


@dataclass(frozen=True)
class Prompts:
    runner: Runner

    async def listing(self, _: ServerRequestContext[Any], __: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(
                    name=prompt.name,
                    description=prompt.description,
                    arguments=[
                        types.PromptArgument(
                            name=name, description=about, required=name in prompt.required
                        )
                        for name, about in prompt.arguments.items()
                    ],
                )
                for prompt in offered_prompts(self.runner.listed()).values()
            ]
        )

    async def get(
        self, _: ServerRequestContext[Any], params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if (prompt := offered_prompts(self.runner.listed()).get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, "Unknown prompt. See prompts/list.")
        with refusals_as_errors():
            content = types.TextContent(text=prompt.text(params.arguments or {}))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async def complete(
        self, request: ServerRequestContext[Any], params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        typed, caller = params.argument, caller_of(request.request)
        with refusals_as_errors():
            values = await anyio.to_thread.run_sync(
                self.runner.suggest, typed.name, typed.value, caller
            )
        return types.CompleteResult(completion=types.Completion(values=values))
