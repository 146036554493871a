"""Records live segments. A batch is recorded whole or not at all, and a resent segment once."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from typing_extensions import TypedDict

from oddsdesk.model.names import tidy
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.settings import faults_of
from oddsdesk.model.speech import MAX_SEGMENT_CHARACTERS, Said, Transcript, TranscriptCoverage
from oddsdesk.model.time import CLOCK_SKEW, Instant, rfc3339, utc_day
from oddsdesk.services.answers import Answer, AnyCase, Arguments, Text, Time
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.describing import Description, open_transcript, require_operator
from oddsdesk.services.mentions.detection import detect
from oddsdesk.services.mentions.log import DetectionRow, detection_rows
from oddsdesk.services.mentions.milestones import log_end
from oddsdesk.services.mentions.numbering import identified, new_segments
from oddsdesk.services.mentions.participants import with_new_voices, with_whole_record
from oddsdesk.services.mentions.prices import keep_prices_live
from oddsdesk.services.mentions.record import extend, seal

MAX_BATCH = 200
_DETECTIONS_SHOWN = 100

End = Literal["partial", "complete"]
SenderId = Annotated[Text, BeforeValidator(lambda v: str(v) if type(v) is int else v)]


class LiveSegment(Arguments):
    text: str = Field("", max_length=MAX_SEGMENT_CHARACTERS)
    id: SenderId | None = Field(None, description="Yours. The same id again is a resend.")
    speaker: Annotated[Text, AfterValidator(tidy)] | None = None
    said_at: Time | None = None
    offset_seconds: float | None = Field(None, ge=0, le=1e7, description="Into the recording.")
    corrects: SenderId | None = Field(None, description="The id of the segment that it replaces.")

    @model_validator(mode="after")
    def _can_be_told_from_a_resend(self) -> "LiveSegment":
        if not self.text and not self.corrects:
            raise ValueError("only a correction may have no text")
        if not self.said.is_identifiable:
            raise ValueError("it needs an id or said_at, or a resend would count twice")
        return self

    @property
    def said(self) -> Said:
        offset = None if self.offset_seconds is None else round(self.offset_seconds * 1000)
        return Said(self.text, self.speaker or None, self.said_at, offset, self.id, self.corrects)


def live_segment(given: object) -> LiveSegment:
    """Validate one segment, or raise ValueError with the cause."""
    if not isinstance(given, dict | LiveSegment):
        raise ValueError("it is not an object with text, and an id or said_at")
    try:
        return given if isinstance(given, LiveSegment) else LiveSegment.model_validate(given)
    except ValidationError as error:
        raise ValueError(faults_of(error)) from None


def _numbered(given: object) -> list[LiveSegment]:
    if not isinstance(given, list) or len(given) > MAX_BATCH:
        raise ValueError(f"must be a list of at most {MAX_BATCH}")
    segments: list[LiveSegment] = []
    try:
        for each in given:
            segments.append(live_segment(each))
    except ValueError as error:
        raise ValueError(f"in number {len(segments) + 1}, {error}") from None
    return segments


class LiveBatch(Description):
    """Segments to add. An empty list opens the transcript, or shows that its listener is there."""

    segments: Annotated[list[LiveSegment], BeforeValidator(_numbered)] = Field([])
    assume_speaker: bool = Field(
        False, description="Record segments that name nobody as `speaker`'s, as an assumption."
    )
    end: Annotated[End, AnyCase] | None = Field(
        None, description="Ends the record. complete says that it holds the whole event."
    )


class Taken(TypedDict):
    event_id: str
    recorded: int
    resent: int
    segments: int
    coverage: TranscriptCoverage
    head: str
    detection_count: int
    detections: list[DetectionRow]


def take_segments(context: Context, batch: LiveBatch) -> Answer[Taken]:
    said = [each.said for each in batch.segments]
    return record_said(context, batch, said, assume=batch.assume_speaker, end=batch.end)


def record_said(
    context: Context, given: Description, batch: Sequence[Said], *, assume: bool, end: End | None
) -> Answer[Taken]:
    """Store segments and their detections in one transaction."""
    require_operator(context)
    now = context.clock()
    said = [given.timed(identified(each)) for each in batch]
    if any((each.said_at or 0) > now + CLOCK_SKEW for each in said):
        raise Refusal("invalid_argument", f"A said_at is in the future; it is now {rfc3339(now)}.")
    with context.store.write() as db:
        before, key = open_transcript(context, db, given)
        if assume and before.speaker is None:
            raise Refusal("invalid_argument", "assume_speaker needs a speaker.")
        added = new_segments(db, before, said, assume, now)
        if before.is_complete and any(segment.supersedes is None for _, segment in added):
            raise Refusal(
                "invalid_argument",
                f"{before.event_id} is complete and takes only corrections. Use another event_id.",
            )
        transcript = _heard(extend(db, before, added), before, end, bool(batch), now)
        transcript = with_new_voices(db, transcript, [segment for _, segment in added])
        if transcript.is_complete and not before.is_complete:
            transcript = with_whole_record(transcript, db.transcripts.segments(transcript))
        changed = min((segment.slot for _, segment in added), default=None)
        transcript, entries = detect(db, transcript, key, context.clock, changed, before.seq + 1)
        if end and not before.is_complete:
            log_end(db, transcript, context.clock())
        seal(db, transcript, key)
        seen = db.detections.granted(entries)
        rows = detection_rows(db, [(e, transcript.is_open) for e in seen[-_DETECTIONS_SHOWN:]], now)
    if transcript.ended_at is None:
        keep_prices_live(context, transcript)
    data = Taken(
        event_id=transcript.event_id,
        recorded=len(added),
        resent=len(said) - len(added),
        segments=transcript.seq,
        coverage=transcript.coverage,
        head=transcript.last_hash,
        detection_count=len(seen),
        detections=rows,
    )
    unknown = sum(segment.speaker is None for _, segment in added)
    why = f"{unknown} segment(s) name nobody, so their mentions are reported apart."
    return Answer(data, now, [Missing(what="the speaker", why=why)] if unknown else [])


def _heard(
    transcript: Transcript, before: Transcript, end: End | None, has_sent: bool, now: Instant
) -> Transcript:
    """Update the transcript's status after a batch. More speech reopens one that ended partial."""
    if before.is_complete:
        return transcript
    has_more = transcript.slots > before.slots
    ended_at: Instant | None
    if end:
        ended_at = now if has_more else before.ended_at or now
    else:
        ended_at = None if has_more or not has_sent else before.ended_at
    is_first = has_more and not before.slots
    is_complete = end == "complete" and transcript.seq > 0
    return replace(
        transcript,
        heard_at=now,
        ended_at=ended_at,
        is_complete=is_complete,
        completed_at=now if is_complete else None,
        starts_at=transcript.starts_at or (now if is_first and not transcript.day else None),
        day=transcript.day or (utc_day(now) if is_first else None),
    )
