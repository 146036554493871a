"""Reads the log of detections from a cursor, for streams and for `watch_event`."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import (
    Attribution,
    Detection,
    DetectionType,
    TranscriptCoverage,
    WordForm,
)
from oddsdesk.model.time import Instant, monotonic_seconds, optional_time
from oddsdesk.services.answers import MAX_LIMIT, Answer, Arguments, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions.detection import catch_up
from oddsdesk.services.mentions.linking import MentionSubject, find_subject
from oddsdesk.services.mentions.prices import Price, is_live, listings_of, price_of, renew_prices
from oddsdesk.services.mentions.record import Listening, coverage_notes, listening

_CURSOR = re.compile(r"d(\d{1,18})", re.ASCII)
_POLL_SECONDS = 0.02
_RECORD_POLL_SECONDS = 0.5
_WAKING: tuple[DetectionType, ...] = ("phrase_detected", "phrase_retracted", "event_ended")


class DetectionRow(Price):
    """`count` is the speaker's running count with this entry, and the price is the current one."""

    type: DetectionType
    cursor: str
    event_id: str
    market_id: str | None
    market_event_id: str | None
    phrase: str | None
    form: WordForm | None
    speaker: str | None
    speaker_assumed: bool
    attribution: Attribution | None
    count: int | None
    required: int | None
    met: bool | None
    receipt_id: str | None
    segment: int | None
    said_at: str | None
    received_at: str | None
    detected_at: str | None
    excerpt: str | None
    coverage: NotRequired[TranscriptCoverage]


class Detected(NamedTuple):
    rows: list[DetectionRow]
    position: int
    """The position to continue from, which is past any entries that were filtered out."""
    has_more: bool


class WatchQuery(Arguments):
    event_id: Text
    cursor: Text | None = Field(None, description="The last next_cursor. Default: the start.")
    wait_seconds: float = Field(20, ge=0, le=55)
    limit: int = Field(10, ge=1, le=MAX_LIMIT)


class Watched(TypedDict):
    event_id: str
    status: Literal[Listening, "not_recorded"]
    coverage: TranscriptCoverage
    detections: list[DetectionRow]
    next_cursor: str
    has_more: bool


def latest_position(context: Context) -> int:
    """Return the whole log's last position whoever asks, or 0 if empty, in one index probe."""
    with context.store.read() as db:
        return db.detections.latest()


def cursor_of(position: int) -> str:
    return f"d{position}"


def position_of(cursor: str) -> int:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise Refusal("invalid_argument", "This is not a cursor of detections. Leave it out.")
    return int(match[1])


def detections_after(
    context: Context,
    position: int,
    event_ids: Collection[str] | None = None,
    types: Collection[DetectionType] | None = None,
    limit: int = MAX_LIMIT,
    *,
    until: int | None = None,
) -> Detected:
    """Return visible entries, oldest first. An event id may be a transcript's or a venue's."""
    with context.store.read() as db:
        if position > (latest := db.detections.latest()):
            raise Refusal(
                "invalid_argument",
                "This cursor is ahead of the log: it is another desk's, or this one was restored "
                "from a backup. Leave it out to begin again.",
            )
        latest = latest if until is None else min(latest, until)
        found = db.detections.between(
            position, latest, event_ids=event_ids, types=types, limit=limit + 1
        )
        rows, has_more = detection_rows(db, found[:limit], context.clock()), len(found) > limit
    return Detected(rows, found[limit - 1][0].position if has_more else latest, has_more)


def detection_rows(
    db: Transaction, entries: Sequence[tuple[Detection, bool]], now: Instant
) -> list[DetectionRow]:
    """Format entries, each paired with whether its text is open, with their markets' prices."""
    listed = listings_of(db, (entry.market_id for entry, _ in entries if entry.market_id))
    return [
        _row(entry, is_open, price_of(listed.get(entry.market_id or ""), now, live=entry.is_live))
        for entry, is_open in entries
    ]


