"""Gives each operation a route: GET with a query to read, or POST with JSON to write."""

from typing import Any

import anyio
import msgspec
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations import wire
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.price_list import get_pricing
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.account.payments import PRICING_ROUTE
from oddsdesk.services.account.reports import NoArguments
from oddsdesk.services.downloads import DOWNLOAD_ROUTE, download, kind_of
from oddsdesk.services.signing import public_key
from oddsdesk.surfaces.calls import CallRunner, caller_of
from oddsdesk.surfaces.rest.openapi import document
from oddsdesk.surfaces.rest.responses import envelope_response, json_response

KEY_ROUTE = "/.well-known/oddsdesk-key.json"

_CLIENT_LEFT = 499


def rest_routes(pipeline: Pipeline) -> list[Route]:
    calls = CallRunner(pipeline)

    def route_of(operation: Operation) -> Route:
        async def endpoint(request: Request) -> Response:
            arguments = await (_body if operation.writes else _query)(request)
            payment = wire.from_header(request.headers.get(wire.PAYMENT_HEADER))
            caller = caller_of(request)._replace(payment=payment)
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_cancel_on_hang_up, request, tasks.cancel_scope)
                envelope = await calls.make(operation.name, arguments, caller)
                tasks.cancel_scope.cancel()
                return envelope_response(envelope)
            return Response(status_code=_CLIENT_LEFT)

        route = Route(operation.route, endpoint)
        # Starlette would add HEAD to GET. A tool would run and be paid for, and its answer dropped.
        route.methods = {operation.method}
        return route

    def openapi(_: Request) -> Response:
        return json_response(document(pipeline.listed().values(), pipeline.context.settings))

    def pricing(_: Request) -> Response:
        return json_response(get_pricing(pipeline.context, NoArguments()).data)

    def file(request: Request) -> Response:
        caller, name = caller_of(request), request.path_params["name"]
        pipeline.admit(caller)
        kind = kind_of(name)
        content = download(pipeline.context_of(caller, kind.toolset), name)
        return Response(content, media_type=kind.media_type)

    def key(_: Request) -> Response:
        return json_response({"algorithm": "Ed25519", "public_key": public_key(pipeline.context)})

    public = [Route("/openapi.json", openapi), Route(PRICING_ROUTE, pricing), Route(KEY_ROUTE, key)]
    return [
        *map(route_of, (OPERATIONS | dict(pipeline.more)).values()),
        Route(DOWNLOAD_ROUTE, file),
        *public,
    ]


def query_of(request: HTTPConnection) -> dict[str, Any]:
    """Return the query's arguments. A repeated name gives a list."""
    given = {name: request.query_params.getlist(name) for name in request.query_params}
    return {name: values if len(values) > 1 else values[0] for name, values in given.items()}


async def _cancel_on_hang_up(request: Request, call: anyio.CancelScope) -> None:
    """Cancel a call when its client leaves, so a long poll frees its thread and is not charged."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    call.cancel()


async def _query(request: Request) -> dict[str, Any]:
    if (await request.body()).strip():
        raise Refusal("invalid_argument", "A read takes its arguments in the address, and no body.")
    return query_of(request)


async def _body(request: Request) -> dict[str, Any]:
    if request.query_params:
        raise Refusal(
            "invalid_argument", "A write takes its arguments as JSON, and none in the address."
        )
    try:
        return msgspec.json.decode(await request.body() or b"{}", type=dict[str, Any])
    except (ValueError, RecursionError):
        raise Refusal(
            "invalid_argument", "The body must be one JSON object of arguments."
        ) from None
