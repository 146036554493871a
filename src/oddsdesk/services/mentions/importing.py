"""Imports a complete transcript, or a manifest of them. Each is stored whole or not at all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, date
from pathlib import Path
from typing import BinaryIO, Literal, get_args

from msgspec.structs import replace
from typing_extensions import TypedDict

from oddsdesk.disk import refusing_unreadable, require_regular_file
from oddsdesk.feeds.transcripts.front_matter import day_in
from oddsdesk.feeds.transcripts.manifest import ManifestEntry, read_manifest
from oddsdesk.feeds.transcripts.parse import read_bytes, read_transcript
from oddsdesk.model.names import as_key
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.responses import DateOrder, ParsedResponse, Unreadable
from oddsdesk.model.speech import (
    LONGEST_EVENT,
    TRANSCRIPT,
    ParsedTranscript,
    Said,
    Segment,
    TextRights,
    Transcript,
)
from oddsdesk.model.time import CLOCK_SKEW, DAY, Instant, end_of_day, utc_day
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.ingest.captures import capture_of
from oddsdesk.services.ingest.changes import writing
from oddsdesk.services.ingest.records import record_transcript
from oddsdesk.services.mentions.describing import Description, open_transcript, require_operator
from oddsdesk.services.mentions.detection import detect
from oddsdesk.services.mentions.labelling import reading_notes, with_speaker, words_by
from oddsdesk.services.mentions.linking import markets_of
from oddsdesk.services.mentions.milestones import log_end
from oddsdesk.services.mentions.numbering import identified, new_segments
from oddsdesk.services.mentions.participants import with_whole_record
from oddsdesk.services.mentions.record import check_room, extend, index, seal
from oddsdesk.speech.matching import current_segments


class TranscriptReport(TypedDict):
    file: str
    status: Literal["imported", "replaced", "unchanged"]
    feed: str
    event_id: str
    rights: TextRights
    segments: int
    words_by_speaker: dict[str, int]
    linked_markets: int
    notes: list[str]


def import_transcript(
    context: Context, path: Path, given: Description, *, anew: bool = False, dry_run: bool = False
) -> TranscriptReport:
    """Import a transcript file. With `anew`, append it as a correction of the stored one."""
    require_operator(context)
    now, store = context.clock(), context.store
    with _opened(path) as file:
        raw = read_bytes(file)
        parsed = read_transcript(raw, [*given.speaker_labels, given.speaker or ""])
    check_room(len(said := parsed.said))
    given, dating = _dated(context, given, parsed, path)
    untimed = {each.offset_ms for each in said if each.said_at is None}
    said, ended_at = [given.timed(each) for each in said], _ended_at(said, given, now)
    capture = capture_of(ParsedResponse(raw, TRANSCRIPT, now), path.name)
    with writing(store, dry_run=dry_run) as db:
        held, key = open_transcript(context, db, given, anew=anew)
        is_held = held.capture == capture.sha256 and not anew
        if held.seq and not (is_held or anew):
            raise Refusal(
                "invalid_argument",
                f"{held.event_id} has a transcript already. --replace appends this one as its "
                "correction; another --event-id keeps both.",
            )
        transcript, notes = with_speaker(db, path, held, parsed)
        if is_held:
            added = _retimed(db, transcript, untimed, given.starts_at, now)
        else:
            added = _changes(db, transcript, said, now)
        transcript = replace(
            extend(db, transcript, added),
            is_complete=True,
            completed_at=held.completed_at or now,
            ended_at=ended_at if given.date else held.ended_at or ended_at,
            capture=capture.sha256,
            day=transcript.day or (utc_day(said[0].said_at) if said[0].said_at else None),
        )
        segments = db.transcripts.segments(transcript)
        transcript = with_whole_record(
            transcript, segments, parsed.attendees, parsed.maybe_headings
        )
        transcript, _ = detect(db, transcript, key, context.clock, 0 if added else None)
        if not held.is_complete:
            log_end(db, transcript, context.clock())
        index(db, seal(db, transcript, key), segments)
        if not db.captures.known(capture.sha256):
            db.staging.add_answer(capture, now, is_catalogue=False)
        linked = len(markets_of(db, transcript))
        if not is_held:
            record_transcript(db, path, transcript, now)
    if not dry_run:
        store.files.put(capture.sha256, raw)
    return TranscriptReport(
        file=str(path),
        status="unchanged" if not added else "replaced" if held.seq else "imported",
        feed=TRANSCRIPT,
        event_id=transcript.event_id,
        rights=transcript.rights,
        segments=transcript.slots,
        words_by_speaker=words_by(
            (s.speaker or "unknown", s.text) for s in current_segments(segments)
        ),
        linked_markets=linked,
        notes=notes + dating + reading_notes(transcript, parsed) + _gaps(transcript),
    )


def manifest_in(path: Path, date_order: DateOrder | None = None) -> list[ManifestEntry] | None:
    if not path.is_file():
        return None
    with _opened(path) as file:
        return read_manifest(file, date_order)


def import_entry(
    context: Context,
    manifest: Path,
    entry: ManifestEntry,
    defaults: Mapping[str, object],
    *,
    anew: bool,
    dry_run: bool = False,
) -> TranscriptReport:
    """Import a manifest's row, whose file is relative to the manifest. `defaults` fill gaps."""
    fields = {**defaults, **entry.fields}
    notes = []
    if as_key(str(fields.get("rights") or "unknown")) not in get_args(TextRights):
        fields["rights"] = "unknown"
        notes.append(f"Its rights are not one of {', '.join(get_args(TextRights))}.")
    try:
        given = Description.of({n: v for n, v in fields.items() if n in Description.model_fields})
        if not ((given.speaker or given.company) and isinstance(name := fields.get("file"), str)):
            raise Refusal("invalid_argument", "It needs a file and a speaker or a company.")
        report = import_transcript(
            context, manifest.parent / name, given, anew=anew, dry_run=dry_run
        )
    except Refusal as refusal:
        raise Refusal(refusal.code, f"{manifest}, line {entry.line}: {refusal.message}") from None
    return report | {"notes": notes + report["notes"]}


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    require_regular_file(path)
    try:
        with refusing_unreadable(path), path.open("rb") as file:
            yield file
    except Unreadable as error:
        raise Refusal("invalid_argument", f"{path} {error}. Nothing of it was stored.") from None


