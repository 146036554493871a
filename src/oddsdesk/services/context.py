"""What a service works with. Each part is opened at first use, so that a server starts quickly."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from oddsdesk.model.settings import CONFIG_FILE, Settings, default_home, load_settings
from oddsdesk.model.time import Clock, system_clock
from oddsdesk.services.jobs import Jobs

if TYPE_CHECKING:
    from oddsdesk.net.http import Http
    from oddsdesk.store.home import Store


class Context:
    def __init__(self, home: Path | None = None, clock: Clock = system_clock) -> None:
        self.home = home or default_home()
        self.clock = clock
        self.jobs = Jobs()
        self._lock = threading.Lock()
        self._store: Store | None = None
        self._http: Http | None = None
        self._settings: tuple[object, Settings] | None = None

    @property
    def settings(self) -> Settings:
        """Read again when `config.toml` changes, so that a running server sees a new key."""
        try:
            status = (self.home / CONFIG_FILE).stat()
            version: object = (status.st_ino, status.st_mtime_ns, status.st_size)
        except OSError:
            version = None
        if self._settings is None or self._settings[0] != version:
            self._settings = version, load_settings(self.home)
        return self._settings[1]

    @property
    def store(self) -> "Store":
        with self._lock:
            if self._store is None:
                from oddsdesk.store.home import Store

                self._store = Store(self.home)
            return self._store

    @property
    def http(self) -> "Http":
        with self._lock:
            if self._http is None:
                from oddsdesk.net.http import Http

                self._http = Http()
            return self._http

    def close(self) -> None:
        self.jobs.stop()
        self.jobs = Jobs()
        with self._lock:
            if self._store:
                self._store.database.close()
            if self._http:
                self._http.close()
            self._store = self._http = None
