"""Notices when a resource on this desk has changed."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Protocol

import anyio

from oddsdesk.operations.caller import Caller
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.resources import Resource
from oddsdesk.services.alerts.reading import start_position
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import find_market
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions import log
from oddsdesk.services.mentions.subscribers import Interest
from oddsdesk.surfaces.calls import from_the_store
from oddsdesk.surfaces.push.alerts import firings_after
from oddsdesk.surfaces.push.detections import DetectionFeed
from oddsdesk.surfaces.push.prices import PriceFeed

ChangeSignals = AsyncGenerator[None, None]
"""A generator that yields once when subscribed, or refuses, and then yields at each change."""


class Follower(Protocol):
    def changes(self, resource: Resource, subject: str, caller: Caller) -> ChangeSignals: ...


class LocalFollower:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.detections = DetectionFeed(pipeline.context)
        self._prices = PriceFeed(pipeline.context)

    def changes(self, resource: Resource, subject: str, caller: Caller) -> ChangeSignals:
        context = self._pipeline.context_to_follow(caller, resource.tool)
        followers = {"price": self._price, "mentions": self._mentions, "alerts": self._alerts}
        return followers[resource.follows or ""](context, subject)

    async def _alerts(self, context: Context, _: str) -> ChangeSignals:
        position = await from_the_store(start_position, context, None)
        yield
        async for _row in firings_after(context, position):
            yield

    async def _price(self, context: Context, named: str) -> ChangeSignals:
        listed = await anyio.to_thread.run_sync(find_market, VenueSession(context), named, None)
        async with aclosing(self._prices.moves(listed.contract.market_id)) as moves:
            async for _ in moves:
                yield

    async def _mentions(self, context: Context, event_id: str) -> ChangeSignals:
        interest = Interest([await from_the_store(log.watchable, context, event_id)])
        position = await from_the_store(log.latest_position, context)
        yield
        async for found in self.detections.after(context, position):
            if any(map(interest.takes, found.rows)):
                yield
