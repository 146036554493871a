"""`backup` makes a verified copy of a running desk, as a home for one machine."""

import os
import shutil
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from typing_extensions import TypedDict

from oddsdesk.disk import refusing_unreadable, refusing_unwritable, write_atomically
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.settings import CONFIG_FILE, SIGNING_KEY_FILE, Settings
from oddsdesk.services.context import Context
from oddsdesk.services.gate.verification import verify_log
from oddsdesk.services.markets.live_books import catch_up
from oddsdesk.services.upkeep.config_file import config_of_a_copy
from oddsdesk.services.upkeep.drafts import clear_dead_drafts, draft_of
from oddsdesk.store import transfer
from oddsdesk.store.core.database import Damaged
from oddsdesk.store.core.objects import OBJECTS_FOLDER, FolderObjects
from oddsdesk.store.core.rows import in_chunks
from oddsdesk.store.core.sqlite import DATABASE_FILE, files_of
from oddsdesk.store.home import open_objects
from oddsdesk.store.layout import BOOST_JOURNALS
from oddsdesk.store.markets.own_names import OWN_NAMES
from oddsdesk.store.tape.journal_files import journal_folders, without_recorder

DAMAGE_FILE = "DAMAGE.txt"

_FAULTS_SHOWN = 20
_BROKEN = "It is absent or does not match its hash."


class BackedUp(TypedDict):
    folder: str
    captures: int
    captures_lost: int
    tape_files: int
    tape_files_lost: int
    audit_entries: int
    drafts_removed: list[str]


class _Copy(Context):
    """Opens a copy as it will be restored: with its own database, objects and signing key."""

    def __init__(self, home: Path, original: Context) -> None:
        super().__init__(home, original.clock)
        own = dict.fromkeys(("database_url", "object_store_url", "signing_key_file"))
        self._settings = original.settings.model_copy(update=own)

    @property
    def settings(self) -> Settings:
        return self._settings


def back_up(context: Context, folder: Path) -> BackedUp:
    """Copy the desk to a folder that appears only once verified, without `config.toml`'s secrets.

    A copy that fails is kept under another name, for what is whole in it, and is refused.
    """
    context.require_output_path(folder)
    with refusing_unwritable(folder):
        target = Path(os.path.realpath(folder))
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            message = f"{folder} exists already. Name a new or empty folder."
            raise Refusal("invalid_argument", message)
        target.parent.mkdir(parents=True, exist_ok=True)
        report = BackedUp(
            folder=str(folder),
            captures=0,
            captures_lost=0,
            tape_files=0,
            tape_files_lost=0,
            audit_entries=0,
            drafts_removed=list(map(str, clear_dead_drafts(target.parent))),
        )
        with draft_of(target) as home, closing(_Copy(home, context)) as copy:
            faults = _copy_database(context, home)
            _copy_files(context, home)
            faults = faults or _verify(context, copy, report)
            copy.close()
            if faults:
                raise _keep_damaged(home, target, faults, report)
            if target.exists():
                target.rmdir()
            home.rename(target)
    return report


def _copy_database(context: Context, home: Path) -> list[Missing]:
    """Copy the database. Do so first, so that every file that it names is there to be copied."""
    try:
        catch_up(context)
        transfer.copy_to_file(context.store.database, home / DATABASE_FILE)
        faults = []
    except Damaged as damaged:
        for path in files_of(context.home / DATABASE_FILE):
            with suppress(FileNotFoundError):  # Its bytes may still yield rows to `sqlite3`.
                shutil.copyfile(path, home / path.name)
        faults = [Missing(what="the database", why=damaged.message)]
    return faults


