"""Finds the journals on this machine's disk, and whether the database accounts for them."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from oddsdesk.model.tape import JOURNALS_FOLDER
from oddsdesk.store.tape.storage import TapeStorage


def journal_file(folder: Path, number: int) -> Path:
    return folder / f"{number}.journal"


def journal_numbers(folder: Path) -> list[int]:
    """Return, in order, the numbers of the tape files that a journal will become."""
    return sorted(int(path.stem) for path in folder.glob("*.journal") if path.stem.isdecimal())


def journal_folders(home: Path) -> list[Path]:
    """Return each journal's folder. A recorder that has written nothing has only the lock."""
    found = (home / JOURNALS_FOLDER).glob("*")
    return sorted(
        {each.with_suffix("") for each in found if each.suffix == ".lock" or each.is_dir()}
    )


def without_recorder(folders: Iterable[Path]) -> Iterator[Path]:
    """Yield each journal whose recorder has gone, holding its lock meanwhile."""
    for folder in folders:
        from filelock import FileLock, Timeout

        with suppress(Timeout), FileLock(folder.with_suffix(".lock"), blocking=False):
            yield folder


def unknown_journals(store: TapeStorage, home: Path) -> Iterator[Path]:
    """Yield each dead recorder's journal that the database does not know, holding its lock."""
    suspects = (folder for folder in journal_folders(home) if is_unknown(store, folder))
    return (folder for folder in without_recorder(suspects) if is_unknown(store, folder))


def remove_journal(folder: Path) -> None:
    """Delete a journal. The caller must hold its lock."""
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()


def is_unknown(store: TapeStorage, folder: Path) -> bool:
    """Whether the journal holds rows that do not continue what the database has indexed.

    That happens after the database was lost, or an older copy of it was put back.
    """
    if not (numbers := journal_numbers(folder)):
        return False
    with store.read() as db:
        held = db.recordings.get(folder.name)
    if held is None:
        return True
    if held.alive_at is None:
        return numbers[-1] >= held.file_count
    return numbers[0] > held.file_count
