"""Implements the MCP server, for both older and newer versions of the protocol."""

from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

import anyio
import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from oddsdesk.model.version import VERSION
from oddsdesk.operations.audiences import AUDIENCES, OF_A_BOOST, OF_ANY_ANSWER
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.remote import MAX_ROWS, Remote, row_counter
from oddsdesk.operations.schemas import for_a_model, input_schema, output_schema
from oddsdesk.surfaces import mcp_apps
from oddsdesk.surfaces.calls import CallRunner, caller_of
from oddsdesk.surfaces.mcp_prompts import Prompts
from oddsdesk.surfaces.mcp_resources import Resources
from oddsdesk.surfaces.push.subscriptions import Subscriptions

if TYPE_CHECKING:
    from oddsdesk.surfaces.push.following import Follower

INSTRUCTIONS = f"""\
Across games, find_edges gives value and the best prices, find_arbitrage arbs and middles, \
find_moves what moved. price_bet prices a bet or parlay by team names. set_profile keeps the \
user's books. For one game, list_events gives an event_id. Then get_fair_price for no-vig \
probabilities, get_board for the cheapest way to back a side at any book or venue, get_ticks for \
movement, get_opening_closing for closes and CLV. refresh_odds renews old prices.

Kalshi and Polymarket: search_markets gives a market_id. Then get_market_context for rules and \
fee, get_order_book for what a size costs, get_market_history for the past, compare_venues for \
the same question elsewhere. Prices are dollars from 0 to 1.

Markets on what is said: begin with get_calendar. Then get_mentions for counts, get_base_rate for \
past events, rank_mentions for gaps to prices, watch_event to follow live, verify_receipt or \
get_evidence_pack for proof.

The user's own: log_bet records a bet, get_bets grades them, get_positions values what is open. \
set_alert and watch_alerts tell when a price arrives.

Research: run_sql asks anything, backtest_edges tests the edge rule, run_simulation tries orders \
on candles or recorded books.

{OF_A_BOOST}

{OF_ANY_ANSWER}"""


@lru_cache(maxsize=256)
def tool_of(
    operation: Operation, usd: Decimal | None = None, max_rows: int | None = None
) -> types.Tool:
    arguments = for_a_model(input_schema(operation))
    if max_rows and (counter := row_counter(operation)):
        arguments["properties"][counter]["maximum"] = max_rows
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=arguments,
        output_schema=output_schema(operation),
        annotations=types.ToolAnnotations(
            read_only_hint=not operation.writes,
            destructive_hint=operation.needs_token,
            open_world_hint=operation.calls_out,
        ),
        _meta={
            "oddsdesk/auth": "token" if operation.needs_token else "none",
            "oddsdesk/auth_hosted": "bearer",
            "oddsdesk/credits": operation.credits,
            **({"oddsdesk/per_call_usd": float(usd)} if usd else {}),
            **({"anthropic/requiresUserInteraction": True} if operation.needs_token else {}),
        },
    )


class _Server(Server[Any]):
    def get_capabilities(self, *arguments: Any, **options: Any) -> types.ServerCapabilities:
        """Return the capabilities without `list_changed`, which the SDK sets and we never send."""
        capabilities = super().get_capabilities(*arguments, **options)
        for each in (capabilities.tools, capabilities.prompts, capabilities.resources):
            if each:
                each.list_changed = False
        return capabilities


def build_server(calls: CallRunner, subscriptions: Subscriptions) -> Server[Any]:
    runner = calls.runner

    async def list_tools(
        context: ServerRequestContext[Any], _: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        max_rows = MAX_ROWS if isinstance(runner, Remote) else None
        listed = runner.listed().values()
        tools = [tool_of(each, runner.per_call_usd(each), max_rows) for each in listed]
        if mcp_apps.shows_views(context):
            tools = [mcp_apps.with_view(tool) for tool in tools]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in runner.listed():
            raise MCPError(types.INVALID_PARAMS, "Unknown tool. See tools/list.")
        payment = (params.meta or {}).get("x402/payment")
        caller = caller_of(context.request)._replace(payment=payment)
        report = context.session.report_progress
        envelope = await calls.make(params.name, params.arguments or {}, caller, report)
        settlement = envelope.get("meta", {}).get("payment")
        meta = {"x402/payment-response": settlement} if settlement else {}
        if params.name in mcp_apps.VIEWED and mcp_apps.shows_views(context):
            meta |= await anyio.to_thread.run_sync(
                mcp_apps.view_of, runner, caller, params.name, envelope
            )
        # Hosts differ in which of the two they show the model.
        return types.CallToolResult(
            content=[types.TextContent(text=msgspec.json.encode(envelope).decode())],
            structured_content=envelope,
            is_error=not envelope["ok"],
            _meta=meta or None,
        )

    resources, prompts = Resources(calls), Prompts(runner)
    server = _Server(
        "oddsdesk",
        version=VERSION,
        instructions=AUDIENCES[runner.audience].instructions if runner.audience else INSTRUCTIONS,
        # No argument is mirrored in a header. Without this, the SDK lists all tools on each call.
        get_tool_input_schema=lambda name: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=resources.fixed,
        on_list_resource_templates=resources.templates,
        on_read_resource=resources.read,
        on_subscribe_resource=subscriptions.subscribe,
        on_unsubscribe_resource=subscriptions.unsubscribe,
        on_subscriptions_listen=subscriptions.listen,
        on_list_prompts=prompts.listing,
        on_get_prompt=prompts.get,
        on_completion=prompts.complete,
    )
    server.extensions[mcp_apps.EXTENSION] = {}
    return server


def _follower_of(runner: Pipeline | Remote) -> "Follower":
    if isinstance(runner, Pipeline):
        from oddsdesk.surfaces.push.following import LocalFollower

        return LocalFollower(runner)
    from oddsdesk.surfaces.push.upstream import Upstream

    return Upstream(runner)


def serve_stdio(runner: Pipeline | Remote) -> None:
    """Serve MCP until the host closes standard input."""

    async def run() -> None:
        server = build_server(
            CallRunner(runner), Subscriptions(runner, cache(partial(_follower_of, runner)))
        )
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)


def http_sessions(calls: CallRunner, subscriptions: Subscriptions) -> StreamableHTTPSessionManager:
    """Build the MCP session manager. The guard checks Host and Origin, so this does not."""
    return StreamableHTTPSessionManager(build_server(calls, subscriptions))