def _copy_files(context: Context, home: Path) -> None:
    # These could not be sealed: the database does not know them, or its disk is full.
    for journal in without_recorder(journal_folders(context.home)):
        for path in journal.glob("*"):
            _copy_file(path, home / path.relative_to(context.home))
    objects = open_objects(context.home, context.settings)
    transfer.copy_objects(objects, FolderObjects(home / OBJECTS_FOLDER), skip_unreadable=True)
    if config := config_of_a_copy(context.home):
        write_atomically(home / CONFIG_FILE, config)
    if (signing_key := context.settings.signing_key_path(context.home)).exists():
        _copy_file(signing_key, home / SIGNING_KEY_FILE)
    for path in (it for name in (*OWN_NAMES, BOOST_JOURNALS) for it in context.home.glob(name)):
        _copy_file(path, home / path.name)


def _copy_file(source: Path, target: Path) -> None:
    with refusing_unreadable(source):
        content = source.read_bytes()
    write_atomically(target, content)


def _verify(context: Context, copy: Context, report: BackedUp) -> list[Missing]:
    """Check the copy itself, fill in the report's counts, and return what is damaged."""
    try:
        copy.store.database.check()
        return _verify_files(context, copy, report) + _verify_logs(copy, report)
    except Damaged as damaged:
        return [Missing(what="the database", why=damaged.message)]


def _verify_files(context: Context, copy: Context, report: BackedUp) -> list[Missing]:
    _forget_pruned(context, copy)
    with copy.store.read() as db:
        hashes, tapes = db.captures.on_disk(), db.recordings.files()
    lost, lost_tapes = copy.store.files.broken(hashes), copy.store.tape_files.broken(tapes)
    report["captures"], report["captures_lost"] = len(hashes) - len(lost), len(lost)
    report["tape_files"], report["tape_files_lost"] = len(tapes) - len(lost_tapes), len(lost_tapes)
    store = context.store
    addresses = (*map(store.files.address, lost), *map(store.tape_files.address, lost_tapes))
    return [Missing(what=address, why=_BROKEN) for address in addresses]


def _forget_pruned(context: Context, copy: Context) -> None:
    """Drop from the copy's index the files pruned while it was made, which are no damage."""
    with context.store.read() as db:
        hashes, tapes = set(db.captures.on_disk()), set(db.recordings.files())
    store = copy.store
    with store.write() as db:
        for chunk in in_chunks(set(store.files.absent(db.captures.on_disk())) - hashes):
            db.captures.mark_pruned(chunk, context.clock())
        for file in store.tape_files.absent(db.recordings.files()) - tapes:
            db.recordings.remove(file.recording)


def _verify_logs(copy: Context, report: BackedUp) -> list[Missing]:
    faults = []
    with copy.store.read() as db:
        namespaces = db.audit.namespaces(with_unsigned=True)
    for own in map(copy.as_operator, namespaces):
        try:
            report["audit_entries"] += verify_log(own)["entries"]
        except Refusal as refusal:
            faults.append(Missing(what=f"the audit log of {own.namespace}", why=refusal.message))
    return faults


def _keep_damaged(home: Path, target: Path, faults: list[Missing], report: BackedUp) -> Refusal:
    """Move the copy to a name that no one takes for a backup, and return the refusal."""
    names = (f"{target.name}.damaged{f'-{n}' if n > 1 else ''}" for n in count(1))
    kept = next(path for path in map(target.with_name, names) if not os.path.lexists(path))
    lines = "".join(f"{fault['what']}: {fault['why']}\n" for fault in faults)
    write_atomically(home / DAMAGE_FILE, lines.encode())
    home.rename(kept)
    return Refusal(
        "internal",
        f"This is not a backup: the desk has {len(faults):,} damaged part(s), such as "
        f"{faults[0]['what']}. All that could be copied is in {kept}, where {DAMAGE_FILE} lists "
        "the damage. Restore those parts from an earlier backup. `oddsdesk recover "
        "--forget-damaged` gives up captures and tape files that cannot be restored.",
        missing=faults[:_FAULTS_SHOWN],
        meta={**report, "folder": str(kept)},
    )
