"""Stores one research table: its Parquet files, a manifest of them, and local copies to query.

Readers with different grants have different files, so a query never holds a row that its caller
may not see.
"""

import hashlib
import os
import secrets
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec

from oddsdesk.disk import refusing_full_disk, write_atomically
from oddsdesk.model.access import Grants
from oddsdesk.model.research import RESEARCH_FOLDER
from oddsdesk.model.time import MINUTE, SECOND, Instant, system_clock
from oddsdesk.store.core.objects import FolderObjects, Objects

_COPIES_KEPT = 30 * MINUTE
"""A replaced file's local copy stays this long, for the queries that are reading it."""


class Manifest(msgspec.Struct):
    basis: str = ""
    """A digest of all that would change every row, such as the columns or the team names."""
    stamp: list[int] = []
    updated_at: Instant = 0
    parts: dict[str, int] = {}
    """Each file's name, with its count of rows."""
    state: str = ""


class State(msgspec.Struct):
    """What the next update must know of the last one."""

    versions: dict[int, int] = {}
    links: dict[str, str] = {}
    """The id under which each linked event's rows are."""
    open_games: dict[str, str] = {}
    """What the rows of each recent game say of it. While that holds, new prices are only added."""


class ResearchFiles:
    def __init__(self, objects: Objects, home: Path, grants: Grants, table: str) -> None:
        seen = [each and sorted(each) for each in (grants.sources, grants.feeds)]
        readers = "all" if grants.is_whole else hashlib.sha256(repr(seen).encode()).hexdigest()[:16]
        self.name = f"{RESEARCH_FOLDER}/{readers}/{table}"
        self._objects, self._copies = objects, home / self.name

    @property
    def address(self) -> str:
        return self._objects.address(f"{self.name}/*.parquet")

    def manifest(self) -> Manifest:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self._get("manifest.json") or b"", type=Manifest)
        return Manifest()

    def state(self, manifest: Manifest) -> State | None:
        with suppress(msgspec.DecodeError):
            held = self._get(manifest.state) if manifest.state else None
            return msgspec.msgpack.decode(held or b"", type=State)
        return None

    def local(self, names: Collection[str]) -> list[Path] | None:
        """Return local copies of these files, or None if one is gone."""
        for name in names:
            if not (self._copies / name).exists() and not self._copy(name):
                return None
        return [self._copies / name for name in names]

    def add(self, path: Path) -> str:
        """Keep a local copy of a new file and return its name. `publish` stores it."""
        name = f"{secrets.token_hex(8)}.parquet"
        with refusing_full_disk(self._copies):
            write_atomically(self._copies / name, path)
        return name

    def publish(self, manifest: Manifest, state: State) -> None:
        """Store the new files and their manifest, and delete every other file of the table."""
        held = {key.rpartition("/")[2] for key in self._objects.list(self.name)}
        for name in manifest.parts.keys() - held:
            self._objects.put(f"{self.name}/{name}", self._copies / name)
            self._link(name)
        manifest.state = f"{secrets.token_hex(8)}.state"
        self._objects.put(f"{self.name}/{manifest.state}", msgspec.msgpack.encode(state))
        self._objects.put(f"{self.name}/manifest.json", msgspec.json.encode(manifest))
        gone = held - {*manifest.parts, "manifest.json"}
        self._objects.delete(*(f"{self.name}/{name}" for name in gone))
        self.drop_old_copies(manifest)

    def drop_old_copies(self, manifest: Manifest) -> None:
        """Mark each copy that is no longer in the manifest, and delete it some time later."""
        for path in self._copies.glob("*.parquet"):
            if path.name not in manifest.parts:
                with suppress(OSError):
                    if not (mark := path.with_suffix(".gone")).exists():
                        mark.touch()
                    elif system_clock() - mark.stat().st_mtime * SECOND > _COPIES_KEPT:
                        path.unlink()
                        mark.unlink()

    def _get(self, name: str) -> bytes | None:
        return self._objects.get(f"{self.name}/{name}")

    def _copy(self, name: str) -> bool:
        if self._link(name):
            return True
        if (content := self._get(name)) is not None:
            with refusing_full_disk(self._copies):
                write_atomically(self._copies / name, content)
        return content is not None

    def _link(self, name: str) -> bool:
        """Make the copy a second name for a file on the same disk, so that it takes no room."""
        if isinstance(self._objects, FolderObjects):
            with suppress(OSError):
                self._copies.mkdir(mode=0o700, parents=True, exist_ok=True)
                link = self._copies / f".{secrets.token_hex(8)}"
                os.link(self._objects.address(f"{self.name}/{name}"), link)
                link.replace(self._copies / name)
                link.unlink(missing_ok=True)
                return True
        return False
