"""Writes an import hidden, in short transactions, and makes it visible in one more."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Table, delete, exists, or_, select, update

from oddsdesk.model.imports import FileImport
from oddsdesk.model.names import fold
from oddsdesk.model.records import Capture, KeptOut
from oddsdesk.model.time import Instant
from oddsdesk.store.captures.file_imports import is_visible_copy
from oddsdesk.store.core.import_tables import IS_KEPT, file_imports, import_captures
from oddsdesk.store.core.rows import Queries, as_json, in_chunks
from oddsdesk.store.core.tables import captures, imports
from oddsdesk.store.markets.contract_records import record_rows
from oddsdesk.store.markets.tables import catalogue_queue, contract_records
from oddsdesk.store.markets.venue_states import CATALOGUE_PAGES
from oddsdesk.store.odds.events import Events
from oddsdesk.store.odds.tables import kept_out, listings, scopes, snapshots, sport_titles, tallies

_FACTS = (sport_titles, listings, snapshots, tallies, kept_out, contract_records, catalogue_queue)
_WRITTEN_AT_ONCE = 5000
_SWEPT_AT_ONCE = 100
_ADD_CAPTURE = captures.insert().returning(captures.c.id)
_encode = msgspec.json.Encoder().encode

StagedRows = list[tuple[Table, dict[str, Any]]]


class Staging(Queries):
    def begin(self, import_id: str, now: Instant) -> None:
        self._insert(imports, [{"id": import_id, "touched_at": now}])

    def touch(self, import_id: str, now: Instant) -> bool:
        """Mark the import as running. Return False if another process has already given it up."""
        touched = update(imports).where(imports.c.id == import_id).values(touched_at=now)
        return self.connection.execute(touched).rowcount == 1

    def add(self, import_id: str, batch: Sequence[Capture], now: Instant) -> Iterator[StagedRows]:
        """Record the captures, and return their rows in batches of one transaction each."""
        ids = [self._add_capture(import_id, capture, now) for capture in batch]
        facts = (fact for pair in zip(ids, batch, strict=True) for fact in _facts(*pair))
        return in_chunks(facts, _WRITTEN_AT_ONCE)

    def write(self, part: StagedRows) -> None:
        for table in _FACTS:
            self._insert(table, [row for its_table, row in part if its_table is table])
        names = scopes.c.keys()
        keys = {tuple(row[name] for name in names) for table, row in part if table is snapshots}
        self._insert_new(scopes, [dict(zip(names, key, strict=True)) for key in keys])

    def add_answer(self, capture: Capture, now: Instant, *, is_catalogue: bool) -> None:
        """Store a venue's live response as visible at once. The caller stores its listings."""
        capture_id = self._add_capture(CATALOGUE_PAGES if is_catalogue else "live", capture, now)
        self.write(list(_facts(capture_id, capture, queue_listings=False)))
        shown = update(captures).where(captures.c.id == capture_id).values(visible=True)
        self.connection.execute(shown)

    def publish(self, import_id: str) -> None:
        """Show what was fetched, unless another process has stored the same meanwhile."""
        mine = captures.c.import_id == import_id
        has_a_copy = exists().where(is_visible_copy(captures.alias("other")))
        self.connection.execute(update(captures).where(mine, ~has_a_copy).values(visible=True))
        Events(self.connection).derive(self._events_of(mine))

    def has_news(self, import_id: str) -> bool:
        """Whether the import has staged a capture of which there is no visible copy."""
        has_a_copy = exists().where(is_visible_copy(captures.alias("other")))
        news = select(captures.c.id).where(captures.c.import_id == import_id, ~has_a_copy)
        return self.connection.scalar(news.limit(1)) is not None

    def note(self, sha256: str, entries: Sequence[KeptOut]) -> None:
        """Add to a visible capture the exclusions that it does not have yet."""
        held = select(captures.c.id).where(captures.c.sha256 == sha256, captures.c.visible)
        capture_id = self.connection.scalar(held.order_by(captures.c.captured_at).limit(1))
        if capture_id is None:
            return
        noted = select(kept_out.c.file_line, kept_out.c.detail).filter_by(capture_id=capture_id)
        known = {tuple(row) for row in self.connection.execute(noted)}
        new = (entry for entry in entries if (entry.file_line, entry.detail) not in known)
        self._insert(kept_out, [{"capture_id": capture_id, **entry._asdict()} for entry in new])

    def contradicts_a_version(self, record: FileImport) -> bool:
        """Whether an earlier import from its path has other prices for a source and moment."""
        files, members = file_imports.c, import_captures.c
        versions = (
            select(members.capture_id)
            .join(file_imports)
            .where(files.name == record.name, files.state == "active")
            .where(or_(files.path == record.path, files.path.is_(None)))
        )
        if self.connection.scalar(versions.limit(1)) is None:
            return False
        new, old = snapshots.alias("new"), snapshots.alias("old")
        mine = select(captures.c.id).where(captures.c.import_id == record.key)
        key = (*scopes.c.keys(), "known_at")
        # The sum keeps the planner from probing once for each version.
        differing = exists().where(
            *(old.c[name] == new.c[name] for name in key),
            old.c.quotes != new.c.quotes,
            (old.c.capture_id + 0).in_(versions),
        )
        found = select(new.c.capture_id).where(new.c.capture_id.in_(mine), differing)
        return self.connection.scalar(found.limit(1)) is not None

    def give_up(self, import_id: str) -> None:
        self.connection.execute(delete(imports).where(imports.c.id == import_id))

    def give_up_quiet(self, before: Instant) -> None:
        self.connection.execute(delete(imports).where(imports.c.touched_at < before))

    def unfinished(self) -> int:
        """Count the imports that are under way or were cut short."""
        hidden = select(captures.c.import_id).where(~IS_KEPT).distinct()
        return len(self.connection.scalars(hidden).all())

    def sweep(self, import_id: str | None, *, of_finished: bool) -> list[str] | None:
        """Delete a batch of abandoned captures. Return the hashes now unused, or None when done."""
        whose = captures.c.import_id == import_id
        if of_finished:
            whose |= captures.c.import_id.in_(select(file_imports.c.key))
        rubbish = self.connection.execute(
            select(captures.c.id, captures.c.sha256, captures.c.pruned_at)
            .where(~IS_KEPT, captures.c.import_id.not_in(select(imports.c.id)))
            .where(whose)
            .limit(_SWEPT_AT_ONCE)
        ).all()
        if not rubbish:
            return None
        ids = [row.id for row in rubbish]
        hashes = {row.sha256 for row in rubbish if row.pruned_at is None}
        touched = self._events_of(captures.c.id.in_(ids))
        for table in _FACTS:
            self.connection.execute(delete(table).where(table.c.capture_id.in_(ids)))
        self.connection.execute(delete(captures).where(captures.c.id.in_(ids)))
        used = exists().where(*(snapshots.c[key.name] == key for key in scopes.c))
        for chunk in in_chunks(touched):
            self.connection.execute(delete(scopes).where(scopes.c.event_id.in_(chunk), ~used))
        needed = select(captures.c.sha256).where(
            captures.c.sha256.in_(hashes), captures.c.pruned_at.is_(None)
        )
        return sorted(hashes - set(self.connection.scalars(needed)))

    def _add_capture(self, import_id: str, capture: Capture, now: Instant) -> int:
        if capture.is_continued:
            its = select(captures.c.id).filter_by(import_id=import_id, sha256=capture.sha256)
            return int(self.connection.execute(its).scalar_one())
        parsed = capture.parsed
        row = {
            "sha256": capture.sha256,
            "feed": parsed.feed,
            "captured_at": parsed.captured_at,
            "time_is_guessed": parsed.time_is_guessed,
            "stored_at": now,
            "origin": capture.origin,
            "read_as": capture.read_as,
            "size": parsed.size,
            "roster_of": parsed.event_list_of,
            "roster_is_whole": parsed.event_list_is_whole,
            "import_id": import_id,
            "visible": False,
        }
        added = self.connection.execute(_ADD_CAPTURE, row)
        return int(added.scalar_one())

    def _events_of(self, condition: ColumnElement[bool]) -> set[str]:
        listed = select(listings.c.event_id).join(captures).where(condition).distinct()
        return set(self.connection.scalars(listed))


def _facts(
    capture_id: int, capture: Capture, *, queue_listings: bool = True
) -> Iterator[tuple[Table, dict[str, Any]]]:
    own, parsed = {"capture_id": capture_id}, capture.parsed
    for table, records in (
        (sport_titles, parsed.sports),
        (tallies, capture.tallies),
        (kept_out, capture.kept_out),
    ):
        yield from ((table, own | record._asdict()) for record in records)
    for listing in parsed.listings:
        yield listings, own | asdict(listing) | {"search_text": fold(listing.name)}
    for snapshot in parsed.snapshots:
        yield snapshots, own | asdict(snapshot) | {"quotes": _encode(snapshot.quotes).decode()}
    if facts := parsed.venue:
        yield from ((contract_records, own | row) for row in record_rows(facts, parsed.captured_at))
        for part in facts.listings() if queue_listings else ():
            yield catalogue_queue, own | {"body": as_json(part)}
