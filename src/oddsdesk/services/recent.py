"""Keeps recent results in memory, so that a later page need not compute them again."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

from oddsdesk.model.time import MINUTE, Instant

MAX_BYTES = 16 * 2**20
KEPT_FOR = 5 * MINUTE


class _Kept(NamedTuple):
    value: object
    size: int
    at: Instant


class RecentResults:
    """Holds results for a few minutes and up to a total size. The oldest go first."""

    def __init__(self, max_bytes: int = MAX_BYTES, kept_for: int = KEPT_FOR) -> None:
        self._kept_for = kept_for
        self._lock, self._max_bytes, self._bytes = threading.Lock(), max_bytes, 0
        self._kept: OrderedDict[Hashable, _Kept] = OrderedDict()

    def get(self, key: Hashable, now: Instant) -> object | None:
        with self._lock:
            kept = self._kept.get(key)
        return kept.value if kept and now - kept.at <= self._kept_for else None

    def pop(self, key: Hashable, now: Instant) -> object | None:
        """Take a result out, so that a change to it which fails half-way is not kept."""
        with self._lock:
            kept = self._kept.pop(key, None)
            self._bytes -= kept.size if kept else 0
        return kept.value if kept and now - kept.at <= self._kept_for else None

    def put(self, key: Hashable, value: object, *, size: int, now: Instant) -> None:
        with self._lock:
            if replaced := self._kept.pop(key, None):
                self._bytes -= replaced.size
            self._kept[key] = _Kept(value, size, now)
            self._bytes += size
            while self._kept and (
                self._bytes > self._max_bytes
                or now - next(iter(self._kept.values())).at > self._kept_for
            ):
                self._bytes -= self._kept.popitem(last=False)[1].size
