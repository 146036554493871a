"""Running calls, which block, from a server's event loop."""

from collections.abc import Mapping
from typing import Any

import anyio

from oddsdesk.operations.caller import NOBODY, Caller, Runner
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.remote import Remote

CALLER = "oddsdesk.caller"
"""Where in an HTTP request's scope the guard leaves its caller."""

_AT_ONCE = 32


def caller_of(request: Any) -> Caller:
    """On stdio there is no request."""
    return NOBODY if request is None else request.scope.get(CALLER, NOBODY)


class Calls:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        # A remote call waits its turn here, where it can still be cancelled before it is sent.
        self._limiter = anyio.CapacityLimiter(1 if isinstance(runner, Remote) else _AT_ONCE)

    async def make(self, name: str, arguments: Mapping[str, object], caller: Caller) -> Envelope:
        """A thread cannot be cancelled, so a write that has begun is finished."""
        envelope = await anyio.to_thread.run_sync(
            self.runner.call, name, arguments, caller, limiter=self._limiter
        )
        if isinstance(self.runner, Remote):
            try:
                await anyio.lowlevel.checkpoint()
            except anyio.get_cancelled_exc_class():
                self.runner.note_cancelled(name, envelope)
                raise
        return envelope
