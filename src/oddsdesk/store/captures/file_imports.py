"""Stores the records of imported files, and which captures each of them holds."""

from collections.abc import Collection
from dataclasses import asdict, replace

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    delete,
    exists,
    func,
    literal,
    or_,
    select,
    update,
)

from oddsdesk.model.contracts import VENUES
from oddsdesk.model.imports import EXCERPT, FileImport
from oddsdesk.store.captures.import_rows import ImportRows
from oddsdesk.store.core.import_tables import IS_KEPT, file_imports, import_captures
from oddsdesk.store.core.rows import Queries, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.gate.tables import citations

_files, _members = file_imports.c, import_captures.c


class FileImports(Queries):
    @property
    def rows(self) -> ImportRows:
        return ImportRows(self.connection)

    def add(self, record: FileImport) -> FileImport:
        """Store an import, numbered under the write lock. A sequence would skip at a dry run."""
        numbered = replace(
            record, id=(self.connection.scalar(select(func.max(_files.id))) or 0) + 1
        )
        self._insert(file_imports, [asdict(numbered)])
        return numbered

    def change(self, ids: Collection[int], **columns: object) -> None:
        for chunk in in_chunks(ids):
            self.connection.execute(update(file_imports).where(_files.id.in_(chunk)), columns)

    def find(self, **columns: object) -> list[FileImport]:
        """Return the imports that have these values, oldest first."""
        found = select(file_imports).filter_by(**columns).order_by(_files.id)
        return [FileImport(**row._asdict()) for row in self.connection.execute(found)]

    def next_turn(self) -> int:
        return (self.connection.scalar(select(func.max(_files.turn))) or 0) + 1

    def join_families(self, families: Collection[int], family: int) -> None:
        joined = update(file_imports).where(_files.family.in_(families), _files.family != 0)
        self.connection.execute(joined, {"family": family})

    def hold(self, record: FileImport, stored_before: Collection[int]) -> bool:
        """Attach the import's captures to it. Return False if an earlier one has been purged."""
        wanted = select(literal(record.id), captures.c.id)
        insert = import_captures.insert()
        names = ["import_id", "capture_id"]
        own = wanted.where(captures.c.import_id == record.key)
        self.connection.execute(insert.from_select(names, own))
        for chunk in in_chunks(stored_before):
            held = insert.from_select(names, wanted.where(captures.c.id.in_(chunk)))
            if len(self.connection.execute(held.returning(_members.capture_id)).all()) < len(chunk):
                return False
        return True

    def release(self, import_id: int) -> list[int]:
        """Give up the import's captures, and return the hidden ones that no other import holds."""
        others = _members.capture_id == captures.c.id, _members.import_id != import_id
        only_its = _captures_of([import_id]).where(
            ~captures.c.visible, ~exists().where(*others).correlate(captures)
        )
        released = list(self.connection.scalars(only_its))
        self.connection.execute(delete(import_captures).where(_members.import_id == import_id))
        return released

    def prefer_visible_copies(self, import_id: int) -> None:
        """Hold the visible copy of each hidden capture that has one, so that none counts twice."""
        other = captures.alias("other")
        copy = select(func.min(other.c.id)).where(is_visible_copy(other), _is_wanted(other))
        found = _captures_of([import_id]).add_columns(copy.scalar_subquery())
        for hidden, visible in self.connection.execute(found.where(~captures.c.visible)).all():
            if visible is not None:
                its_row = delete(import_captures).filter_by(import_id=import_id, capture_id=hidden)
                self.connection.execute(its_row)
                self._insert_new(import_captures, [{"import_id": import_id, "capture_id": visible}])

    def hidden_captures(self, ids: Collection[int]) -> list[int]:
        return list(self.connection.scalars(_captures_of(ids).where(~captures.c.visible)))

    def unwanted_captures(self, ids: Collection[int]) -> list[int]:
        """Return these imports' visible captures that no active import holds."""
        found = _captures_of(ids).where(captures.c.visible, ~_is_wanted(captures))
        return list(self.connection.scalars(found))

    def proposals_citing(self, ids: Collection[int]) -> list[str]:
        hashes = _captures_of(ids).with_only_columns(captures.c.sha256)
        citing = select(citations.c.proposal_id).where(citations.c.sha256.in_(hashes))
        return sorted(self.connection.scalars(citing.distinct()))

    def proposals_without_evidence(self) -> set[str]:
        """Return the proposals that cite a capture which the next sweep would delete."""
        its = captures.c.sha256 == citations.c.sha256
        citing = select(citations.c.proposal_id).where(
            exists().where(its), ~exists().where(its, IS_KEPT)
        )
        return set(self.connection.scalars(citing))


def is_visible_copy(other: FromClause) -> ColumnElement[bool]:
    """Whether `other`, an alias of `captures`, is the same observation as a row of `captures`."""
    return (
        (other.c.sha256 == captures.c.sha256)
        & other.c.visible
        & (other.c.read_as != EXCERPT)
        & (captures.c.read_as != EXCERPT)
        & or_(other.c.captured_at == captures.c.captured_at, captures.c.time_is_guessed)
        & or_(other.c.read_as == captures.c.read_as, captures.c.feed.not_in(VENUES))
    )


def _captures_of(ids: Collection[int]) -> Select[int]:
    theirs = select(_members.capture_id).where(_members.import_id.in_(ids))
    return select(captures.c.id).where(captures.c.id.in_(theirs))


def _is_wanted(capture: FromClause) -> ColumnElement[bool]:
    """Whether an active import holds the capture, or the desk fetched it itself."""
    is_from_a_file = exists().where(_files.key == capture.c.import_id).correlate(capture)
    is_held = (
        exists()
        .where(_members.capture_id == capture.c.id, _members.import_id == _files.id)
        .where(_files.state == "active")
        .correlate(capture)
    )
    return is_held | ~is_from_a_file
