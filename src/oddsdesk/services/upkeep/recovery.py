"""`recover` takes back in the stored files that the database does not know."""

import io
import secrets
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta, timezone
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.feeds.saved import read_saved
from oddsdesk.model.records import Capture
from oddsdesk.model.responses import BadRow, ParsedResponse, ReadOptions, Unreadable
from oddsdesk.model.tape import RECOVERED
from oddsdesk.model.time import SECOND, Instant
from oddsdesk.services.answers import Progress
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.captures import capture_of
from oddsdesk.services.ingest.records import record_recovered_capture, record_recovered_tape
from oddsdesk.services.markets.live_books import recover_journals, running_recordings
from oddsdesk.services.upkeep.inventory import UnknownFiles, find_unknown
from oddsdesk.store.tape.journal_files import journal_numbers
from oddsdesk.venues.responses import VenueParser

if TYPE_CHECKING:
    from oddsdesk.store.tape.files import TapeFileKey

_ANOTHER_ZONE = timezone(timedelta(hours=1))


class LeftOut(TypedDict):
    file: str
    why: str


class Recovered(TypedDict):
    captures: int
    recordings: int
    tape_files: int
    journals: int
    forgotten: list[str]
    left_out: list[LeftOut]
    notes: list[str]


def recover(
    context: Context, *, forget_damaged: bool = False, progress: Progress | None = None
) -> Recovered:
    """Make the database if it is lost, and index the files. No capture or tape file is deleted."""
    from oddsdesk.store.home import Store

    Store.open(context.home, context.settings, start_anew=True).database.close()
    report = Recovered(
        captures=0, recordings=0, tape_files=0, journals=0, forgotten=[], left_out=[], notes=[]
    )
    recover_journals(context)
    unknown = find_unknown(context)
    damaged = _forget_damaged(context, report) if forget_damaged else []
    _take_in_tapes(context, unknown, damaged, report)
    _take_in_captures(context, unknown.captures, report, progress)
    for key in unknown.download_keys:
        why = "Nothing says whose download it is. Ask the tool for a new link."
        report["left_out"].append(LeftOut(file=context.store.objects.address(key), why=why))
    return report


def _forget_damaged(context: Context, report: Recovered) -> list["TapeFileKey"]:
    """Count broken captures as pruned, and return the broken files of ended recordings."""
    from oddsdesk.store.core.rows import in_chunks

    store = context.store
    with store.read() as db:
        hashes, running = db.captures.on_disk(), {each.id for each in running_recordings(db)}
        files = [file for file in db.recordings.files() if file.recording not in running]
    captures, tapes = store.files.broken(hashes), store.tape_files.broken(files)
    with store.write() as db:
        for chunk in in_chunks(captures):
            db.captures.mark_pruned(chunk, context.clock())
    report["forgotten"] = [
        *map(store.files.address, captures),
        *map(store.tape_files.address, tapes),
    ]
    return tapes


def _take_in_tapes(
    context: Context, unknown: UnknownFiles, damaged: list["TapeFileKey"], report: Recovered
) -> None:
    from oddsdesk.store.tape.rebuilding import rebuild, save

    store, notes = context.store, report["notes"]
    journals = {folder.name: min(journal_numbers(folder), default=0) for folder in unknown.journals}
    new: defaultdict[str, set[TapeFileKey]] = defaultdict(set)
    for file in unknown.tape_files:
        new[file.recording].add(file)
    to_mend = {file.recording for file in damaged}
    with store.read() as db:
        running = {each.id for each in running_recordings(db)} - journals.keys()
    for key in sorted({*new, *journals, *to_mend}):
        if key in running:
            notes.append(f"{key} is being recorded. Stop its recorder, and run this again.")
            continue
        with store.read() as db:
            indexed = set(db.recordings.files(key))
        rebuilt = rebuild(store, key, store.tape_files.stored(key), journals.get(key))
        taken = new[key].intersection(rebuilt.files)
        report["left_out"] += [
            LeftOut(file=store.tape_files.address(file), why=why)
            for file, why in sorted(rebuilt.refused.items())
            if file in new[key]
        ]
        if not (taken or key in journals or key in to_mend):
            continue
        save(store, rebuilt, context.clock(), journals.get(key))
        with store.write() as db:
            parts = [part for each in rebuilt.sealed for part in each.parts]
            record_recovered_tape(db, key, parts, context.clock())
        report["recordings"] += 1
        report["tape_files"] += len(taken)
        if rebuilt.breaks or indexed.difference(rebuilt.files):
            notes.append(f"{key} has gaps where files are missing. list_recordings shows them.")
        if not rebuilt.is_described_in_full:
            notes.append(
                f"Version 0.1.0 wrote {key}, so a market with no trade in it is marked as polled, "
                "and its times count as times of receipt."
            )
    recover_journals(context)
    report["journals"] = sum(not folder.exists() for folder in unknown.journals)


def _take_in_captures(
    context: Context, hashes: list[str], report: Recovered, progress: Progress | None
) -> None:
    files = context.store.files
    for done, sha256 in enumerate(hashes):
        if progress:
            progress(done, len(hashes))
        try:
            if (raw := files.get(sha256)) is None:
                raise Unreadable("does not match the hash in its name")
            if not _restore_pruned(context, sha256):
                capture = capture_of(_read_unaided(raw, context.clock()), RECOVERED)
                if capture.sha256 != sha256:
                    raise Unreadable("is not read as it was when it was stored")
                _store(context, capture)
            report["captures"] += 1
        except Unreadable as error:
            report["left_out"].append(LeftOut(file=files.address(sha256), why=f"It {error}."))


def _store(context: Context, capture: Capture) -> None:
    """Store a capture and the record of its import in one transaction."""
    import_id = secrets.token_hex(8)
    with context.store.write() as db:
        for part in db.staging.add(import_id, [capture], context.clock()):
            db.staging.write(part)
        record_recovered_capture(db, import_id, capture, context.clock())
        while db.catalogue.put_queued(anew=False):
            pass


def _restore_pruned(context: Context, sha256: str) -> bool:
    """Mark a known capture's file as no longer pruned, and return whether it was known."""
    with context.store.read() as db:
        if not db.captures.known(sha256):
            return False
    with context.store.write() as db:
        db.captures.mark_restored(sha256, context.clock())
    return True


def _read_unaided(raw: bytes, now: Instant) -> ParsedResponse:
    """Read a capture, unless its meaning depends on options that went with the database.

    It is read twice, with another clock and time zone, and must say the same both times.
    """
    options = ReadOptions(now)
    parsed = _read(raw, options)
    other = _read(raw, replace(options, now=now + SECOND, zone=_ANOTHER_ZONE))
    is_same = (parsed.listings, parsed.snapshots) == (other.listings, other.snapshots)
    # A venue's parser leaves a note whenever it has had to assume a time.
    if not is_same or parsed.captured_at != other.captured_at or (parsed.venue and parsed.notes):
        raise Unreadable(
            "does not state its time or time zone. Import this file with --captured-at or "
            "--timezone"
        )
    return parsed


def _read(raw: bytes, options: ReadOptions) -> ParsedResponse:
    (parsed, *more) = read_saved(io.BytesIO(raw), options, VenueParser(options))
    if more or isinstance(parsed, BadRow):
        raise Unreadable("is not one response or table")
    return parsed
