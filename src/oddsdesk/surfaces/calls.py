"""Runs blocking calls from a server's event loop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import anyio

from oddsdesk.operations.caller import NOBODY, Caller, Runner
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.remote import Remote
from oddsdesk.operations.table import OPERATIONS, REST_ONLY
from oddsdesk.services.context import Context
from oddsdesk.surfaces.turns import in_turn

CALLER = "oddsdesk.caller"
"""The key in an HTTP request's scope under which the guard stores its caller."""

_brief_work = ThreadPoolExecutor(32, "call")
_waiting_work = ThreadPoolExecutor(256, "wait")

T = TypeVar("T")
ProgressReporter = Callable[[int, int], Coroutine[Any, Any, None]]


def caller_of(request: Any) -> Caller:
    """Return an HTTP request's caller, or `NOBODY` on stdio, where there is no request."""
    return NOBODY if request is None else request.scope.get(CALLER, NOBODY)


async def from_the_store(work: Callable[..., T], context: Context, *arguments: object) -> T:
    """Run blocking work that is usually over in a moment, and return its result."""
    bound = partial(work, context, *arguments)
    return await _result_of(await _begin_briefly(bound, context, _brief_work))


class CallRunner:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        # A remote call waits its turn here, where it can still be cancelled before it is sent.
        self._one_at_a_time = ThreadPoolExecutor(1, "remote")

    async def make(
        self,
        name: str,
        arguments: Mapping[str, object],
        caller: Caller,
        report: ProgressReporter | None = None,
    ) -> Envelope:
        """Run a call in a thread. Cancelling takes effect at a progress report, never mid-write."""
        operation, runner = (OPERATIONS | REST_ONLY)[name], self.runner
        loop, cancelled = asyncio.get_running_loop(), threading.Event()

        def progress(done: int, total: int) -> None:
            if cancelled.is_set():
                raise asyncio.CancelledError
            if total and report:
                asyncio.run_coroutine_threadsafe(report(done, total), loop).result()

        is_paid_for = caller.payment is not None  # It waits for the facilitator.
        may_wait = operation.calls_out or operation.waits or is_paid_for
        is_brief = not may_wait or (operation.only_renews and not is_paid_for)
        threads = _waiting_work if may_wait else _brief_work
        if isinstance(runner, Remote):
            threads = self._one_at_a_time
        call = partial(runner.call, name, arguments, caller._replace(progress=progress))
        if isinstance(runner, Pipeline) and is_brief:
            future = await _begin_briefly(call, runner.context, threads)
        else:
            future = threads.submit(call)
        try:
            envelope = await _result_of(future, cancelled.set)
            await anyio.lowlevel.checkpoint_if_cancelled()
        except asyncio.CancelledError:
            if isinstance(runner, Remote) and future.done() and not future.cancelled():
                runner.note_cancelled(name, future.result())
            raise
        return envelope


async def _begin_briefly(work: Callable[[], T], context: Context, threads: Executor) -> Future[T]:
    """Start brief work: in turn on SQLite, but in `threads` where it would wait on a network."""
    return await in_turn(work, threads) if context.has_store_on_disk else threads.submit(work)


async def _result_of(future: Future[T], on_cancel: Callable[[], None] = lambda: None) -> T:
    """Await a thread's result. Work that has begun is waited for even after a cancellation."""
    if not future.done():
        ended = asyncio.wrap_future(future)
        ended.add_done_callback(lambda _: ended.cancelled() or ended.exception())
        try:
            await asyncio.wait([ended])
        except asyncio.CancelledError:
            on_cancel()
            if not future.cancel():
                with anyio.CancelScope(shield=True):
                    await asyncio.wait([ended])
            raise
    return future.result()
