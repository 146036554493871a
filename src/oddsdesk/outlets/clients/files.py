"""Backs up and replaces a file that belongs to another program."""

import os
import stat
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from oddsdesk.disk import replacing


def back_up(path: Path, content: bytes) -> Path:
    """Save a backup beside the path, not beside a link's target, which may be in a repository."""
    mode = path.stat().st_mode & 0o600
    names = (path.with_name(f"{path.name}.oddsdesk-{number}.bak") for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with open(backup, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return backup


def replace_content(path: Path, content: bytes) -> None:
    """Replace a file's content, keeping links, owner and mode. A new file is private."""
    target = path.resolve()
    with replacing(target) as partial:
        partial.write_bytes(content)
        if target.exists():
            _take_permissions(partial, target.stat())


def _take_permissions(path: Path, original: os.stat_result) -> None:
    if sys.platform != "win32":
        # Only root may give a file away, and only root needs to.
        with suppress(PermissionError):
            os.chown(path, original.st_uid, original.st_gid)
    path.chmod(stat.S_IMODE(original.st_mode))
