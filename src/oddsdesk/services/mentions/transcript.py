"""`get_transcript` returns a transcript's text if its rights allow, or else its mentions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import Segment, TextRights, TranscriptCoverage
from oddsdesk.model.time import optional_time
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Text
from oddsdesk.services.context import Context
from oddsdesk.services.mentions import counts
from oddsdesk.services.mentions.counts import MentionRow
from oddsdesk.services.mentions.detection import Watch, market_watch
from oddsdesk.services.mentions.linking import find_subject
from oddsdesk.services.mentions.mentions import own_watches
from oddsdesk.services.mentions.record import Listening, SegmentChain, coverage_notes, listening
from oddsdesk.services.mentions.rights import text_notes
from oddsdesk.speech.matching import current_segments
from oddsdesk.speech.speakers import attribution_of, who_is


class TranscriptQuery(Paged):
    event_id: Text
    speaker: Text | None = None
    newest_first: bool = False


class SegmentRow(TypedDict):
    segment: int
    speaker: str | None
    speaker_assumed: bool
    said_at: str | None
    offset_seconds: float | None
    received_at: str | None
    supersedes: int | None
    text: str


class PhraseFact(MentionRow):
    market_id: str | None
    phrase: str


class TranscriptPage(TypedDict):
    event_id: str
    title: str | None
    speaker: str | None
    date: str | None
    rights: TextRights
    coverage: TranscriptCoverage
    status: Listening
    segment_count: int
    segments: NotRequired[list[SegmentRow]]
    phrase_facts: NotRequired[list[PhraseFact]]


def get_transcript(context: Context, query: TranscriptQuery) -> Answer[TranscriptPage]:
    now = context.clock()
    with context.store.read() as db:
        subject = find_subject(db, query.event_id, now)
        if (record := counts.record_of(context, db, subject.transcript)) is None:
            missing = coverage_notes(None, now) + counts.link_notes(db, subject)
            raise Refusal("not_found", "This event has no transcript.", missing=missing)
    pager, transcript = Pager(query, now), record.transcript
    if query.cursor or query.newest_first:  # What came since the first page shifts no later one.
        record = replace(
            record, segments=[s for s in record.segments if s.received_at <= pager.now]
        )
    spoken = [segment for segment in current_segments(record.segments) if segment.text]
    missing = coverage_notes(transcript, now) + text_notes(transcript)
    who = who_is(query.speaker, transcript) if query.speaker else None
    voices = {s.speaker for s in spoken if not who or attribution_of(s.speaker, who) == "speaker"}
    if spoken and not voices:
        missing.append(Missing(what="this speaker", why="No segment is attributed to them."))
    data = TranscriptPage(
        event_id=transcript.event_id,
        title=transcript.title,
        speaker=transcript.speaker,
        date=transcript.day,
        rights=transcript.rights,
        coverage=transcript.coverage,
        status=listening(transcript, now),
        segment_count=len(spoken),
    )
    order = -1 if query.newest_first else 1
    if transcript.is_open:
        segments = pager.answer(
            (Item(_row(s)) for s in spoken[::order] if s.speaker in voices), now
        )
        data["segments"], page = segments.data, segments.page
    else:
        watches = [market_watch(market, transcript) for market in subject.markets]
        found = list(phrase_facts(record, watches + own_watches(context, subject)))[::order]
        facts = pager.answer((Item(fact) for fact in found if fact["speaker"] in voices), now)
        data["phrase_facts"], page = facts.data, facts.page
    return Answer(data, pager.now, missing, record.evidence, page=page)


def phrase_facts(record: SegmentChain, watches: list[Watch]) -> Iterator[PhraseFact]:
    """Yield every current mention, in the order of speech."""
    counted = counts.count_all(record, watches)
    hits = [(hit, each.watch) for each in counted for hit in counts.mention_hits(each)]
    for hit, watch in sorted(hits, key=lambda pair: (pair[0].end, pair[1].key)):
        market_id = watch.market.market_id if watch.market else None
        row = counts.mention_row(record, watch, hit)
        yield PhraseFact(market_id=market_id, phrase=watch.written, **row)


def _row(segment: Segment) -> SegmentRow:
    return SegmentRow(
        segment=segment.seq,
        speaker=segment.speaker,
        speaker_assumed=segment.assumed,
        said_at=optional_time(segment.said_at),
        offset_seconds=None if segment.offset_ms is None else segment.offset_ms / 1000,
        received_at=optional_time(segment.received_at),
        supersedes=segment.supersedes or None,
        text=segment.text,
    )
