"""Noticing that a resource has changed, on this desk."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

from oddsdesk.operations.caller import Caller
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.resources import Resource
from oddsdesk.services.context import Context
from oddsdesk.services.mentions import log
from oddsdesk.surfaces.calls import from_the_store
from oddsdesk.surfaces.push.detections import Detections, Interest

Changes = AsyncGenerator[None, None]
"""Yields once when it is following, or raises a refusal. Then it yields at each change."""


class Follower(Protocol):
    def changes(self, resource: Resource, subject: str, caller: Caller) -> Changes: ...


@dataclass(frozen=True)
class LocalFollower:
    pipeline: Pipeline
    detections: Detections

    def changes(self, resource: Resource, subject: str, caller: Caller) -> Changes:
        context = self.pipeline.context_to_follow(caller, resource.tool)
        return self._mentions(context, subject)

    async def _mentions(self, context: Context, event_id: str) -> Changes:
        interest = Interest([await from_the_store(log.watchable, context, event_id)])
        position = await from_the_store(log.latest_position, context)
        yield
        async for found in self.detections.after(context, position):
            if any(map(interest.takes, found.rows)):
                yield
