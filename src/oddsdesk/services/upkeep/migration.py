"""`migrate` copies a home's database and objects to where the settings say, keeping both."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Context

if TYPE_CHECKING:
    from oddsdesk.store.core.objects import Objects


class Migrated(TypedDict):
    database: str | None
    rows: dict[str, int]
    object_store: str | None
    objects: int
    captures_lost: int
    tape_files_lost: int


def migrate(context: Context, *, objects_only: bool) -> Migrated:
    """Copy the objects, then the rows in one transaction, so an interrupted run can be repeated."""
    from oddsdesk.store import transfer
    from oddsdesk.store.core.objects import OBJECTS_FOLDER, FolderObjects
    from oddsdesk.store.core.sqlite import DATABASE_FILE, Sqlite

    settings, path = context.settings, context.home / DATABASE_FILE
    moves_rows = bool(settings.database_url) and not objects_only
    if not (moves_rows or settings.object_store_url):
        names = "object_store_url" if objects_only else "database_url, object_store_url or both"
        raise Refusal("not_configured", f"There is nowhere to go. Set {names}.")
    folder = FolderObjects(context.home / OBJECTS_FOLDER)
    if not (path if moves_rows else folder.root).exists():
        raise Refusal("not_found", f"{context.home} has nothing to move. Check ODDSDESK_HOME.")
    store, rows, objects = context.store, {}, 0
    with ExitStack() as stack:
        if moves_rows:
            source = stack.enter_context(stack.enter_context(closing(Sqlite(path))).only_user())
            transfer.require_empty(store.database)
        if settings.object_store_url:
            if not objects_only:
                _require_no_stranger(folder, store.objects)
            objects = transfer.copy_objects(folder, store.objects)
        if moves_rows:
            rows = transfer.copy_rows(source, store.database)
    with store.read() as db:
        hashes, tapes = db.captures.on_disk(), db.recordings.files()
    return Migrated(
        database=store.database.address if moves_rows else None,
        rows=rows,
        object_store=store.objects.address() if settings.object_store_url else None,
        objects=objects,
        captures_lost=len(store.files.absent(hashes)),
        tape_files_lost=len(store.tape_files.absent(tapes)),
    )


def _require_no_stranger(source: "Objects", target: "Objects") -> None:
    """Refuse a prefix with another desk's objects, since each would prune the other's captures."""
    ours = set(source.list())
    if stranger := next((key for key in target.list() if key not in ours), None):
        raise Refusal(
            "invalid_argument",
            f"{target.address()} is not empty: it holds {stranger}, which this home does not. "
            "Name a new prefix, or pass --objects-only if it is this desk's.",
        )
