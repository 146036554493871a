"""Polls the store for changes, since a writer may be another process or machine."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from oddsdesk.model.refusal import Refusal

log = logging.getLogger(__name__)


@dataclass
class Polling:
    """Runs one polling task for all subscribers, and only while there is one."""

    look: Callable[[], Awaitable[None]]
    every_seconds: float
    _needs: int = 0
    _task: asyncio.Task[None] | None = None

    @contextmanager
    def needed(self) -> Iterator[None]:
        self._needs += 1
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())
        try:
            yield
        finally:
            self._needs -= 1

    async def _run(self) -> None:
        """Poll until nobody needs it. A failure only delays updates; a streak is logged once."""
        is_failing = False
        while self._needs:
            try:
                await self.look()
                is_failing = False
            except Refusal as refusal:
                log.debug("Subscribers' news is delayed: %s", refusal.message)
            except Exception:
                if not is_failing:
                    log.exception("Looking for subscribers' news failed, and will be tried again")
                is_failing = True
            await asyncio.sleep(self.every_seconds)
