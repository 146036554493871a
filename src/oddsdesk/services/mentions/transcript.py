"""`get_transcript` returns a transcript's text if its rights allow, or else its mentions."""

from collections.abc import Collection, Iterator
from heapq import merge
from itertools import islice, repeat
from typing import NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import Segment, TextRights, TranscriptCoverage
from oddsdesk.model.time import optional_time
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions import counts
from oddsdesk.services.mentions.counts import MentionRow
from oddsdesk.services.mentions.detection import Watch, market_watch
from oddsdesk.services.mentions.linking import find_subject
from oddsdesk.services.mentions.mentions import own_watches
from oddsdesk.services.mentions.record import Listening, coverage_notes, listening
from oddsdesk.services.mentions.rights import text_notes
from oddsdesk.services.mentions.running import Running, count_running
from oddsdesk.speech.speakers import attribution_of, who_is

_READ_AT_ONCE = 128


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
        if (held := subject.transcript) is None:
            missing = coverage_notes(None, now) + counts.link_notes(db, subject, now)
            raise Refusal("not_found", "This event has no transcript.", missing=missing)
    watches = [market_watch(market, held) for market in subject.markets]
    watches = [] if held.is_open else watches + own_watches(context, subject)
    # What came since the first page shifts no later one.
    known_at = Pager(query, now).now if query.cursor else None
    record = count_running(context, held, [each.phrase for each in watches], known_at=known_at)
    pager = Pager(query, max(now, record.last.received_at if record.last else 0))
    transcript, spoken = record.transcript, next(iter(record.uses.values()))
    missing = coverage_notes(transcript, now) + text_notes(transcript)
    who = who_is(query.speaker, transcript) if query.speaker else None
    voices = {s for s in spoken.voices if not who or attribution_of(s, who) == "speaker"}
    if spoken.voices and not voices:
        missing.append(Missing(what="this speaker", why="No segment is attributed to them."))
    data = TranscriptPage(
        event_id=transcript.event_id,
        title=transcript.title,
        speaker=transcript.speaker,
        date=transcript.day,
        rights=transcript.rights,
        coverage=transcript.coverage,
        status=listening(transcript, now),
        segment_count=spoken.segments,
    )
    with context.store.read() as db:
        if transcript.is_open:
            said = _spoken(db, record, backwards=query.newest_first)
            segments = pager.answer(
                (Item(_row(s)) for s in said if not who or s.speaker in voices), now
            )
            data["segments"], page = segments.data, segments.page
        else:
            found = _phrase_facts(db, record, watches, voices, query.newest_first, pager.offset)
            facts = pager.answer(map(Item, found), now, already_offset=True)
            data["phrase_facts"], page = facts.data, facts.page
    return Answer(data, pager.now, missing, record.evidence, page=page)


def _spoken(db: Transaction, record: Running, *, backwards: bool) -> Iterator[Segment]:
    order, slots = -1 if backwards else 1, record.transcript.slots
    for done in range(0, slots, _READ_AT_ONCE):
        first = slots - done - _READ_AT_ONCE + 1 if backwards else done + 1
        found = record.segments(db, first, first + _READ_AT_ONCE - 1)
        yield from (segment for segment in found[::order] if segment.text)


def _phrase_facts(
    db: Transaction,
    record: Running,
    watches: list[Watch],
    voices: Collection[str | None],
    backwards: bool,
    offset: int,
) -> Iterator[PhraseFact]:
    """Yield the current mentions from `offset` on, in the order of speech."""
    runs = []
    for watch in watches:
        theirs = [each for each in voices if attribution_of(each, watch.who) != "other"]
        runs.append(zip(record.uses[watch.phrase].by(theirs, backwards=backwards), repeat(watch)))
    found = merge(
        *runs,
        key=lambda pair: (pair[0].slot, pair[0].start + pair[0].length, pair[1].key),
        reverse=backwards,
    )
    for use, watch in islice(found, offset, None):
        market_id = watch.market.market_id if watch.market else None
        row = counts.mention_row(db, record, watch, use)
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
