"""Work that outlasts the call that began it, and work that callers should not do twice."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from weakref import WeakValueDictionary

_SHUTDOWN_SECONDS = 2.0

log = logging.getLogger(__name__)


class Jobs:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._threads: dict[str, threading.Thread] = {}
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def start(self, name: str, work: Callable[[], object]) -> threading.Thread | None:
        """None where a job of this name is running already."""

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

    def lock_for(self, name: str) -> "threading.Lock":
        with self._lock:
            return self._locks.setdefault(name, threading.Lock())

    def stop(self) -> None:
        with self._lock:
            self.stopping.set()
        wait_for(self._threads.values(), _SHUTDOWN_SECONDS)


def wait_for(threads: Iterable[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
