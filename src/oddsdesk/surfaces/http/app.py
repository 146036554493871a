"""Builds the HTTP app: MCP, REST, the desk's pages, health and metrics behind one guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from oddsdesk.model.access import METRICS
from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.page_reads import PAGE_READS
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.table import REST_ONLY
from oddsdesk.operations.wire import SEE_THE_ROUTES, STREAM_ROUTE
from oddsdesk.services.upkeep.doctor import check_ready
from oddsdesk.surfaces.calls import CallRunner, caller_of
from oddsdesk.surfaces.http.guard import HEALTH_ROUTE, MCP_ROUTES, Guard, not_ready
from oddsdesk.surfaces.http.telemetry import Telemetry
from oddsdesk.surfaces.mcp import http_sessions
from oddsdesk.surfaces.open_requests import OpenRequests
from oddsdesk.surfaces.push.following import LocalFollower
from oddsdesk.surfaces.push.stream import PushSocket
from oddsdesk.surfaces.push.subscriptions import Subscriptions
from oddsdesk.surfaces.rest.responses import json_response, refusal_response
from oddsdesk.surfaces.rest.routes import rest_routes
from oddsdesk.surfaces.web.responses import refusal_page, wants_a_page
from oddsdesk.surfaces.web.site import Site


class _Mcp:
    """The MCP endpoint. It is a class, since Starlette would pass a function a `Request`."""

    def __init__(self, handle: ASGIApp, pipeline: Pipeline) -> None:
        self._handle, self._pipeline = handle, pipeline

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "GET":  # An older client's stream of notifications.
            caller = caller_of(Request(scope))
            if caller.key is None:  # Clients read 405 as "no stream", and carry on.
                raise HTTPException(405, headers={"allow": "POST"})
            self._pipeline.admit(caller)
        await self._handle(scope, receive, send)


def build_app(pipeline: Pipeline, bound_to: str) -> Guard:
    telemetry, open_requests = Telemetry(), OpenRequests()
    pipeline = replace(pipeline, place="hosted", observe=telemetry.note_call)
    calls = CallRunner(pipeline)
    follower = LocalFollower(pipeline)
    sessions = http_sessions(calls, Subscriptions(pipeline, lambda: follower, open_requests))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with sessions.run(), anyio.create_task_group() as tasks:
            tasks.start_soon(open_requests.watch, pipeline.context)
            yield
            tasks.cancel_scope.cancel()

    async def health(_: Request) -> Response:
        return json_response({"ok": True})

    def readiness(_: Request) -> Response:
        try:
            check_ready(pipeline.context)
        except Refusal as refusal:
            return refusal_response(not_ready(refusal), 503)
        return json_response({"ok": True})

    def metrics(request: Request) -> Response:
        pipeline.context_of(caller_of(request), METRICS)
        return Response(generate_latest(telemetry.registry), media_type=CONTENT_TYPE_LATEST)

    async def refuse(request: Request, error: Exception) -> Response:
        if not wants_a_page(request.scope):
            return _error_response(error)
        if isinstance(error, HTTPException):
            refusal = Refusal("not_found", "No page has this address.")
            return refusal_page(refusal, error.status_code, error.headers)
        return refusal_page(_as_refusal(error))

    mcp = _Mcp(sessions.handle_request, pipeline)
    routes = [
        *(Route(path, mcp, methods=["GET", "POST", "DELETE"]) for path in MCP_ROUTES),
        *rest_routes(replace(pipeline, more=REST_ONLY)),
        WebSocketRoute(STREAM_ROUTE, PushSocket(pipeline, follower.detections).serve),
        *Site(replace(pipeline, more_reads=PAGE_READS)).routes(),
        Route(HEALTH_ROUTE, health),
        Route("/readyz", readiness),
        Route("/metrics", metrics),
    ]
    handlers = dict.fromkeys((Refusal, HTTPException, Exception), refuse)
    app = Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers)
    app.router.redirect_slashes = False
    return Guard(app, pipeline.context, bound_to, telemetry, open_requests)


def _error_response(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}. {SEE_THE_ROUTES}"
        refusal = Refusal("not_found" if error.status_code == 404 else "invalid_argument", message)
        return refusal_response(refusal, error.status_code, error.headers)
    return refusal_response(_as_refusal(error))


def _as_refusal(error: Exception) -> Refusal:
    return error if isinstance(error, Refusal) else Refusal("internal", "The desk failed.")
