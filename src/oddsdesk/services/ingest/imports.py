"""Lists imports, and removes, restores or purges one."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.imports import TAPE_KINDS, Amounts, FileImport, ImportKind, ImportState
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import rfc3339
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.ingest.batches import list_queued, sweep
from oddsdesk.services.ingest.changes import Change, exchange, writing
from oddsdesk.services.ingest.replacing import ids_in_words, require_import


class ImportRow(TypedDict):
    id: int
    file: str
    kind: ImportKind
    feed: str
    imported_at: str
    state: ImportState
    changed_at: str | None
    replaced_by: int | None
    captures: int
    events: int
    prices: int
    other_rows: int
    refused_rows: int


class ChangeReport(TypedDict):
    dry_run: bool
    restored_imports: list[int]
    removed_imports: list[int]
    added: Amounts
    removed: Amounts
    notes: list[str]


class PurgeReport(TypedDict):
    dry_run: bool
    purged_import: int
    file: str
    captures: int
    tape_files: int


def list_imports(context: Context) -> list[ImportRow]:
    """Return every import, oldest first."""
    with context.store.read() as db:
        return [_row(each) for each in db.file_imports.find()]


def remove_import(context: Context, import_id: int, *, dry_run: bool = False) -> ChangeReport:
    """Take out of every answer what only this import holds. Nothing is deleted."""
    with writing(context.store, dry_run=dry_run) as db:
        record = _changeable(db, import_id)
        if record.state != "active":
            raise Refusal("invalid_argument", f"Import {import_id} is {record.state} already.")
        change = exchange(db, [], [record], context.clock())
        if record.prices > change.removed["prices"]:
            shared = record.prices - change.removed["prices"]
            change.notes.append(f"{shared:,} of its prices stay, as other imports hold them.")
        if replaced := db.file_imports.find(replaced_by=import_id, state="replaced"):
            change.notes.append(
                f"It had replaced {ids_in_words(replaced)}. `oddsdesk imports restore "
                f"{replaced[-1].id}` brings that back."
            )
    return _report(change, dry_run)


def restore_import(context: Context, import_id: int, *, dry_run: bool = False) -> ChangeReport:
    """Undo a removal, or a replacement: what was replaced returns, and its replacement goes."""
    with writing(context.store, dry_run=dry_run) as db:
        record = _changeable(db, import_id)
        if record.state == "active":
            raise Refusal("invalid_argument", f"Import {import_id} is active already.")
        coming, going = [record], []
        if record.state == "replaced":
            coming = db.file_imports.find(turn=record.turn, state="replaced")
        if record.family:
            family = db.file_imports.find(family=record.family, state="active")
            # Those that came back together with a removed import are not its rivals.
            going = [each for each in family if not record.turn or each.turn != record.turn]
        _refuse_other_options(db, coming, going)
        change = exchange(db, coming, going, context.clock())
    if not dry_run:
        list_queued(context, anew=True)
        sweep(context)
    return _report(change, dry_run)


def purge_import(context: Context, import_id: int, *, dry_run: bool = False) -> PurgeReport:
    """Delete for good what is kept only so that a removed or replaced import can be restored."""
    with writing(context.store, dry_run=dry_run) as db:
        record = _changeable(db, import_id)
        if record.state == "active":
            raise Refusal(
                "invalid_argument",
                f"Import {import_id} is active. Run `oddsdesk imports remove {import_id}` first.",
            )
        captures = db.file_imports.release(import_id)
        if proposals := sorted(db.file_imports.proposals_without_evidence()):
            raise Refusal(
                "invalid_argument",
                f"Import {import_id} cannot be purged: it is the evidence for {len(proposals):,} "
                f"proposal(s), such as {proposals[0]}. It stays out of every answer.",
            )
        db.file_imports.change([import_id], state="purged", changed_at=context.clock())
        tape_files = db.recordings.files(record.key) if record.kind in TAPE_KINDS else []
        if record.kind in TAPE_KINDS:
            db.recordings.remove(record.key)
    if not dry_run:
        context.store.tape_files.remove(tape_files)
        sweep(context)
    return PurgeReport(
        dry_run=dry_run,
        purged_import=import_id,
        file=record.path or record.name,
        captures=len(captures),
        tape_files=len(tape_files),
    )


def _changeable(db: Transaction, import_id: int) -> FileImport:
    record = require_import(db, import_id)
    if record.kind == "transcript":
        raise Refusal(
            "invalid_argument",
            f"Import {import_id} is a transcript, whose record is a signed chain that receipts "
            f"rest on. To correct it, import the text with --event-id {record.key} --replace.",
        )
    if record.state == "purged":
        raise Refusal("invalid_argument", f"Import {import_id} was purged. Import its file again.")
    return record


def _refuse_other_options(
    db: Transaction, coming: Sequence[FileImport], going: Sequence[FileImport]
) -> None:
    """Refuse if the same bytes are active with other options, since those would prevail."""
    for record in coming:
        for other in db.file_imports.find(digest=record.digest, state="active"):
            differs = (other.read_as, other.stated_at) != (record.read_as, record.stated_at)
            if differs and other not in going and record.feed not in VENUES:
                raise Refusal(
                    "invalid_argument",
                    f"Import {other.id} holds the same file, read with other options. Remove that "
                    f"before you restore import {record.id}.",
                )


def _row(record: FileImport) -> ImportRow:
    return ImportRow(
        id=record.id,
        file=record.path or record.name,
        kind=record.kind,
        feed=record.feed,
        imported_at=rfc3339(record.imported_at),
        state=record.state,
        changed_at=rfc3339(record.changed_at) if record.changed_at else None,
        replaced_by=record.replaced_by,
        captures=record.captures,
        events=record.events,
        prices=record.prices,
        other_rows=record.other_rows,
        refused_rows=record.refused_rows,
    )


def _report(change: Change, dry_run: bool) -> ChangeReport:
    return ChangeReport(
        dry_run=dry_run,
        restored_imports=[each.id for each in change.coming],
        removed_imports=[each.id for each in change.going],
        added=change.added,
        removed=change.removed,
        notes=change.notes,
    )
