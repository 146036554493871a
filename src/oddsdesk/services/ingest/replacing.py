"""Which earlier imports a file replaces, and when replacing them would lose too much."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.imports import FileImport
from oddsdesk.model.refusal import Refusal
from oddsdesk.services.ingest.changes import Change, exchange
from oddsdesk.services.ingest.options import ImportOptions

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

LARGE_LOSS = 0.2
"""The share of an import's rows or events that a replacement may drop without being forced."""


class LargeLoss(Exception):
    """A replacement would drop too much. The message completes "The file ..."."""


def require_import(db: "Transaction", import_id: int) -> FileImport:
    if not (0 < import_id < 2**63 and (found := db.file_imports.find(id=import_id))):
        raise Refusal(
            "not_found", f"There is no import {import_id}. `oddsdesk imports` lists them."
        )
    return found[0]


def put_into_effect(db: "Transaction", new: FileImport, options: ImportOptions) -> Change:
    """Show a recorded import, in place of those that the options say it replaces."""
    going = _replaced(db, new, options)
    change = exchange(db, [new], going, new.imported_at)
    if going and not options.force:
        _refuse_large_loss(new, change)
    if options.replace and not options.replaces:
        change.notes += _notes(db, new, going)
    return change


def ids_in_words(records: Sequence[FileImport]) -> str:
    ids = [str(each.id) for each in records]
    return f"import {ids[0]}" if len(ids) == 1 else f"imports {', '.join(ids[:-1])} and {ids[-1]}"


def _replaced(db: "Transaction", new: FileImport, options: ImportOptions) -> list[FileImport]:
    if options.replaces:
        named = [_replaceable(db, new, import_id) for import_id in sorted(set(options.replaces))]
    elif options.replace:
        named = _same_file(db, new)
    else:
        return []
    found = {each.id: each for each in named}
    for each in named:
        found |= {old.id: old for old in _others(db, new, name=each.name) if _grew_into(old, each)}
    return [found[key] for key in sorted(found)]


def _replaceable(db: "Transaction", new: FileImport, import_id: int) -> FileImport:
    if import_id == new.id:
        raise Refusal("not_found", f"There is no other import {import_id} to replace.")
    named = require_import(db, import_id)
    if named.state != "active":
        raise Refusal("invalid_argument", f"Import {import_id} is {named.state} already.")
    if named.kind == "transcript":
        raise Refusal("invalid_argument", f"Import {import_id} is a transcript, and this is not.")
    return named


def _same_file(db: "Transaction", new: FileImport) -> list[FileImport]:
    """Return the imports of the same content, and the last import from the same path."""
    copies = _others(db, new, digest=new.digest)
    at_path = [old for old in _others(db, new, name=new.name) if old.path == new.path]
    if new.feed in VENUES and copies:  # Every market's empty book has the same bytes.
        return [old for old in copies if old.path == new.path] or copies
    last = [old for old in at_path if (old.kind, old.feed) == (new.kind, new.feed)][-1:]
    return [*copies, *last]


def _grew_into(old: FileImport, later: FileImport) -> bool:
    """Whether `old` is an earlier version, rather than other data once saved at the same path."""
    return (
        old.id < later.id
        and old.path is not None
        and (old.path, old.kind, old.feed) == (later.path, later.kind, later.feed)
        and (old.feed not in VENUES or old.read_as == later.read_as)
        and later.first_at <= old.first_at <= old.last_at <= later.last_at
    )


def _others(db: "Transaction", new: FileImport, **columns: object) -> list[FileImport]:
    found = db.file_imports.find(state="active", **columns)
    return [each for each in found if each.id != new.id and each.kind != "transcript"]


def _refuse_large_loss(new: FileImport, change: Change) -> None:
    rows = max(each.row_count for each in change.going)
    events = max(each.events for each in change.going)
    newly_refused = new.refused_rows - max(each.refused_rows for each in change.going)
    is_same_content = all(each.digest == new.digest for each in change.going)
    if rows - new.row_count > LARGE_LOSS * rows:
        loss = f"it has {new.row_count:,} usable rows in place of {rows:,}"
    elif min(newly_refused, change.removed["prices"]) > LARGE_LOSS * rows:
        loss = f"{change.removed['prices']:,} of the earlier prices would go"
    elif change.unmatched_events > LARGE_LOSS * events and not is_same_content:
        loss = f"it lacks {change.unmatched_events:,} of the earlier events"
    else:
        return
    raise LargeLoss(f"would replace {ids_in_words(change.going)}, but {loss}")


def _notes(db: "Transaction", new: FileImport, going: Sequence[FileImport]) -> list[str]:
    namesakes = _others(db, new, name=new.name)
    if going:
        staying = [each for each in namesakes if each.path == new.path]
        note = f"{len(staying):,} other import(s) from this path cover other times, and stay."
        return [note] if staying else []
    note = "Nothing was replaced: this file has no earlier import."
    if namesakes:
        note += f" A file of the same name came in as {ids_in_words(namesakes[-5:])}."
    return [f"{note} If it was moved or renamed, import it again with --replaces ID."]
