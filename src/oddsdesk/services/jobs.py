"""Runs work that outlasts the call that began it, and keeps callers from doing it twice."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast
from weakref import WeakValueDictionary

from oddsdesk.model.time import monotonic_seconds

_SHUTDOWN_SECONDS = 2.0
_WAKE_SECONDS = 0.1

Pause = Callable[[float], None]

log = logging.getLogger(__name__)
T = TypeVar("T")


class Jobs:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._threads: dict[str, threading.Thread] = {}
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._shared: dict[str, object] = {}
        self._wakers: dict[str, threading.Event] = {}

    def start(self, name: str, work: Callable[[], object]) -> threading.Thread | None:
        """Start a thread. Return None if one of this name is running, or the desk is stopping."""

        def run() -> None:
            try:
                work()
            except Exception:
                if not self.stopping.is_set():
                    log.exception("%s failed", name)

        with self._lock:
            self._threads = {key: each for key, each in self._threads.items() if each.is_alive()}
            if name in self._threads or self.stopping.is_set():
                return None
            self._threads[name] = threading.Thread(target=run, name=name, daemon=True)
            self._threads[name].start()
            return self._threads[name]

    def running(self, name: str) -> threading.Thread | None:
        thread = self._threads.get(name)
        return thread if thread and thread.is_alive() else None

    @contextmanager
    def standing_by(self, name: str, stop: threading.Event) -> Iterator[Pause]:
        """Make a worker's loop known by name. Its pause ends early at `stop` or at `wake`."""
        woken = self._wakers[name] = threading.Event()

        def pause(seconds: float) -> None:
            deadline = monotonic_seconds() + seconds
            while not woken.is_set() and (left := deadline - monotonic_seconds()) > 0:
                if stop.wait(min(left, _WAKE_SECONDS)):
                    break
            woken.clear()

        try:
            yield pause
        finally:
            self._wakers.pop(name, None)

    def wake(self, name: str) -> bool:
        """Have a worker look for work now. Return whether this process has one of that name."""
        if woken := self._wakers.get(name):
            woken.set()
        return woken is not None

    def shared(self, name: str, make: Callable[[], T]) -> T:
        """Return this process's one object of that name, which is made at first use."""
        with self._lock:
            return cast(T, self._shared.get(name) or self._shared.setdefault(name, make()))

    def lock_for(self, name: str) -> "threading.Lock":
        with self._lock:
            return self._locks.setdefault(name, threading.Lock())

    def stop(self) -> None:
        with self._lock:
            self.stopping.set()
        wait_for(self._threads.values(), _SHUTDOWN_SECONDS)


def wait_for(threads: Iterable[threading.Thread], seconds: float) -> None:
    deadline = monotonic_seconds() + seconds
    for thread in threads:
        thread.join(max(deadline - monotonic_seconds(), 0))
