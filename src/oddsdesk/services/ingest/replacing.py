"""Decides which earlier imports a file replaces, and refuses if that would lose too much."""

import secrets
from collections.abc import Sequence

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.imports import FileImport
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.context import Transaction
from oddsdesk.services.ingest.changes import Change, exchange
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.versions import EarlierVersions, earlier_versions

LARGE_LOSS = 0.2
"""The share of an import's rows or events that a replacement may drop without being forced."""


class LargeLoss(Exception):
    """A replacement would drop too much. The message completes "The file ..."."""


def require_import(db: Transaction, import_id: int) -> FileImport:
    if not (0 < import_id < 2**63 and (found := db.file_imports.find(id=import_id))):
        raise Refusal(
            "not_found", f"There is no import {import_id}. `oddsdesk imports` lists them."
        )
    return found[0]


def put_into_effect(db: Transaction, new: FileImport, options: ImportOptions) -> Change:
    """Show a recorded import, in place of those that the options say it replaces."""
    if not options.reads_anew:
        return exchange(db, [new], [], new.imported_at)
    ids = sorted(set(options.replaces or ()))
    named = [_replaceable(db, new, import_id) for import_id in ids] or _same_file(db, new)
    versions = earlier_versions(db, new, named)
    going = sorted({*named, *versions.imports}, key=lambda each: each.id)
    excerpt = _keep_older_rows(db, new, versions) if versions.older_rows else None
    change = exchange(db, [new], going, new.imported_at)
    if going and not options.force:
        kept = excerpt.row_count if excerpt else 0
        rows = max(each.row_count - (0 if each in named else kept) for each in going)
        _refuse_large_loss(db, new, change, rows)
    if excerpt:
        change.notes.append(f"Import {excerpt.id} keeps the rows from before this file begins.")
    if not ids:
        change.notes += _notes(db, new, going)
    return change


def ids_in_words(records: Sequence[FileImport]) -> str:
    ids = [str(each.id) for each in records]
    return f"import {ids[0]}" if len(ids) == 1 else f"imports {', '.join(ids[:-1])} and {ids[-1]}"


def _keep_older_rows(db: Transaction, new: FileImport, versions: EarlierVersions) -> FileImport:
    """Move the rows that a rolling log has dropped to an import of their own."""
    key, times = secrets.token_hex(8), [row.at for row in versions.older_rows]
    record = FileImport(
        key=key,
        kind=new.kind,
        feed=new.feed,
        name=new.name,
        path=None,
        digest=key,
        read_as=new.read_as,
        imported_at=new.imported_at,
        first_at=min(times),
        last_at=max(times),
    )
    record, shared = db.file_imports.rows.excerpt(record, versions.imports, versions.older_rows)
    record = db.file_imports.add(record)
    db.file_imports.hold(record, stored_before=shared)
    exchange(db, [record], [], new.imported_at)
    return record


def _replaceable(db: Transaction, new: FileImport, import_id: int) -> FileImport:
    if import_id == new.id:
        raise Refusal("not_found", f"There is no other import {import_id} to replace.")
    named = require_import(db, import_id)
    if named.state != "active":
        raise Refusal("invalid_argument", f"Import {import_id} is {named.state} already.")
    if named.kind == "transcript":
        raise Refusal("invalid_argument", f"Import {import_id} is a transcript, and this is not.")
    return named


def _same_file(db: Transaction, new: FileImport) -> list[FileImport]:
    """Return the imports of the same content, and the last import from the same path."""
    copies = _others(db, new, digest=new.digest)
    at_path = [old for old in _others(db, new, name=new.name) if old.path == new.path]
    if new.feed in VENUES and copies:  # Every market's empty book has the same bytes.
        return [old for old in copies if old.path == new.path] or copies
    last = [old for old in at_path if (old.kind, old.feed) == (new.kind, new.feed)][-1:]
    return [*copies, *last]


def _others(db: Transaction, new: FileImport, **columns: object) -> list[FileImport]:
    found = db.file_imports.find(state="active", **columns)
    return [each for each in found if each.id != new.id and each.kind != "transcript"]


def _refuse_large_loss(db: Transaction, new: FileImport, change: Change, rows: int) -> None:
    """Raise on a large loss. Events count for each import, so a large one cannot hide a small."""
    lacks_events = any(
        len(change.unmatched_events & db.file_imports.rows.events_of(each))
        > LARGE_LOSS * each.events
        for each in change.going
    )
    newly_refused = new.refused_rows - max(each.refused_rows for each in change.going)
    is_same_content = all(each.digest == new.digest for each in change.going)
    if rows - new.row_count > LARGE_LOSS * rows:
        loss = f"it has {new.row_count:,} usable rows in place of {rows:,}"
    elif min(newly_refused, change.removed["prices"]) > LARGE_LOSS * rows:
        loss = f"{change.removed['prices']:,} of the earlier prices would go"
    elif lacks_events and not is_same_content:
        loss = f"it lacks {len(change.unmatched_events):,} of the earlier events"
    else:
        return
    raise LargeLoss(f"would replace {ids_in_words(change.going)}, but {loss}")


def _notes(db: Transaction, new: FileImport, going: Sequence[FileImport]) -> list[str]:
    namesakes = _others(db, new, name=new.name)
    if going:
        staying = [each for each in namesakes if each.path == new.path]
        note = f"{len(staying):,} other import(s) from this path hold other rows, and stay."
        return [note] if staying else []
    note = "Nothing was replaced: this file has no earlier import."
    if namesakes:
        note += f" A file of the same name came in as {ids_in_words(namesakes[-5:])}."
    return [f"{note} If it was moved or renamed, import it again with --replaces ID."]
