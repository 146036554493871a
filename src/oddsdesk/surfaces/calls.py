"""Running calls, which block, from a server's event loop."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import anyio

from oddsdesk.operations.caller import NOBODY, Caller, Runner
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.remote import Remote
from oddsdesk.operations.table import OPERATIONS

CALLER = "oddsdesk.caller"
"""Where in an HTTP request's scope the guard leaves its caller."""

_HEAD_START_SECONDS = 0.01
_WAITING_AT_ONCE = 256

_threads = ThreadPoolExecutor(32, "call")

T = TypeVar("T")


def caller_of(request: Any) -> Caller:
    """On stdio there is no request."""
    return NOBODY if request is None else request.scope.get(CALLER, NOBODY)


async def from_the_store(work: Callable[..., T], *arguments: object) -> T:
    """For work that is usually over in a moment. It is finished even if the caller is cancelled.

    The loop stands still for that moment. Were it to run on, it and the thread would trade the
    interpreter's lock at every row that is read, which doubles the cost of a call.
    """
    future = _threads.submit(work, *arguments)
    if not wait([future], _HEAD_START_SECONDS).done:
        with anyio.CancelScope(shield=True):
            await asyncio.wrap_future(future)
    return future.result()


class Calls:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        # A remote call waits its turn here, where it can still be cancelled before it is sent.
        self._limiter = anyio.CapacityLimiter(1 if isinstance(runner, Remote) else _WAITING_AT_ONCE)

    async def make(self, name: str, arguments: Mapping[str, object], caller: Caller) -> Envelope:
        """A thread cannot be cancelled, so a write that has begun is finished."""
        operation, runner = OPERATIONS[name], self.runner
        if not (operation.calls_out or operation.waits or isinstance(runner, Remote)):
            return await from_the_store(runner.call, name, arguments, caller)
        envelope = await anyio.to_thread.run_sync(
            runner.call, name, arguments, caller, limiter=self._limiter
        )
        if isinstance(runner, Remote):
            try:
                await anyio.lowlevel.checkpoint()
            except anyio.get_cancelled_exc_class():
                runner.note_cancelled(name, envelope)
                raise
        return envelope
