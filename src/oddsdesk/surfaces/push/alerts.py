"""Streams what a namespace's alerts fire, to subscribers and over the WebSocket."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

import anyio
import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.alerts.delivery import FiredRow, cursor_of
from oddsdesk.services.alerts.reading import fired_after, start_position
from oddsdesk.services.answers import Arguments, Text
from oddsdesk.services.context import Context
from oddsdesk.surfaces.calls import caller_of, from_the_store
from oddsdesk.surfaces.rest.routes import query_of

_POLL_SECONDS = 0.05
_SEND_SECONDS = 10.0


async def firings_after(context: Context, position: int) -> AsyncIterator[FiredRow]:
    """Yield the firings for ever. A read that is refused, as by a busy store, only delays them."""
    while True:
        rows = list[FiredRow]()
        with suppress(Refusal):
            rows, position, _ = await from_the_store(fired_after, context, position)
        for row in rows:
            yield row
        await anyio.sleep(0 if rows else _POLL_SECONDS)


class _Opening(Arguments):
    alerts: Text
    cursor: Text | None = None


@dataclass
class AlertSocket:
    pipeline: Pipeline

    async def serve(self, socket: WebSocket) -> None:
        context = self.pipeline.context_to_follow(caller_of(socket), "watch_alerts")
        position = await from_the_store(
            start_position, context, _Opening.of(query_of(socket)).cursor
        )
        await socket.accept()

        async def send() -> None:
            await socket.send_json({"type": "subscribed", "cursor": cursor_of(position)})
            async for row in firings_after(context, position):
                with anyio.fail_after(_SEND_SECONDS):
                    await socket.send_text(msgspec.json.encode(row).decode())

        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(send)
                while (await socket.receive())["type"] == "websocket.receive":
                    pass
                tasks.cancel_scope.cancel()
        except* (TimeoutError, WebSocketDisconnect):
            pass
