"""Serves the WebSocket `/v1/stream`."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import anyio
import msgspec
from pydantic import BeforeValidator, Field
from starlette.websockets import WebSocket, WebSocketDisconnect

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.setting_types import split_names
from oddsdesk.model.speech import DetectionType
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.answers import Arguments, Text
from oddsdesk.services.context import Context
from oddsdesk.services.mentions import log
from oddsdesk.services.mentions.subscribers import Interest, find_subjects, start_position
from oddsdesk.surfaces.calls import caller_of, from_the_store
from oddsdesk.surfaces.push.alerts import AlertSocket
from oddsdesk.surfaces.push.detections import DetectionFeed
from oddsdesk.surfaces.rest.routes import query_of

SEND_SECONDS = 10.0
MAX_EVENTS = 100

_FAREWELL_SECONDS = 60
_TRY_AGAIN_LATER = 1013


def _split_ids(given: Any) -> Any:
    return given.split(",") if isinstance(given, str) else given


class Filter(Arguments):
    """The events and detection types that a client wants. An omitted field matches everything."""

    events: (
        Annotated[list[Text], BeforeValidator(_split_ids), Field(max_length=MAX_EVENTS)] | None
    ) = None
    types: Annotated[list[DetectionType], BeforeValidator(split_names)] | None = None


class _Opening(Filter):
    cursor: Text | None = None


class _Order(Filter):
    op: Literal["subscribe"]


class _TooSlow(Exception):
    pass


@dataclass
class PushSocket:
    pipeline: Pipeline
    detections: DetectionFeed

    async def serve(self, socket: WebSocket) -> None:
        if "alerts" in socket.query_params:
            await AlertSocket(self.pipeline).serve(socket)
            return
        context = self.pipeline.context_to_follow(caller_of(socket), "watch_event")
        opening = _Opening.of(query_of(socket))
        position = await from_the_store(start_position, context, opening.cursor)
        reader = _SocketReader(socket, context, position)
        await socket.accept()
        try:
            await reader.subscribe(opening)
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(reader.send_from, self.detections)
                await reader.take_orders()
                tasks.cancel_scope.cancel()
        except* _TooSlow:
            reason = "Too slow a reader. Connect again with the cursor of your last message."
            with anyio.move_on_after(_FAREWELL_SECONDS), suppress(WebSocketDisconnect):
                await socket.close(_TRY_AGAIN_LATER, reason)
        except* WebSocketDisconnect:
            pass


@dataclass
class _SocketReader:
    socket: WebSocket
    context: Context
    position: int
    _interest: Interest | None = None
    _types: list[DetectionType] | None = None
    _sending: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def subscribe(self, wanted: Filter) -> None:
        subjects, unknown = await from_the_store(find_subjects, self.context, wanted.events or [])
        events = {name: subject.event_id for name, subject in subjects.items()}
        async with self._sending:  # So that the cursor is where the new filter begins.
            self._interest = None if wanted.events is None else Interest(subjects.values())
            self._types = wanted.types
            state = {"events": None if wanted.events is None else events, "types": wanted.types}
            cursor = log.cursor_of(self.position)
            await self._send({"type": "subscribed", **state, "unknown": unknown, "cursor": cursor})

    async def take_orders(self) -> None:
        while (message := await self.socket.receive())["type"] == "websocket.receive":
            try:
                await self.subscribe(_Order.of(_object_in(message)))
            except Refusal as refusal:
                await self._send(
                    {"type": "error", "error": refusal.code, "message": refusal.message}
                )

    async def send_from(self, detections: DetectionFeed) -> None:
        async for found in detections.after(self.context, self.position):
            async with self._sending:
                for row in filter(self._wants, found.rows):
                    await self._send(row)
                self.position = found.position

    def _wants(self, row: log.DetectionRow) -> bool:
        is_its_event = self._interest is None or self._interest.takes(row)
        return is_its_event and (self._types is None or row["type"] in self._types)

    async def _send(self, message: Mapping[str, object]) -> None:
        try:
            async with asyncio.timeout(SEND_SECONDS):  # anyio's would cost as much as the send.
                await self.socket.send_text(msgspec.json.encode(message).decode())
        except TimeoutError:
            raise _TooSlow from None


def _object_in(message: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return msgspec.json.decode(message.get("text") or "", type=dict[str, Any])
    except (ValueError, RecursionError):
        raise Refusal("invalid_argument", 'Send JSON text, as {"op": "subscribe"}.') from None
