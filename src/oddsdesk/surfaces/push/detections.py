"""Streams the log of detections to many readers at once.

Each reader has its own position and takes from the log at its own pace, so none can hold up another
and nothing is queued. Readers who are level share one read of the store.
"""

import asyncio
import logging
from collections.abc import AsyncIterator

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.log import Detected, latest_position
from oddsdesk.services.mentions.subscribers import audience_of, readable_after
from oddsdesk.surfaces.calls import from_the_store
from oddsdesk.surfaces.push.polling import Polling

_POLL_SECONDS, _LIVE_POLL_SECONDS = 0.01, 0.002
_LIVE_SECONDS = 120
"""For this long after an entry, more are likely, and a log on the local disk is polled faster."""
_RETRY_SECONDS = 1.0


log = logging.getLogger(__name__)


class DetectionFeed:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._latest, self._live_until = 0, 0.0
        self._waiting: set[asyncio.Future[None]] = set()
        self._polling = Polling(self._look, _POLL_SECONDS)
        self._reads: dict[object, asyncio.Future[Detected]] = {}

    async def after(self, context: Context, position: int) -> AsyncIterator[Detected]:
        """Yield the log's entries for ever. A read that fails only delays them."""
        is_failing = False
        while True:
            while self._latest <= position:
                await self._next_entry()
            try:
                found = await self._read(context, position)
            except Refusal as refusal:
                if refusal.code == "invalid_argument":
                    raise
                await asyncio.sleep(_RETRY_SECONDS)
            except Exception:
                if not is_failing:
                    log.exception("Reading the mentions failed, and will be tried again")
                is_failing = True
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                position, is_failing = found.position, False
                yield found

    async def _next_entry(self) -> None:
        self._waiting.add(waiter := asyncio.get_running_loop().create_future())
        try:
            with self._polling.needed():
                await waiter
        finally:
            self._waiting.discard(waiter)

    async def _look(self) -> None:
        if (latest := await from_the_store(latest_position, self._context)) > self._latest:
            self._latest = latest
            if self._context.has_store_on_disk:
                self._live_until = monotonic_seconds() + _LIVE_SECONDS
            for waiter in self._waiting:
                if not waiter.done():
                    waiter.set_result(None)
        is_live = monotonic_seconds() < self._live_until
        self._polling.every_seconds = _LIVE_POLL_SECONDS if is_live else _POLL_SECONDS

    async def _read(self, context: Context, position: int) -> Detected:
        same = position, audience_of(context)
        if same not in self._reads:
            read = asyncio.ensure_future(from_the_store(readable_after, context, position))
            read.add_done_callback(lambda _: self._reads.pop(same))
            self._reads[same] = read
        return await asyncio.shield(self._reads[same])
