"""Importing saved files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, BinaryIO, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.disk import require_regular_file
from oddsdesk.feeds.saved import read_saved
from oddsdesk.feeds.saved_streams import survey
from oddsdesk.model.readings import (
    BadRow,
    Changed,
    DateOrder,
    OddsFormat,
    Reading,
    ReadOptions,
    Unreadable,
)
from oddsdesk.model.records import Capture
from oddsdesk.model.refusal import Code, Refusal
from oddsdesk.model.sources import OWN_CSV
from oddsdesk.model.time import CLOCK_SKEW, Instant
from oddsdesk.services.answers import AnyCase, Arguments, Progress, Time
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.bundles import import_bundle, is_bundle
from oddsdesk.services.ingest.captures import MAX_BAD_ROWS_KEPT, bad_rows_kept, capture_of
from oddsdesk.services.ingest.intake import Intake, intake
from oddsdesk.services.ingest.streams import Taped, import_stream
from oddsdesk.services.ingest.venue_files import subject_named, venue_rows

ROWS_REPORTED = 100


class ImportOptions(Arguments):
    captured_at: Time | None = None
    odds_format: Annotated[OddsFormat, AnyCase] | None = None
    timezone: str | None = Field(None, max_length=100)
    date_order: Annotated[DateOrder, AnyCase] | None = None
    market_id: str | None = Field(None, max_length=1000)
    replace: bool = False
    yes_prices: bool = False


class RefusedRow(TypedDict):
    file: str
    line: int
    reason: str


class FileReport(TypedDict):
    file: str
    status: Literal["imported", "unchanged"]
    feed: str
    captures: int
    captures_already_held: int
    events: int
    quotes: int
    prices: int
    venue_rows: dict[str, int]
    quotes_kept_out: dict[str, int]
    refused_row_count: int
    refused_rows: list[RefusedRow]
    notes: list[str]


@dataclass
class _Totals:
    feed: str = ""
    captures: int = 0
    held: int = 0
    quotes: int = 0
    prices: int = 0
    bad_row_count: int = 0
    has_facts: bool = False
    events: set[str] = field(default_factory=set)
    kept_out: Counter[str] = field(default_factory=Counter)
    venue_rows: Counter[str] = field(default_factory=Counter)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)

    def refuse(self, rows: list[BadRow]) -> None:
        self.bad_row_count += len(rows)
        self.bad_rows += rows[: ROWS_REPORTED - len(self.bad_rows)]

    def see(self, reading: Reading) -> None:
        self.feed = reading.feed
        self.has_facts |= bool(reading.listings or reading.sports or venue_rows(reading))
        self.notes |= dict.fromkeys(reading.notes)

    def take(self, capture: Capture) -> None:
        self.captures += 1
        self.venue_rows += venue_rows(capture.reading)
        self.events.update(listing.event_id for listing in capture.reading.listings)
        self.quotes += sum(tally.quotes for tally in capture.tallies)
        self.prices += sum(tally.prices for tally in capture.tallies)
        self.kept_out.update(entry.reason for entry in capture.kept_out if entry.event_id)


def import_file(
    context: Context, path: Path, options: ImportOptions, progress: Progress | None = None
) -> FileReport:
    """A refused file stores nothing."""
    read_options = _read_options(options, context.clock())
    if options.market_id:
        read_options = replace(read_options, subject=subject_named(context, options.market_id))
    totals = _Totals()
    try:
        if taped := _import_tape(context, path, options, progress):
            return _tape_report(path, taped)
        with _open(path) as file, intake(context, replace=options.replace) as taking:
            seen: set[str] = set()
            size = path.stat().st_size
            for capture in _captures(file, path.name, options, read_options, totals, taking):
                if capture.sha256 in seen or (
                    not options.replace and _is_held(context, capture, totals)
                ):
                    totals.held += 1
                else:
                    taking.add(capture)
                    totals.take(capture)
                seen.add(capture.sha256)
                if progress:
                    progress(size if file.closed else file.tell(), size)
            if totals.bad_rows and not totals.has_facts:
                line, why = totals.bad_rows[0]
                raise Unreadable(f"has no usable row. In line {line}, {why}")
            if totals.feed == OWN_CSV and totals.captures:
                _note_other_versions(taking, options.replace, totals)
    except Unreadable as error:
        code: Code = "upstream_changed" if Changed.OPENING in str(error) else "invalid_argument"
        raise Refusal(code, f"{path} {error}. Nothing of it was stored.") from None
    except OSError as error:
        raise Refusal("internal", f"{path} was not imported: {error.strerror}.") from None
    return _report(path, totals)


def _import_tape(
    context: Context, path: Path, options: ImportOptions, progress: Progress | None
) -> Taped | None:
    """None for a file that is neither a saved stream nor a replay bundle."""
    with _open(path) as file:
        if is_bundle(file):
            return import_bundle(context, file, path.name, replace=options.replace)
        if (found := survey(file)) is None:
            return None
        if options.yes_prices and found.yes_prices is False:
            raise Unreadable("has crossed books if its NO side is read at YES prices")
        found.yes_prices = options.yes_prices or found.yes_prices
        return import_stream(
            *(context, file, path.name, found),
            captured_at=options.captured_at,
            replace=options.replace,
            progress=progress,
        )


def _tape_report(path: Path, taped: Taped) -> FileReport:
    totals = _Totals(taped.feed, int(taped.is_new), int(not taped.is_new))
    totals.venue_rows, totals.notes = taped.counts, dict.fromkeys(taped.notes)
    totals.bad_rows, totals.bad_row_count = taped.bad_rows, taped.bad_row_count
    return _report(path, totals)


def _open(path: Path) -> BinaryIO:
    require_regular_file(path)
    return path.open("rb")


def _read_options(options: ImportOptions, now: Instant) -> ReadOptions:
    if options.captured_at is not None and options.captured_at > now + CLOCK_SKEW:
        raise Refusal("invalid_argument", "The capture time is in the future.")
    try:
        zone: tzinfo | None = ZoneInfo(options.timezone) if options.timezone else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(
            "invalid_argument", "The time zone is unknown. Use a name such as America/New_York."
        ) from None
    return ReadOptions(now, options.captured_at, options.odds_format, zone, options.date_order)


def _captures(
    file: BinaryIO,
    name: str,
    options: ImportOptions,
    read_options: ReadOptions,
    totals: _Totals,
    taking: Intake,
) -> Iterator[Capture]:
    """A series line that cannot be read has no capture, so it is noted on the one before it.

    That stays the same as the series grows. Lines before any capture go on the first.
    """
    read_as = " ".join(filter(None, (options.odds_format, options.timezone, options.date_order)))
    if subject := read_options.subject:
        read_as = f"{subject.market_id} {subject.outcome}"
    unplaced: list[BadRow] = []
    last: Capture | None = None
    for item in read_saved(file, read_options):
        if isinstance(item, BadRow):
            totals.refuse([item])
            if totals.bad_row_count <= MAX_BAD_ROWS_KEPT:
                unplaced.append(item)
        else:
            totals.see(item)
            totals.refuse(item.bad_rows)
            last = capture_of(item, name, read_as)
            yield last
        if last and unplaced:
            taking.note(last.sha256, bad_rows_kept(unplaced, last.reading.captured_at))
            unplaced = []


def _note_other_versions(taking: Intake, replace: bool, totals: _Totals) -> None:
    """A sheet that was corrected has other bytes, so its hash does not find its earlier import."""
    taking.flush()
    with taking.step() as db:
        versions = db.staging.other_versions(taking.id)
    if replace and versions:
        taking.supersedes = list(versions)
        totals.notes[f"It replaces {len(versions)} earlier version(s) of this file."] = None
    elif any(versions.values()):
        note = (
            "An earlier version of this file has other prices for the same source and moment, "
            "and answers may use either. Import it again with --replace to keep only this one."
        )
        totals.notes[note] = None


def _is_held(context: Context, capture: Capture, totals: _Totals) -> bool:
    reading = capture.reading
    with context.store.read() as db:
        known = db.captures.known(capture.sha256)
    if not known:
        return False
    if any(earlier.pruned for earlier in known):
        with context.store.write() as db:
            db.captures.mark_restored(capture.sha256, context.clock())
    context.store.files.put(capture.sha256, reading.raw)
    if reading.venue and reading.venue.records:  # Every market's empty book has the same bytes.
        with context.store.read() as db:
            known = db.captures.known_of(capture.sha256, reading.venue.records[0].market_id)
        if not known:
            note = "Another market has the same response. --replace would remove that one's."
            totals.notes[note] = None
            return False
    is_repeat = reading.time_is_guessed or any(e.captured_at == reading.captured_at for e in known)
    if reading.venue and not is_repeat:
        return False
    if all(earlier.read_as != capture.read_as for earlier in known):
        totals.notes["It was imported before with other options. --replace reads it anew."] = None
        return True
    return is_repeat


def _report(path: Path, totals: _Totals) -> FileReport:
    return FileReport(
        file=str(path),
        status="imported" if totals.captures else "unchanged",
        feed=totals.feed,
        captures=totals.captures,
        captures_already_held=totals.held,
        events=len(totals.events),
        quotes=totals.quotes,
        prices=totals.prices,
        venue_rows=dict(totals.venue_rows),
        quotes_kept_out=dict(totals.kept_out.most_common()),
        refused_row_count=totals.bad_row_count,
        refused_rows=[RefusedRow(file=str(path), line=n, reason=why) for n, why in totals.bad_rows],
        notes=list(totals.notes),
    )
