"""Chooses the folder of the demo's home, which is never a home that may hold real data."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from oddsdesk.disk import scratch_folder

NAME = "oddsdesk-demo"

_MARK = "made-up"
"""A file that shows the folder to be a demo's, and so safe to remove."""


@contextmanager
def demo_folder(within: Path | None) -> Iterator[Path]:
    """Yield an empty folder that is removed afterwards.

    It is in `within`, unless that cannot be written or another demo is using it.
    """
    with ExitStack() as stack:
        folder = None
        with suppress(OSError):
            folder = within and stack.enter_context(_folder_in(within))
        yield folder or stack.enter_context(scratch_folder(f"{NAME}-"))


@contextmanager
def _folder_in(parent: Path) -> Iterator[Path]:
    folder, lock = parent / NAME, parent / f"{NAME}.lock"
    with ExitStack() as stack:
        if not parent.exists():
            parent.mkdir(mode=0o700)
            stack.callback(_remove_if_empty, parent)
        stack.enter_context(FileLock(lock, blocking=False))
        stack.callback(_remove_lock, lock)
        if (folder / _MARK).exists():  # A demo that was killed left it.
            shutil.rmtree(folder)
        folder.mkdir(mode=0o700)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        (folder / _MARK).touch()
        yield folder


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_lock(lock: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open.
        lock.unlink()
