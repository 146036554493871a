"""Gives services their store, settings and clock. Parts open at first use, for a quick start."""

import threading
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from oddsdesk.model.access import EVERYTHING, LOCAL, Key
from oddsdesk.model.settings import CONFIG_FILE, Settings, default_home, load_settings
from oddsdesk.model.time import Clock, system_clock
from oddsdesk.services.jobs import Jobs
from oddsdesk.services.recent import RecentResults

if TYPE_CHECKING:
    from oddsdesk.net.http import Http
    from oddsdesk.store.home import Store
    from oddsdesk.store.home import Transaction as Transaction
else:
    # Services name it only in annotations, and importing it would load SQLAlchemy at start-up.
    Transaction = Any


@dataclass
class _Shared:
    """Holds the parts that all callers' contexts on one home share."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    jobs: Jobs = field(default_factory=Jobs)
    recent: RecentResults = field(default_factory=RecentResults)
    last_errors: dict[str, str | None] = field(default_factory=dict)
    store: "Store | None" = None
    http: "Http | None" = None
    settings: tuple[object, Settings] | None = None


class Context:
    """A context is one caller's access to a home. It begins as the operator's, who sees all.

    A service cannot read the caller's grants from it: `store` applies them to every query.
    """

    def __init__(self, home: Path | None = None, clock: Clock = system_clock) -> None:
        self.home = home or default_home()
        self.clock = clock
        self.namespace = LOCAL
        self.key: Key | None = None
        self._grants = EVERYTHING
        self.is_background = False
        self.is_stored_only = False
        self.progress: Callable[[int, int], None] = lambda done, total: None
        """Reports a long call's progress, and raises once it is cancelled. (0, 0) only checks."""
        self._config_path = self.home / CONFIG_FILE
        self._shared = _Shared()

    def acting_for(self, key: Key) -> Self:
        context = self.as_operator(key.namespace)
        context.key, context._grants = key, key.grants
        return context

    def reporting_to(self, progress: Callable[[int, int], None]) -> Self:
        context = copy(self)
        context.progress = progress
        return context

    def in_background(self) -> Self:
        """Return a context whose requests to venues give way to users' calls, and may take long."""
        context = copy(self)
        context.is_background = True
        return context

    def stored_only(self) -> Self:
        """Return a context whose reads call no venue or feed, and so wait for none."""
        context = copy(self)
        context.is_stored_only = True
        return context

    def as_operator(self, namespace: str = LOCAL) -> Self:
        """Return a context without grant limits, for the desk's own work such as fetching."""
        context = copy(self)
        context.namespace, context.key, context._grants = namespace, None, EVERYTHING
        return context

    @property
    def is_own(self) -> bool:
        """Whether the caller is the operator, or in a namespace marked as the operator's own."""
        return self.key is None or self.key.is_own

    def may_call(self, venue: str) -> bool:
        """Whether the caller may cause a call to the venue. Only `why_not_called` asks."""
        return self._grants.has_venue(venue)

    def remember(self, key: Hashable, value: object, *, size: int) -> None:
        """Keep a result of `size` bytes a while, for callers with this namespace and grants."""
        key = self.namespace, self._grants, key
        self._shared.recent.put(key, value, size=size, now=self.clock())

    def recall(self, key: Hashable) -> object | None:
        return self._shared.recent.get((self.namespace, self._grants, key), self.clock())

    @property
    def last_errors(self) -> dict[str, str | None]:
        """How this process's last call to each venue failed, or None where it was answered."""
        return self._shared.last_errors

    @property
    def jobs(self) -> Jobs:
        return self._shared.jobs

    @property
    def settings(self) -> Settings:
        """Return the settings, reloaded when `config.toml` changes so that no restart is needed."""
        try:
            status = self._config_path.stat()
            version: object = (status.st_ino, status.st_mtime_ns, status.st_size)
        except OSError:
            version = None
        known = self._shared.settings
        if known is None or known[0] != version:
            known = self._shared.settings = version, load_settings(self.home)
        return known[1]

    @property
    def store(self) -> "Store":
        with self._shared.lock:
            if self._shared.store is None:
                from oddsdesk.store.home import Store

                self._shared.store = Store.open(self.home, self.settings)
            return self._shared.store.seen_by(self.namespace, self._grants)

    @property
    def has_store_on_disk(self) -> bool:
        """Whether the store is already open, and reading its database needs no network."""
        return self._shared.store is not None and self._shared.store.database.is_on_disk

    @property
    def http(self) -> "Http":
        with self._shared.lock:
            if self._shared.http is None:
                from oddsdesk.net.http import Http

                self._shared.http = Http()
            return self._shared.http

    def require_output_path(self, path: Path) -> None:
        """Refuse a path at which a command's output would replace one of the desk's own files."""
        from oddsdesk.store.layout import require_output_path

        require_output_path(path, self.home, self.settings)

    def close(self) -> None:
        shared = self._shared
        shared.jobs.stop()
        shared.jobs = Jobs()
        with shared.lock:
            if shared.store:
                shared.store.database.close()
            if shared.http:
                shared.http.close()
            shared.store = shared.http = None
