"""Looking at the store again and again, since a writer may be another process or machine."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from oddsdesk.model.refusal import Refusal


@dataclass
class Polling:
    """One task looks for everybody, and only while somebody needs it."""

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
        while self._needs:
            with suppress(Refusal):  # A database that is away only delays the news.
                await self.look()
            await asyncio.sleep(self.every_seconds)