def _row(entry: Detection, is_open: bool, price: Price) -> DetectionRow:
    row = DetectionRow(
        type=entry.type,
        cursor=cursor_of(entry.position),
        event_id=entry.event_id,
        market_id=entry.market_id,
        market_event_id=entry.market_event_id,
        phrase=entry.phrase,
        form=entry.form,
        speaker=entry.speaker,
        speaker_assumed=entry.assumed,
        attribution=entry.attribution,
        count=entry.count,
        required=entry.required,
        met=entry.met,
        receipt_id=entry.receipt_id,
        segment=entry.segment,
        said_at=optional_time(entry.said_at),
        received_at=optional_time(entry.received_at),
        detected_at=optional_time(entry.detected_at),
        excerpt=entry.excerpt if is_open else None,
        bid=price["bid"],
        ask=price["ask"],
        price_age_seconds=price["price_age_seconds"],
        price_stale=price["price_stale"],
    )
    if entry.coverage:
        row["coverage"] = entry.coverage
    return row


def watchable(context: Context, event_id: str) -> MentionSubject:
    """Return an event's subject and bring its log up to date, or refuse an unknown id.

    The subject's `event_id` is the one to filter by, also where a ticker or a slug was typed.
    """
    with context.store.read() as db:
        subject = find_subject(db, event_id, context.clock())
    if subject.transcript:
        catch_up(context, subject.transcript.event_id)
    return subject


def watch_event(context: Context, query: WatchQuery) -> Answer[Watched]:
    deadline = monotonic_seconds() + query.wait_seconds
    subject = watchable(context, query.event_id)
    position = position_of(query.cursor) if query.cursor else 0
    began_as, look_again = _state_of(subject), monotonic_seconds() + _RECORD_POLL_SECONDS
    while True:
        found = detections_after(context, position, [subject.event_id], _WAKING, query.limit)
        if found.rows or monotonic_seconds() >= deadline or context.jobs.stopping.is_set():
            break
        position = found.position
        # First words are news only if they come now, and an ending names no venue's event.
        if not _wait_past(context, position, min(look_again, deadline)):
            if _state_of(watchable(context, query.event_id)) != began_as:
                deadline = 0
            look_again = monotonic_seconds() + _RECORD_POLL_SECONDS
    now = context.clock()
    with context.store.read() as db:
        _, transcript, markets = find_subject(db, query.event_id, now)
    session = VenueSession(context)
    if found.rows and renew_prices(session, markets, live=is_live(transcript, now)):
        found = detections_after(context, position, [subject.event_id], _WAKING, query.limit)
    missing = coverage_notes(transcript, now) + session.missing
    if transcript and not markets and not (transcript.watch and context.is_own):
        why = "No market is linked to this event. See `oddsdesk link`, or `listen --watch`."
        missing.append(Missing(what="phrases to watch", why=why))
    data = Watched(
        event_id=subject.event_id,
        status=listening(transcript, now) if transcript else "not_recorded",
        coverage=transcript.coverage if transcript else "none",
        detections=[row for row in found.rows if row["type"] != "event_ended"],
        next_cursor=cursor_of(found.position),
        has_more=found.has_more,
    )
    return Answer(data, now, missing)


def _state_of(subject: MentionSubject) -> tuple[TranscriptCoverage, bool]:
    held = subject.transcript
    return (held.coverage, held.ended_at is not None) if held else ("none", False)


def _wait_past(context: Context, position: int, deadline: float) -> bool:
    """Wait for an entry after `position`, polling since the writer may be another machine."""
    stopping = context.jobs.stopping
    while (left := deadline - monotonic_seconds()) > 0:
        if stopping.wait(min(left, _POLL_SECONDS)):
            break
        context.progress(0, 0)  # It raises once the call is cancelled.
        if latest_position(context) > position:
            return True
    return False
