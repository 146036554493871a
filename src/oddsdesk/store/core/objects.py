"""Stores whole files under keys such as `captures/ab/abcd.gz`, by default in a folder."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from oddsdesk.disk import refusing_full_disk, write_atomically
from oddsdesk.model.refusal import Refusal
from oddsdesk.store.core.rows import in_chunks

OBJECTS_FOLDER = "objects"
T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 8

_KEY = re.compile(r"\w[\w.=-]*(/\w[\w.=-]*)*", re.ASCII)


class Objects(Protocol):
    """A store of whole files by key.

    A reader sees all of an object or none of it. A store that fails raises a `Refusal`.
    """

    def put(self, key: str, content: bytes | Path) -> None: ...

    def get(self, key: str) -> bytes | None: ...

    def has(self, key: str) -> bool: ...

    def list(self, folder: str = "") -> Iterator[str]:
        """Yield every key under the folder, however deep, in no set order."""

    def delete(self, *keys: str) -> None:
        """Delete the objects, ignoring any that are absent."""

    def address(self, key: str = "") -> str:
        """Return the path or URL at which a person would find the object."""


def checked(key: str) -> str:
    """Return the key if it means the same on every disk and bucket and cannot leave the root."""
    if not _KEY.fullmatch(key):
        raise ValueError(f"{key!r} is not an object's key")
    return key


def side_by_side(job: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map a job over items in threads, keeping their order, to overlap a bucket's round trips."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for some in in_chunks(items):
            yield from pool.map(job, some)


@dataclass(frozen=True)
class FolderObjects:
    root: Path

    def put(self, key: str, content: bytes | Path) -> None:
        with self._refusing():
            write_atomically(self.root / checked(key), content)

    def get(self, key: str) -> bytes | None:
        with self._refusing():
            try:
                return (self.root / checked(key)).read_bytes()
            except FileNotFoundError:
                return None

    def has(self, key: str) -> bool:
        with self._refusing():
            return (self.root / checked(key)).is_file()

    def list(self, folder: str = "") -> Iterator[str]:
        with self._refusing():
            for path in (self.root / (folder and checked(folder))).rglob("*"):
                key = path.relative_to(self.root).as_posix()
                if _KEY.fullmatch(key) and path.is_file():  # Half-written files begin with a dot.
                    yield key

    def delete(self, *keys: str) -> None:
        with self._refusing():
            for key in keys:
                (self.root / checked(key)).unlink(missing_ok=True)

    def address(self, key: str = "") -> str:
        return str(self.root / key)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            with refusing_full_disk("the desk's files"):
                yield
        except OSError as error:
            raise Refusal(
                "internal", f"The object folder failed: {error.strerror}. Run `oddsdesk doctor`."
            ) from error
