"""Builds the record of an import."""

from collections.abc import Sequence
from pathlib import Path

from oddsdesk.model.imports import TABLE_FEEDS, FileImport, ImportKind
from oddsdesk.model.records import Capture
from oddsdesk.model.speech import TRANSCRIPT, Transcript
from oddsdesk.model.tape import RECOVERED, Part, venue_of
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Transaction
from oddsdesk.services.ingest.changes import exchange
from oddsdesk.services.ingest.reports import ImportCounts


def record_of_captures(
    counts: ImportCounts, *, key: str, feed: str, name: str, digest: str, now: Instant
) -> FileImport:
    first_at, last_at = counts.span or (0, 0)
    return FileImport(
        key=key,
        kind="table" if feed in TABLE_FEEDS else "responses",
        feed=feed,
        name=name,
        path=None,
        digest=digest,
        size=counts.size,
        imported_at=now,
        first_at=first_at,
        last_at=last_at,
        captures=counts.captures,
        events=len(counts.events),
        prices=counts.prices,
        other_rows=counts.venue_rows.total(),
    )


def record_of_tape(
    parts: Sequence[Part], *, key: str, kind: ImportKind, feed: str, name: str, now: Instant
) -> FileImport:
    return FileImport(
        key=key,
        kind=kind,
        feed=feed,
        name=name,
        path=None,
        digest=key,
        imported_at=now,
        first_at=min((part.first_at for part in parts), default=0),
        last_at=max((part.last_at for part in parts), default=0),
        captures=1,
        other_rows=sum(part.row_count for part in parts),
    )


def record_recovered_capture(db: Transaction, key: str, capture: Capture, now: Instant) -> None:
    """Show a staged capture as an import of its own, so that it can be removed."""
    counts, feed = ImportCounts(), capture.parsed.feed
    counts.add(capture)
    record = db.file_imports.add(
        record_of_captures(
            counts, key=key, feed=feed, name=capture.origin, digest=capture.sha256, now=now
        )
    )
    db.file_imports.hold(record, stored_before=())
    exchange(db, [record], [], now)


def record_recovered_tape(db: Transaction, key: str, parts: Sequence[Part], now: Instant) -> None:
    """List a recording that the database had lost among the imports, so that it can be removed."""
    recording = db.recordings.get(key)
    if recording and recording.origin == RECOVERED and not db.file_imports.find(key=key):
        feed = venue_of(parts[0].market_id) if parts else ""
        db.file_imports.add(
            record_of_tape(parts, key=key, kind="stream", feed=feed, name=RECOVERED, now=now)
        )


def record_transcript(db: Transaction, path: Path, transcript: Transcript, now: Instant) -> None:
    """List a transcript's file among the imports, in place of any that it corrects."""
    corrected = db.file_imports.find(key=transcript.event_id, kind="transcript", state="active")
    record = FileImport(
        key=transcript.event_id,
        kind="transcript",
        feed=TRANSCRIPT,
        name=name_of(path),
        path=place_of(path),
        digest=transcript.capture or "",
        imported_at=now,
        captures=1,
        events=1,
        other_rows=transcript.slots,
    )
    replaced = {
        "state": "replaced",
        "changed_at": now,
        "replaced_by": db.file_imports.add(record).id,
    }
    db.file_imports.change([each.id for each in corrected], **replaced)


def name_of(path: Path) -> str:
    return _as_text(path.name)


def place_of(path: Path) -> str:
    """Return the same absolute path from whichever folder the file was named."""
    return _as_text(str(path.parent.resolve() / path.name))


def _as_text(name: str) -> str:
    """Escape a file's name, which need not be valid Unicode, for the database."""
    return name.encode(errors="backslashreplace").decode()
