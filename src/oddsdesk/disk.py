"""Files on this machine: replacing one whole, and refusing a user's that cannot be used."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oddsdesk.model.refusal import Refusal


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to fill, readable by its owner alone, which then takes the place of `path`.

    A reader, or a crash, sees all of the new file or none of it.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".partial")
    os.close(descriptor)
    partial = Path(name)
    try:
        yield partial
        with partial.open("ab") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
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
        yield
    except OSError as error:
        raise Refusal("invalid_argument", f"{path} cannot be written: {error.strerror}.") from None
