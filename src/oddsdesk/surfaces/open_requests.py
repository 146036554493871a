"""Ends open streams when their key stops working or the server stops."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.account.keys import lapsed_keys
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
        """Keep cancelling the requests of any key that has ended or lost a grant."""
        while True:
            await anyio.sleep(_CHECK_EVERY_SECONDS)
            if opened := dict(self._open):
                with suppress(Refusal):  # Without the database, no stream has anything to send.
                    lapsed = await anyio.to_thread.run_sync(lapsed_keys, context, opened.values())
                    for scope, key in opened.items():
                        if key in lapsed:
                            scope.cancel()
