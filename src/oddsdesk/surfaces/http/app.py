"""The HTTP server: MCP, REST, health and metrics behind one guard."""

import gc
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from oddsdesk.model.access import METRICS
from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.upkeep.doctor import check_ready
from oddsdesk.surfaces.calls import Calls, caller_of
from oddsdesk.surfaces.http.guard import HEALTH_ROUTE, Guard, not_ready
from oddsdesk.surfaces.http.streams import OpenRequests
from oddsdesk.surfaces.http.telemetry import JsonLines, Telemetry, log
from oddsdesk.surfaces.mcp import http_sessions
from oddsdesk.surfaces.rest.responses import json_response, refusal_response
from oddsdesk.surfaces.rest.routes import rest_routes

_SHUTDOWN_SECONDS = 15


class _Mcp:
    """A class, because Starlette takes a plain function for one of a request."""

    def __init__(self, handle: ASGIApp, pipeline: Pipeline) -> None:
        self._handle, self._pipeline = handle, pipeline

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "GET":  # An older client's stream of notifications.
            caller = caller_of(Request(scope))
            if caller.key is None:  # Clients read 405 as "no stream", and carry on.
                raise HTTPException(405, headers={"allow": "POST"})
            self._pipeline.admit(caller)
        await self._handle(scope, receive, send)


def build_app(pipeline: Pipeline, bound_to: str) -> ASGIApp:
    telemetry, open_requests = Telemetry(), OpenRequests(pipeline.context)
    pipeline = replace(pipeline, place="hosted", observe=telemetry.note_call)
    calls = Calls(pipeline)
    sessions = http_sessions(calls)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with sessions.run(), anyio.create_task_group() as tasks:
            tasks.start_soon(open_requests.watch)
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

    routes = [
        Route("/mcp", _Mcp(sessions.handle_request, pipeline), methods=["GET", "POST", "DELETE"]),
        *rest_routes(pipeline, calls),
        Route(HEALTH_ROUTE, health),
        Route("/readyz", readiness),
        Route("/metrics", metrics),
    ]
    handlers = dict.fromkeys((Refusal, HTTPException), _refuse)
    app = Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers)
    app.router.redirect_slashes = False
    return Guard(app, pipeline.context, bound_to, telemetry, open_requests)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}. /openapi.json lists the routes and their methods."
        refusal = Refusal("not_found" if error.status_code == 404 else "invalid_argument", message)
        return refusal_response(refusal, error.status_code, error.headers)
    return refusal_response(
        error if isinstance(error, Refusal) else Refusal("internal", "The desk failed.")
    )


def serve_http(pipeline: Pipeline, host: str, port: int) -> None:
    """Until SIGINT or SIGTERM. Calls under way are then finished, and streams are closed."""
    check_ready(pipeline.context)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Refusal(
            "not_configured", f"Cannot listen on {host}:{port}: {error.strerror}."
        ) from None
    # asyncio sets this only on sockets of its own making. Without it, each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for handler in logging.getLogger().handlers:
        handler.setFormatter(JsonLines())
    log.setLevel(logging.INFO)
    config = uvicorn.Config(
        build_app(pipeline, host),
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="on",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info("listening", extra={"fields": {"url": url}})
    # Many requests are alive at once. By default the collector would spend a quarter of the time
    # walking them, and every loaded module with them.
    gc.freeze()
    gc.set_threshold(20_000)
    with listener:
        uvicorn.Server(config).run([listener])
