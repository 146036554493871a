"""Handles MCP's older `resources/subscribe` and its newer `subscriptions/listen`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.caller import Caller, Runner
from oddsdesk.operations.resources import listed_resources
from oddsdesk.surfaces.calls import caller_of
from oddsdesk.surfaces.mcp_resources import refusals_as_errors
from oddsdesk.surfaces.open_requests import OpenRequests

if TYPE_CHECKING:
    from oddsdesk.surfaces.push.following import ChangeSignals, Follower

MAX_A_KEY = 1000

_STATE = "oddsdesk.subscriptions"

McpRequest = ServerRequestContext[Any]
Following = asyncio.Task[None]


@dataclass
class Subscriptions:
    runner: Runner
    follower: Callable[[], "Follower"]
    """Returns the follower, which is made at first use so that a server starts quickly."""
    open_requests: OpenRequests = field(default_factory=OpenRequests)
    _of_key: dict[str | None, set[Following]] = field(default_factory=dict)

    async def subscribe(
        self, request: McpRequest, params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        notify = partial(request.session.send_resource_updated, params.uri)
        following = await self._follow(params.uri, caller_of(request.request), notify)
        held = _of_session(request)
        if earlier := held.get(params.uri):
            earlier.cancel()
        held[params.uri] = following
        return types.EmptyResult()

    async def unsubscribe(
        self, request: McpRequest, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        with refusals_as_errors():
            self.runner.admit(caller_of(request.request))
        if following := _of_session(request).pop(params.uri, None):
            following.cancel()
        return types.EmptyResult()

    async def listen(
        self, request: McpRequest, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        caller, bus = caller_of(request.request), InMemorySubscriptionBus()
        with refusals_as_errors():
            self.runner.admit(caller)
        handler, held = (
            ListenHandler(bus),
            [asyncio.create_task(self.open_requests.stopping.wait())],
        )
        try:
            for uri in dict.fromkeys(params.notifications.resource_subscriptions or ()):
                notify = partial(bus.publish, ResourceUpdated(uri=uri))
                held.append(await self._follow(uri, caller, notify))
            for following in held:  # A client must learn that it is no longer being told.
                following.add_done_callback(lambda _: handler.close())
            return await handler(request, params)
        finally:
            for following in held:
                following.cancel()

    async def _follow(
        self, uri: str, caller: Caller, notify: Callable[[], Awaitable[None]]
    ) -> Following:
        key = caller.key if isinstance(caller.key, Key) else None
        with refusals_as_errors():
            self.runner.admit(caller)
            held = self._of_key.setdefault(key.id if key else None, set())
            if len(held) >= MAX_A_KEY:
                raise Refusal("rate_limited", f"A key may have {MAX_A_KEY} subscriptions.")
            changes = self._changes(uri, caller)
            await anext(changes)

        async def tell() -> None:
            async with aclosing(changes):
                with self.open_requests.of(key):
                    async for _ in changes:
                        await notify()
                        await anyio.lowlevel.checkpoint()

        held.add(following := asyncio.create_task(tell()))
        following.add_done_callback(held.discard)
        await asyncio.sleep(0)  # A task that is cancelled before it begins would close nothing.
        return following

    def _changes(self, uri: str, caller: Caller) -> "ChangeSignals":
        followed = [each for each in listed_resources(self.runner) if each.follows]
        for resource in followed:
            if (
                named := uri
                if resource.is_fixed and uri == resource.template
                else resource.subject_in(uri)
            ):
                return self.follower().changes(resource, named, caller)
        raise Refusal(
            "not_found",
            "This resource cannot be subscribed to.",
            alternatives=[{"uri": each.template} for each in followed],
        )


def _of_session(request: McpRequest) -> dict[str, Following]:
    """Return a session's subscriptions, which are cancelled when it ends.

    The SDK has no public hook for the end of a session, so this reaches for its connection.
    """
    connection = request.session._connection
    if _STATE not in connection.state:
        held = connection.state[_STATE] = dict[str, Following]()
        connection.exit_stack.callback(lambda: [each.cancel() for each in held.values()])
    return connection.state[_STATE]  # type: ignore[no-any-return]
