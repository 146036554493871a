"""Finds the earlier imports that are versions of a file, by the rows they have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.imports import FileImport
from oddsdesk.services.context import Transaction

if TYPE_CHECKING:
    from oddsdesk.store.captures.import_rows import HeldRow


class EarlierVersions(NamedTuple):
    imports: list[FileImport]
    older_rows: set["HeldRow"]
    """The versions' rows from before the file begins, which a rolling log has merely dropped."""


def earlier_versions(
    db: Transaction, new: FileImport, named: Sequence[FileImport]
) -> EarlierVersions:
    """Find the other versions of a file, given those that it is known to replace.

    A version was saved in the same place, and the file has at least half of its rows, older ones
    aside. Where only the name is known to be the same, it must have more than half.
    """
    known = [new, *named]
    known_ids = {each.id for each in known}
    places = {(each.name, each.path) for each in known}
    candidates = [
        old
        for old in db.file_imports.find(state="active", kind=new.kind, feed=new.feed)
        if old.id not in known_ids
        and any(old.name == name and old.path in (path, None) for name, path in places)
        and (old.feed not in VENUES or any(old.read_as == each.read_as for each in known))
    ]
    found = EarlierVersions([], set())
    if not candidates:
        return found
    rows = db.file_imports.rows.of([*known, *candidates])
    subjects = {row.subject for each in known for row in rows[each.id]}
    begins_at = min((row.at for row in rows[new.id]), default=new.first_at)
    for old in candidates:
        common = {row for row in rows[old.id] if row.subject in subjects}
        older = {row for row in rows[old.id] - common if row.at < begins_at}
        others = len(rows[old.id]) - len(common) - len(older)
        is_version = len(common) > others or (old.path and common and len(common) == others)
        # To replace one whose other rows all stay or come again would change nothing.
        if is_version and not (older and rows[old.id] - older <= rows[new.id]):
            found.imports.append(old)
            found.older_rows.update(older)
    return found


def cut_short(
    db: Transaction, new: FileImport, beginnings: Sequence[FileImport]
) -> list[FileImport]:
    """Return the imports of a table's first bytes that hold a quote which the rest has changed."""
    shorter = [old for old in beginnings if old.size < new.size]
    if not shorter or (last := shorter[-1]).read_as != new.read_as:
        return []
    if last.stated_at != new.stated_at and last.row_times == "{}":
        return []  # Its rows without a time were given another.
    rows = db.file_imports.rows.of([new, last])
    return [] if rows[last.id] <= rows[new.id] else [o for o in shorter if o.size == last.size]
