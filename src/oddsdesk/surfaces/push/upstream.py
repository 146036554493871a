"""Holds remote mode's one socket to the other desk while anything is subscribed to."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import msgspec
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import InvalidStatus, WebSocketException

from oddsdesk.model.refusal import Refusal
from oddsdesk.net.sockets import Connect, pauses
from oddsdesk.operations import wire
from oddsdesk.operations.caller import Caller
from oddsdesk.operations.envelope import MAX_ANSWER_BYTES
from oddsdesk.operations.remote import Remote
from oddsdesk.operations.resources import Resource
from oddsdesk.surfaces.push.following import ChangeSignals
from oddsdesk.surfaces.push.stream import MAX_EVENTS

FIRST_PAUSE_SECONDS = 1.0

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Subscriber:
    named: str
    event_id: str = ""
    accepted: asyncio.Future[None] = field(default_factory=asyncio.Future)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def note_reply(self, subscribed: dict[str, Any]) -> None:
        if self.accepted.done() or self.named not in (subscribed["events"] or ()):
            return
        if self.named in subscribed["unknown"]:
            self.accepted.set_exception(Refusal("not_found", "The remote desk has no such event."))
        else:
            self.event_id = subscribed["events"][self.named]
            self.accepted.set_result(None)


class Upstream:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._subscribers: set[_Subscriber] = set()
        self._running: asyncio.Task[None] | None = None
        self._socket: ClientConnection | None = None
        self._cursor: str | None = None

    async def changes(self, resource: Resource, subject: str, caller: Caller) -> ChangeSignals:
        settings = self._remote.settings
        if not settings.remote_push or resource.follows != "mentions":
            raise Refusal(
                "not_configured",
                "In remote mode only mentions are pushed, and only with ODDSDESK_REMOTE_PUSH=1.",
            )
        settings.require_reachable("The remote desk", settings.remote_url or "")
        if len({subject, *self._named()}) > MAX_EVENTS:
            message = f"Remote mode follows {MAX_EVENTS} events at once. Unsubscribe from one."
            raise Refusal("rate_limited", message)
        headers = self._remote.headers()
        self._subscribers.add(subscriber := _Subscriber(subject))
        try:
            if self._running is None or self._running.done():
                self._cursor, self._running = None, asyncio.create_task(self._run(headers))
            await self._order()
            await self._accepted(subscriber)
            yield
            while await subscriber.changed.wait():
                subscriber.changed.clear()
                yield
        finally:
            self._subscribers.remove(subscriber)
            if not self._subscribers and self._running:
                self._running.cancel()
                self._running = self._socket = None

    async def _accepted(self, subscriber: _Subscriber) -> None:
        try:
            await asyncio.wait_for(subscriber.accepted, self._remote.timeout_seconds)
        except TimeoutError:
            raise Refusal("upstream_unavailable", "The remote desk's stream is down.") from None

    async def _run(self, headers: dict[str, str]) -> None:
        """Keep the socket connected, resuming from the last cursor so that nothing is missed."""
        waits = pauses(FIRST_PAUSE_SECONDS)
        while True:
            try:
                async with Connect(
                    self._address(), additional_headers=headers, max_size=MAX_ANSWER_BYTES
                ) as socket:
                    self._socket = socket
                    await self._order()
                    async for text in socket:
                        self._read(text)
                        waits = pauses(FIRST_PAUSE_SECONDS)
            except InvalidStatus as refused:
                if not self._may_try_again(refused.response.status_code):
                    return
            except Exception as error:
                log.warning("The remote desk's stream broke (%s).", type(error).__name__)
            self._socket = None
            await asyncio.sleep(next(waits))

    def _address(self) -> str:
        base = (self._remote.settings.remote_url or "").replace("http", "ws", 1)
        query = urlencode({"events": self._named(), "cursor": self._cursor or ""}, doseq=True)
        return f"{base}{wire.STREAM_ROUTE}?{query}"

    def _named(self) -> list[str]:
        return sorted({each.named for each in self._subscribers})

    async def _order(self) -> None:
        if self._socket:
            with suppress(WebSocketException):  # The next connection orders again.
                order = {"op": "subscribe", "events": self._named()}
                await self._socket.send(msgspec.json.encode(order), text=True)

    def _read(self, text: str | bytes) -> None:
        """Handle one message. An unreadable one may have been news, so every subscriber is told."""
        try:
            self._take(msgspec.json.decode(text, type=dict[str, Any]))
        except Exception as error:
            log.warning("The remote desk sent an unreadable message (%s).", type(error).__name__)
            for each in self._subscribers:
                each.changed.set()

    def _take(self, message: dict[str, Any]) -> None:
        if message["type"] == "error":
            return
        self._cursor = message["cursor"]
        for each in self._subscribers:
            if message["type"] == "subscribed":
                each.note_reply(message)
            elif message["type"] == "event_ended" or each.event_id in (
                message["event_id"],
                message["market_event_id"],
            ):
                each.changed.set()

    def _may_try_again(self, status: int) -> bool:
        """Whether to reconnect after a refused handshake.

        After a lasting refusal, subscribers are told to read again, and that read says what is
        wrong.
        """
        if status == 429 or status >= 500:
            return True
        for each in self._subscribers:
            each.changed.set()
            if not each.accepted.done():
                message = f"The remote desk refused its stream ({status}). See get_coverage."
                each.accepted.set_exception(Refusal("forbidden", message))
        is_cursor_lost, self._cursor = status == 400 and self._cursor is not None, None
        return is_cursor_lost
