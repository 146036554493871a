"""Makes the temporary folder for a backup, and clears those that killed backups left."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from oddsdesk.disk import PARTIAL
from oddsdesk.model.time import DAY, SECOND, system_clock

_MARK = ".incomplete-"
_LOCK, _HOME = "oddsdesk-backup.lock", "home"


@contextmanager
def draft_of(folder: Path) -> Iterator[Path]:
    """Yield an empty home beside the folder, and remove it unless it has been moved away.

    It is not hidden, and is locked for as long as this process lives.
    """
    with (
        tempfile.TemporaryDirectory(dir=folder.parent, prefix=folder.name + _MARK) as draft,
        FileLock(Path(draft) / _LOCK),
    ):
        home = Path(draft) / _HOME
        home.mkdir(mode=0o700)
        yield home


def clear_dead_drafts(parent: Path) -> list[Path]:
    """Remove the drafts of killed backups from a folder, and return their paths."""
    cleared = []
    for draft in sorted(parent.glob(f"*{_MARK}*")):
        with suppress(OSError):  # It is locked by a running backup, or is another user's.
            if _holds_only(draft, {_LOCK, _HOME}):
                with FileLock(draft / _LOCK, blocking=False):
                    shutil.rmtree(draft)
                cleared.append(draft)
    for draft in sorted(parent.glob(f".{'?' * 8}{PARTIAL}")):  # 0.1.0 hid them, with no lock.
        with suppress(OSError):
            is_old = draft.stat().st_mtime * SECOND < system_clock() - DAY
            if is_old and _holds_only(draft, {_HOME}):
                shutil.rmtree(draft)
                cleared.append(draft)
    return cleared


def _holds_only(folder: Path, names: set[str]) -> bool:
    return not folder.is_symlink() and {path.name for path in folder.iterdir()} == names