def _ended_at(said: Sequence[Said], given: Description, now: Instant) -> Instant:
    """Return when the event ended, erring late, since base rates use it from then on."""
    times = [given.timed(each).said_at or 0 for each in said]
    ended_at, last = now, max(times)
    if times[-1]:
        ended_at = last
    elif given.starts_at:
        ended_at = max(last, given.starts_at + LONGEST_EVENT)
    elif given.date:
        ended_at = max(last, end_of_day(date.fromisoformat(given.date), UTC))
    if last > now + CLOCK_SKEW or ended_at > now + 2 * DAY:
        raise Refusal("invalid_argument", "The transcript's date or times are in the future.")
    return min(ended_at, now)


def _dated(
    context: Context, given: Description, parsed: ParsedTranscript, path: Path
) -> tuple[Description, list[str]]:
    """Take the date from the file's heading or name, if nothing else gives one."""
    day = parsed.day or day_in([path.stem])
    if given.date or not day or parsed.said[0].said_at or day > utc_day(context.clock()):
        return given, []
    with context.store.read() as db:
        if (held := db.transcripts.get(given.event_id)) and held.day:
            return given, []
    note = f"It is dated {day} by its {'heading' if parsed.day else 'name'}. --date says otherwise."
    return given.model_copy(update={"date": day}), [note]


def _changes(
    db: Transaction, transcript: Transcript, said: Sequence[Said], now: Instant
) -> list[tuple[str | None, Segment]]:
    """Return the segments to add, superseding each slot that differs and emptying spare ones."""
    named = [identified(each) if each.is_identifiable else each for each in said]
    # Analysts speak on any call, so words under no label are never assumed to be one speaker's.
    assume = not any(each.label for each in said) and not transcript.company
    fresh = new_segments(None, replace(transcript, seq=0, slots=0), named, assume, now)
    if not transcript.seq:
        return fresh
    old = {
        segment.slot: segment for segment in current_segments(db.transcripts.segments(transcript))
    }
    new = {slot: Segment(0, slot, "", now) for slot in old}
    new |= {segment.slot: segment for segment in current_segments(segment for _, segment in fresh)}
    differing = [
        new[slot] for slot in new if slot not in old or _gist(old[slot]) != _gist(new[slot])
    ]
    return [
        (None, replace(each, seq=seq, supersedes=old[each.slot].seq if each.slot in old else 0))
        for seq, each in enumerate(differing, transcript.seq + 1)
    ]


def _retimed(
    db: Transaction,
    transcript: Transcript,
    offsets: Collection[int | None],
    start: Instant | None,
    now: Instant,
) -> list[tuple[str | None, Segment]]:
    """Return corrections that move the times computed from these offsets to a new start."""
    if start is None:
        return []
    moved = [
        replace(each, said_at=start + each.offset_ms, received_at=now, supersedes=each.seq)
        for each in current_segments(db.transcripts.segments(transcript))
        if each.offset_ms is not None
        and each.offset_ms in offsets
        and each.said_at not in (None, start + each.offset_ms)
    ]
    return [(None, replace(each, seq=seq)) for seq, each in enumerate(moved, transcript.seq + 1)]


def _gist(segment: Segment) -> Segment:
    return replace(segment, seq=0, received_at=0, salt="", previous="", hash="", supersedes=None)


def _gaps(transcript: Transcript) -> list[str]:
    notes = []
    if transcript.day is None:
        notes.append("With no --date, base rates take it to have happened when it was imported.")
    if transcript.rights == "unknown":
        notes.append("Its rights are unknown, so its text is never shown. See --rights.")
    return notes
