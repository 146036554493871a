"""Runs brief blocking calls one after another on one thread while the event loop pauses.

Were the loop and several threads to run together, they would trade the interpreter's lock at every
row that is read, which doubles the cost of a call. Waking a thread for each piece adds a third.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import anyio.lowlevel

_LONGEST_TURN_SECONDS = 0.025

T = TypeVar("T")


class _Piece(NamedTuple):
    work: Callable[[], Any]
    future: Future[Any]
    otherwise: Executor

    def run(self) -> None:
        if self.future.set_running_or_notify_cancel():
            try:
                self.future.set_result(self.work())
            except BaseException as error:
                self.future.set_exception(error)


_due = anyio.lowlevel.RunVar[deque[_Piece]]("pieces due")
_threads = ThreadPoolExecutor(32, "turn")


async def in_turn(work: Callable[[], T], otherwise: Executor) -> Future[T]:
    """Queue brief work. If one piece is slow, the loop resumes and the rest use `otherwise`."""
    if (due := _due.get(None)) is None:
        _due.set(due := deque())
    due.append(piece := _Piece(work, Future(), otherwise))
    await anyio.lowlevel.cancel_shielded_checkpoint()  # Others that are ready join the line.
    if due:
        line = due.copy()
        due.clear()
        _stand_still_for(line)
    return piece.future


def _stand_still_for(line: deque[_Piece]) -> None:
    waiting = len(line) - 1  # Behind the first.
    ended = _threads.submit(_take_each, line, _Piece.run)
    while not wait([ended], _LONGEST_TURN_SECONDS).done:
        if len(line) >= waiting:
            _take_each(line, lambda piece: piece.otherwise.submit(piece.run))
            return
        waiting = len(line)


def _take_each(line: deque[_Piece], handle: Callable[[_Piece], object]) -> None:
    with suppress(IndexError):  # Two threads may be taking from it.
        while True:
            handle(line.popleft())
