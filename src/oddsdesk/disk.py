"""Replaces local files atomically, and turns disk errors into refusals."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oddsdesk.model.refusal import Refusal

PARTIAL = ".partial"
"""The suffix of a hidden file that is being written."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PROBE_BYTES = 64 * 1024


class DiskFull(Refusal):
    """A write failed for lack of space, a quota, or a limit on the size of files."""

    def __init__(self, holds: object, cause: str | None = None) -> None:
        cause = cause or os.strerror(errno.ENOSPC)
        super().__init__(
            "internal",
            f"The disk that holds {holds} is full ({cause}). Free some space and try again.",
        )


@contextmanager
def refusing_full_disk(holds: object) -> Iterator[None]:
    """Turn the errors of a full disk into `DiskFull`, and let all others pass."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise DiskFull(holds, error.strerror) from None


def library_failure(error: Exception) -> OSError:
    """Return the system error that DuckDB's message quotes, since it passes on no number."""
    quoted = (number for number in _NO_ROOM if os.strerror(number) in str(error))
    number = next(quoted, errno.EIO)
    return OSError(number, os.strerror(number))


def require_room(folder: Path, holds: object, *, file_bytes: int = 0) -> None:
    """Raise `DiskFull` unless a file of `file_bytes` in the folder could grow.

    SQLite does not pass on the system's error, so a trial write finds it.
    """
    with (
        suppress(OSError),
        refusing_full_disk(holds),
        tempfile.TemporaryFile(dir=folder) as trial,
    ):
        trial.seek(file_bytes)
        trial.write(os.urandom(_PROBE_BYTES))


@contextmanager
def scratch_folder(prefix: str = "oddsdesk-") -> Iterator[Path]:
    """Yield a temporary folder, which is removed afterwards."""
    try:
        parent = tempfile.gettempdir()
    except FileNotFoundError:  # It tries a write in each candidate, and hides why they failed.
        require_room(Path(os.environ.get("TMPDIR", "/tmp")), "temporary files")
        raise Refusal("internal", "No folder takes temporary files. Set TMPDIR to one.") from None
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as folder:
        yield Path(folder)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to fill, readable by its owner alone, which then replaces `path`.

    A reader, or a crash, sees all of the new file or none of it.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=PARTIAL)
    os.close(descriptor)
    partial = Path(name)
    try:
        yield partial
        with partial.open("ab") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | Path) -> None:
    with replacing(path) as partial:
        if isinstance(content, Path):
            shutil.copyfile(content, partial)
        else:
            partial.write_bytes(content)


def require_regular_file(path: Path) -> None:
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise Refusal("not_found", f"{path} {cause}.")


@contextmanager
def refusing_unreadable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal("not_found", f"{path} cannot be read: {error.strerror}.") from None


@contextmanager
def refusing_unwritable(path: Path) -> Iterator[None]:
    try:
        with refusing_full_disk(path):
            yield
    except OSError as error:
        raise Refusal("invalid_argument", f"{path} cannot be written: {error.strerror}.") from None
