"""Ending open streams when their key stops working, or the server does."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.account.keys import current_keys
from oddsdesk.services.context import Context

_CHECK_EVERY_SECONDS = 0.25


class OpenRequests:
    def __init__(self) -> None:
        self.stopping = anyio.Event()
        self._open: dict[anyio.CancelScope, Key] = {}

    @contextmanager
    def of(self, key: Key | None) -> Iterator[anyio.CancelScope]:
        with anyio.CancelScope() as scope:
            if key:
                self._open[scope] = key
            try:
                yield scope
            finally:
                self._open.pop(scope, None)

    async def watch(self, context: Context) -> None:
        """A stream was opened under its key's grants, so losing any of them ends it too."""
        while True:
            await anyio.sleep(_CHECK_EVERY_SECONDS)
            if opened := dict(self._open):
                ids = {key.id for key in opened.values()}
                with suppress(Refusal):  # Without the database, no stream has anything to send.
                    found = await anyio.to_thread.run_sync(current_keys, context, ids)
                    now, current = context.clock(), {key.id: key for key in found}
                    for scope, key in opened.items():
                        if key.id not in current or not current[key.id].still_covers(key, now):
                            scope.cancel()
