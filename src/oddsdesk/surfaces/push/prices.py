"""Notices when recorded markets' best prices move, with one read for all subscribers."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Context
from oddsdesk.services.markets.live_books import price_stamps
from oddsdesk.surfaces.calls import from_the_store
from oddsdesk.surfaces.push.polling import Polling

_POLL_SECONDS = 0.1


@dataclass(eq=False)
class _PriceSubscriber:
    market_id: str
    stamp: Instant | None
    moved: asyncio.Event = field(default_factory=asyncio.Event)


class PriceFeed:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._subscribers: set[_PriceSubscriber] = set()
        self._polling = Polling(self._look, _POLL_SECONDS)

    async def moves(self, market_id: str) -> AsyncGenerator[None, None]:
        """Yield once when subscribed, then at each move. Moves not yet read are merged."""
        stamps = await from_the_store(price_stamps, self._context, [market_id])
        self._subscribers.add(subscriber := _PriceSubscriber(market_id, stamps.get(market_id)))
        try:
            with self._polling.needed():
                yield
                while await subscriber.moved.wait():
                    subscriber.moved.clear()
                    yield
        finally:
            self._subscribers.remove(subscriber)

    async def _look(self) -> None:
        asking = list(self._subscribers)
        try:
            await self._tell(asking)
        except Exception as error:
            if isinstance(error, Refusal) and error.code == "upstream_unavailable":
                raise
            # One market may have spoilt the read for all, so each is read by itself.
            for market_id in {each.market_id for each in asking}:
                with suppress(Exception):
                    await self._tell([each for each in asking if each.market_id == market_id])
            raise

    async def _tell(self, asking: list[_PriceSubscriber]) -> None:
        wanted = {each.market_id for each in asking}
        stamps = await from_the_store(price_stamps, self._context, wanted)
        for each in asking:
            if (stamp := stamps.get(each.market_id)) != each.stamp:
                each.stamp = stamp
                each.moved.set()
