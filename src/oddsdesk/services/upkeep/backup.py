"""`backup`: a copy that is itself a home folder of one machine, taken while the desk is in use."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from typing_extensions import TypedDict

from oddsdesk.disk import refusing_unwritable, write_atomically
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import CONFIG_FILE, SIGNING_KEY_FILE
from oddsdesk.services.context import Context
from oddsdesk.services.tape.current import catch_up


class BackedUp(TypedDict):
    folder: str
    captures: int
    captures_lost: int
    tape_files: int
    tape_files_lost: int


def back_up(context: Context, folder: Path) -> BackedUp:
    """The folder appears only when it is whole. Secrets in `config.toml` are left out."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal("invalid_argument", f"{folder} exists already. Name a new or empty folder.")
    with refusing_unwritable(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=folder.parent, prefix=".", suffix=".partial"
        ) as scratch:
            copy = Path(scratch) / "home"
            copy.mkdir(mode=0o700)
            report = _copy(context, copy, folder)
            if folder.exists():
                folder.rmdir()
            copy.rename(folder)
    return report


def _copy(context: Context, home: Path, folder: Path) -> BackedUp:
    """The database goes first, so that every file that it names is there to be copied."""
    from oddsdesk.store import transfer
    from oddsdesk.store.capture_files import CaptureFiles
    from oddsdesk.store.captures import Captures
    from oddsdesk.store.config_file import config_of_a_copy
    from oddsdesk.store.objects import OBJECTS_FOLDER, FolderObjects
    from oddsdesk.store.recordings import Recordings
    from oddsdesk.store.sqlite import DATABASE_FILE, Sqlite
    from oddsdesk.store.tape_files import TapeFiles

    catch_up(context)
    store, objects = context.store, FolderObjects(home / OBJECTS_FOLDER)
    transfer.copy_to_file(store.database, home / DATABASE_FILE)
    transfer.copy_objects(store.objects, objects)
    if config := config_of_a_copy(context.home):
        write_atomically(home / CONFIG_FILE, config)
    if store.signing_key.path.exists():
        shutil.copy2(store.signing_key.path, home / SIGNING_KEY_FILE)
    if store.teams.exists():
        shutil.copy2(store.teams, home / store.teams.name)
    for journal in context.home.glob("boosts*.jsonl"):
        shutil.copy2(journal, home / journal.name)
    with closing(Sqlite(home / DATABASE_FILE)) as copy, copy.transaction(write=False) as connection:
        hashes, tapes = Captures(connection).on_disk(), Recordings(connection).files()
    lost, lost_tapes = CaptureFiles(objects).absent(hashes), TapeFiles(objects).absent(tapes)
    return BackedUp(
        folder=str(folder),
        captures=len(hashes) - len(lost),
        captures_lost=len(lost),
        tape_files=len(tapes) - len(lost_tapes),
        tape_files_lost=len(lost_tapes),
    )
