"""Compares the stored files with the database, to find those that it does not list."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from typing_extensions import TypedDict

from oddsdesk.disk import PARTIAL
from oddsdesk.model.time import HOUR, SECOND, system_clock
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.downloads import DOWNLOADS_FOLDER, download_key
from oddsdesk.services.ingest.batches import QUIET_FOR
from oddsdesk.services.markets.live_books import running_recordings
from oddsdesk.store.tape.journal_files import (
    journal_folders,
    journal_numbers,
    unknown_journals,
)

if TYPE_CHECKING:
    from oddsdesk.store.tape.files import TapeFileKey

_NO_WRITE_TAKES = HOUR


class UnknownCounts(TypedDict):
    captures: int
    tape_files: int
    journals: int
    downloads: int


class UnknownFiles(NamedTuple):
    """Files that the database does not know, as after it was lost or an older one put back."""

    captures: list[str]
    tape_files: list["TapeFileKey"]
    journals: list[Path]
    download_keys: list[str]

    def counts(self) -> UnknownCounts:
        return UnknownCounts(
            captures=len(self.captures),
            tape_files=len(self.tape_files),
            journals=len(self.journals),
            downloads=len(self.download_keys),
        )

    def addresses(self, context: Context) -> list[str]:
        store = context.store
        return [
            *map(store.files.address, self.captures),
            *map(store.tape_files.address, self.tape_files),
            *(str(path) for folder in self.journals for path in sorted(folder.iterdir())),
            *map(store.objects.address, self.download_keys),
        ]


def find_unknown(context: Context) -> UnknownFiles:
    """Return the unknown files. List them before reading the database, so new ones are spared."""
    store = context.store
    captures, tapes = store.files.stored(), store.tape_files.stored()
    downloads = set(store.objects.list(DOWNLOADS_FOLDER))
    journals = list(unknown_journals(store, context.home))
    to_be_sealed = {
        (folder.name, number)
        for folder in set(journal_folders(context.home)) - set(journals)
        for number in journal_numbers(folder)
    }
    with store.read() as db:
        captures -= db.leftovers.wanted_captures(context.clock() - QUIET_FOR)
        downloads -= set(map(download_key, db.downloads.names()))
        tapes = {
            file
            for file in unindexed(db, tapes)
            if (file.recording, file.number) not in to_be_sealed
        }
    return UnknownFiles(sorted(captures), sorted(tapes), journals, sorted(downloads))


def unindexed(db: Transaction, files: set["TapeFileKey"]) -> set["TapeFileKey"]:
    """Return those that are not in the index, and that no import or recorder is about to add."""
    files = files - set(db.recordings.files())
    recordings = {file.recording for file in files}
    importing = {key for key in recordings if db.leases.is_held(key, system_clock())}
    sealing = {(each.id, each.file_count) for each in running_recordings(db)}
    return {
        file
        for file in files
        if file.recording not in importing and (file.recording, file.number) not in sealing
    }


def half_written(context: Context) -> list[Path]:
    """Return the hidden files that killed processes left among the home's objects."""
    from oddsdesk.store.core.objects import OBJECTS_FOLDER

    old = []
    for path in (context.home / OBJECTS_FOLDER).rglob(f".*{PARTIAL}"):
        with suppress(FileNotFoundError):  # Its write has finished meanwhile.
            if path.is_file() and path.stat().st_mtime * SECOND < system_clock() - _NO_WRITE_TAKES:
                old.append(path)
    return sorted(old)


def in_words(counts: UnknownCounts) -> str:
    """Return, for example, "2 capture(s), 1 journal(s)". It is empty where all are zero."""
    named = {
        "capture": counts["captures"],
        "tape file": counts["tape_files"],
        "journal": counts["journals"],
        "download": counts["downloads"],
    }
    return ", ".join(f"{count:,} {name}(s)" for name, count in named.items() if count)


def advice_on(counts: UnknownCounts) -> str:
    return (
        f"The database does not know {in_words(counts)}. It may have been lost, or replaced by an "
        "older copy, or an import was killed. `oddsdesk recover` takes such files back in, and "
        "`oddsdesk prune --unknown` deletes them."
    )
