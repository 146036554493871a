"""Listens on a port, and shuts down gracefully."""

import gc
import logging
import socket
from collections.abc import Callable

import uvicorn

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.visibility import check_prices
from oddsdesk.services.upkeep.doctor import check_ready
from oddsdesk.surfaces.http.app import build_app
from oddsdesk.surfaces.http.guard import Guard
from oddsdesk.surfaces.http.telemetry import JsonLines, log

_SHUTDOWN_SECONDS = 15
_MAX_ORDER_BYTES = 64 * 1024


class Server(uvicorn.Server):
    def __init__(self, app: Guard) -> None:
        self._app = app
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="on",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            ws="websockets-sansio",
            ws_max_size=_MAX_ORDER_BYTES,
            ws_per_message_deflate=False,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """End streams and long polls first, since the shutdown would otherwise wait for them."""
        self._app.open_requests.stopping.set()
        self._app.context.jobs.stopping.set()
        await super().shutdown(sockets)


def serve_http(
    pipeline: Pipeline, host: str, port: int, on_listening: Callable[[str], None] = lambda url: None
) -> None:
    """Serve until SIGINT or SIGTERM, then finish the calls under way and close the streams."""
    check_ready(pipeline.context)
    check_prices(pipeline.context.settings.x402_prices)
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
    server = Server(build_app(pipeline, host))
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info("listening", extra={"fields": {"url": url}})
    on_listening(url)
    # Many requests are alive at once. By default the collector would spend a quarter of the time
    # walking them, and every loaded module with them.
    gc.freeze()
    gc.set_threshold(20_000)
    with listener:
        server.run([listener])
