"""Noticing that recorded markets' best prices have moved, with one read for all subscribers."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Context
from oddsdesk.services.tape.current import price_stamps
from oddsdesk.surfaces.calls import from_the_store

_POLL_SECONDS = 0.1


@dataclass(eq=False)
class _Subscriber:
    market_id: str
    stamp: Instant | None
    moved: asyncio.Event = field(default_factory=asyncio.Event)


class Prices:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._subscribers: set[_Subscriber] = set()
        self._polling: asyncio.Task[None] | None = None

    async def moves(self, market_id: str) -> AsyncGenerator[None, None]:
        """Yields once when it is following. Moves that come while it is busy are told as one."""
        stamps = await from_the_store(price_stamps, self._context, [market_id])
        self._subscribers.add(subscriber := _Subscriber(market_id, stamps.get(market_id)))
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            yield
            while await subscriber.moved.wait():
                subscriber.moved.clear()
                yield
        finally:
            self._subscribers.remove(subscriber)

    async def _poll(self) -> None:
        """The recorder may be another process or machine."""
        while asking := list(self._subscribers):
            with suppress(Refusal):
                wanted = {each.market_id for each in asking}
                stamps = await from_the_store(price_stamps, self._context, wanted)
                for each in asking:
                    if (stamp := stamps.get(each.market_id)) != each.stamp:
                        each.stamp = stamp
                        each.moved.set()
            await asyncio.sleep(_POLL_SECONDS)
