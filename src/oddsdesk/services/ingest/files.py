"""Imports saved files."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import msgspec

from oddsdesk.disk import require_regular_file
from oddsdesk.feeds.saved import read_saved
from oddsdesk.model.feeds import OWN_CSV
from oddsdesk.model.imports import TABLE_FEEDS, FileImport, digest_of
from oddsdesk.model.records import Capture, KnownCapture
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.responses import (
    MAX_BAD_ROWS_KEPT,
    BadRow,
    Changed,
    ParsedResponse,
    ReadOptions,
    Unreadable,
)
from oddsdesk.services.answers import Progress
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.ingest.archives import ArchiveFile, archive_file
from oddsdesk.services.ingest.batches import ImportBatch, import_batch
from oddsdesk.services.ingest.bets import take_bets
from oddsdesk.services.ingest.captures import bad_rows_kept, capture_of, parts_of
from oddsdesk.services.ingest.changes import Change, exchange
from oddsdesk.services.ingest.earlier_tables import beginnings, versions_of
from oddsdesk.services.ingest.options import ImportOptions
from oddsdesk.services.ingest.records import name_of, place_of, record_of_captures
from oddsdesk.services.ingest.replacing import LargeLoss, put_into_effect
from oddsdesk.services.ingest.reports import FileReport, Totals, report_of
from oddsdesk.services.ingest.tapes import import_tape
from oddsdesk.services.ingest.venue_files import subject_named
from oddsdesk.services.ingest.versions import cut_short
from oddsdesk.venues.registry import adapters
from oddsdesk.venues.responses import VenueParser

__all__ = ["ImportOptions", "import_file"]

_OTHER_PRICES = (
    "An earlier version of this file has other prices for the same source and moment, and answers "
    "may use either. Import it again with --replace to keep only this one."
)


def import_file(
    context: Context, path: Path, options: ImportOptions, progress: Progress | None = None
) -> FileReport:
    """Import one file whole. A refused file, like a dry run, stores nothing."""
    read_options = replace(
        options.for_reading(context.clock()),
        versions_of=partial(versions_of, context, path, options),
        is_correction=options.reads_anew,
        is_streamed=True,
        progress=lambda share: progress(round(share * 1000), 1000) if progress else None,
    )
    totals = Totals()
    require_regular_file(path)
    try:
        archive = archive_file(context, path, options)
        if options.market_id and not archive:
            read_options = replace(read_options, subject=subject_named(context, options.market_id))
        with archive.stream() if archive and archive.archive.frames else path.open("rb") as file:
            change = import_tape(context, file, path, options, totals, progress)
            if change is None:
                capture_file = _CaptureFile(context, path, options, read_options, totals, archive)
                change = capture_file.take(file, progress)
    except Unreadable as error:
        code: Code = "upstream_changed" if Changed.OPENING in str(error) else "invalid_argument"
        raise Refusal(code, f"{path} {error}. Nothing of it was stored.") from None
    except LargeLoss as loss:
        raise Refusal(
            "invalid_argument",
            f"{path} {loss}.{_first_refused(totals)} Nothing was changed. Correct the file, or "
            "pass --force to replace anyway.",
        ) from None
    except OSError as error:
        raise Refusal("internal", f"{path} was not imported: {error.strerror}.") from None
    return report_of(path, totals, change, dry_run=options.dry_run)


def _first_refused(totals: Totals) -> str:
    if not totals.bad_rows:
        return ""
    line, why = totals.bad_rows[0]
    return f" {totals.bad_row_count:,} row(s) were refused. In line {line}, {why}."


@dataclass
class _CaptureFile:
    """Imports a table, a saved response or a series of responses."""

    context: Context
    path: Path
    options: ImportOptions
    read_options: ReadOptions
    totals: Totals
    archive: ArchiveFile | None
    hashes: set[str] = field(default_factory=set)
    stored_before: set[int] = field(default_factory=set)
    table: ParsedResponse | None = None
    """The parsed file, if it is the user's own table."""
    begins_with: list[FileImport] = field(default_factory=list)
    """The imports whose bytes that table begins with."""

    @property
    def read_as(self) -> str:
        if subject := self.read_options.subject:
            return f"{subject.market_id} {subject.outcome}"
        return self.options.in_words

    def take(self, file: BinaryIO, progress: Progress | None) -> Change:
        totals, options, size = self.totals, self.options, self.path.stat().st_size
        with import_batch(self.context, dry_run=options.dry_run, anew=options.reads_anew) as batch:
            for capture in self._captures(file, batch):
                self._take(capture, batch)
                if progress and not (capture.parsed.file or self.archive):
                    progress(size if file.closed else file.tell(), size)
            if totals.bets:
                return Change()
            if totals.bad_rows and not totals.has_facts:
                line, why = totals.bad_rows[0]
                raise Unreadable(f"has no usable row. In line {line}, {why}")
            with batch.publishing() as db:
                change = self._publish(db, self._record(batch.id))
        return change

    def _captures(self, file: BinaryIO, batch: ImportBatch) -> Iterator[Capture]:
        """Yield the file's captures, noting each unreadable line on the capture before it.

        That stays the same as a series grows. Lines before any capture go on the first.
        """
        from oddsdesk.feeds.bets.histories import BetHistories  # Only an import needs it.

        totals, name = self.totals, name_of(self.path)
        unplaced: list[BadRow] = []
        last: Capture | None = None
        options = self.read_options
        histories = BetHistories(
            options, [its for each in adapters() for its in each.bet_layouts()]
        )
        saved = read_saved(file, options, VenueParser(options), histories=histories)
        for item in self.archive.responses(options) if self.archive else saved:
            if isinstance(item, BadRow):
                totals.refuse([item])
                if totals.bad_row_count <= MAX_BAD_ROWS_KEPT:
                    unplaced.append(item)
            elif item.bets:
                totals.see(item)
                totals.bets = take_bets(self.context, item.bets, dry_run=self.options.dry_run)
            else:
                if item.feed == OWN_CSV and item.file:
                    self.table, self.begins_with = item, beginnings(self.context, item.file)
                totals.see(item)
                last = capture_of(item, name, self.read_as)
                yield last
            if last and unplaced:
                batch.note(last.sha256, bad_rows_kept(unplaced, last.parsed.captured_at))
                unplaced = []

    def _take(self, capture: Capture, batch: ImportBatch) -> None:
        if capture.sha256 in self.hashes:
            self.totals.held += 1
            return
        self.hashes.add(capture.sha256)
        earlier = None if self.options.reads_anew else self._stored_before(capture)
        if earlier:
            self.stored_before.add(earlier.id)
            self.totals.held += 1
        for part in chain([capture], parts_of(capture)):
            self.totals.has_facts |= bool(part.parsed.listings)
            self.totals.whole.add(part)
            if not earlier:
                batch.add(part)
                self.totals.take(part)

    def _stored_before(self, capture: Capture) -> KnownCapture | None:
        parsed, store = capture.parsed, self.context.store
        with store.read() as db:
            known = db.captures.known(capture.sha256)
        if not known:
            return self._with_another_ending(capture) if len(self.hashes) == 1 else None
        if not self.options.dry_run:
            if any(earlier.pruned for earlier in known):
                with store.write() as db:
                    db.captures.mark_restored(capture.sha256, self.context.clock())
            store.files.put(capture.sha256, parsed.content)
        if parsed.venue and parsed.venue.records:  # Every market's empty book has the same bytes.
            with store.read() as db:
                known = db.captures.known_of(capture.sha256, parsed.venue.records[0].market_id)
            if not known:
                self.totals.note(
                    "Another market has the same response. --replace would remove that one's."
                )
                return None
        repeats = (
            e for e in known if parsed.time_is_guessed or e.captured_at == parsed.captured_at
        )
        repeat = next(repeats, None)
        if parsed.venue and not repeat:
            return None
        if all(earlier.read_as != capture.read_as for earlier in known):
            self.totals.note("It was imported before with other options. --replace reads it anew.")
            return repeat or known[0]
        return repeat

    def _with_another_ending(self, capture: Capture) -> KnownCapture | None:
        """Find the capture with another line ending, which a one-line series is stored with."""
        parsed = capture.parsed
        if parsed.feed in TABLE_FEEDS or parsed.time_is_guessed:
            return None
        line = parsed.raw.strip()
        hashes = (hashlib.sha256(line + ending).hexdigest() for ending in (b"", b"\n", b"\r\n"))
        with self.context.store.read() as db:
            known = [each for sha256 in hashes for each in db.captures.known(sha256)]
        same = parsed.captured_at, capture.read_as
        return next((each for each in known if (each.captured_at, each.read_as) == same), None)

    def _record(self, key: str) -> FileImport:
        record = record_of_captures(
            self.totals.whole,
            key=key,
            feed=self.totals.feed,
            name=name_of(self.path),
            digest=digest_of(self.hashes),
            now=self.read_options.now,
        )
        return replace(
            record,
            path=place_of(self.path),
            read_as=self.read_as,
            stated_at=self.options.captured_at,
            row_times=msgspec.json.encode(self.table.row_times).decode() if self.table else "",
            refused_rows=self.totals.bad_row_count,
        )

    def _publish(self, db: Transaction, record: FileImport) -> Change:
        anew = self.options.reads_anew
        same = db.file_imports.find(name=record.name, digest=record.digest, state="active")
        same = [old for old in same if old.path in (record.path, None)]
        if same and not anew and not db.staging.has_news(record.key):
            return Change(coming=same[-1:])
        contradicts = self.table and not anew and db.staging.contradicts_a_version(record)
        record = db.file_imports.add(record)
        if not db.file_imports.hold(record, self.stored_before):
            raise Refusal("internal", "Part of this file was purged meanwhile. Import it again.")
        if anew or not self.table:
            return put_into_effect(db, record, self.options)
        tables = db.file_imports.find(name=record.name, path=record.path, state="active")
        cut = cut_short(db, record, [old for old in self.begins_with if old in tables])
        change = exchange(db, [record], cut, record.imported_at)
        if cut:
            self.totals.note("The earlier import ended in mid-quote, and this file has the rest.")
        if contradicts and not cut:
            self.totals.note(_OTHER_PRICES)
        return change
