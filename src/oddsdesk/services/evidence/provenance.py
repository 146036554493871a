"""`get_provenance` reports where data came from, when, under what rights, and what is missing."""

import re
from itertools import pairwise
from typing import NamedTuple

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.records import CaptureRecord
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.sources import feed_rights
from oddsdesk.model.speech import TRANSCRIPT, TextRights, Transcript, TranscriptCoverage
from oddsdesk.model.time import Instant, optional_time, rfc3339, seconds
from oddsdesk.proof.canonical import bare_hash
from oddsdesk.services.answers import MAX_LIMIT, Answer, Item, Paged, Pager, Text
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.history.coverage import CoverageQuery, HistoryGap, get_history_coverage
from oddsdesk.services.lookup import find_event
from oddsdesk.services.markets.finding import MarketId, held_market
from oddsdesk.services.markets.past_books import tape_file
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions.linking import transcripts_of
from oddsdesk.services.mentions.record import (
    SILENT_AFTER,
    SegmentChain,
    coverage_notes,
    read_record,
)
from oddsdesk.services.odds.catalogue import FeedRights, rights_of
from oddsdesk.speech.matching import current_segments

_HASH = re.compile(r"[0-9a-f]{64}")
_SHOWN = 10


class ProvenanceQuery(Paged):
    capture: Text | None = Field(None, description="From an answer's evidence.")
    event_id: Text | None = None
    market_id: MarketId | None = None


class CaptureRow(TypedDict):
    capture: str
    feed: str
    origin: str | None
    captured_at: str
    time_is_guessed: bool
    stored_at: str
    bytes: int | None
    raw_is_kept: bool


class TranscriptOrigin(TypedDict):
    event_id: str
    rights: TextRights
    coverage: TranscriptCoverage
    head: str
    file: str | None
    segments: int
    corrections: int
    unknown_speaker_segments: int
    assumed_speaker_segments: int
    first_received_at: str | None
    last_received_at: str | None


class Provenance(TypedDict):
    capture_count: int
    captures: list[CaptureRow]
    rights: list[FeedRights]
    transcripts: list[TranscriptOrigin]
    gaps: list[HistoryGap]


class _Found(NamedTuple):
    captures: list[CaptureRecord]
    transcripts: list[Transcript]
    gaps: tuple[HistoryGap, ...] = ()
    missing: tuple[Missing, ...] = ()


def get_provenance(context: Context, query: ProvenanceQuery) -> Answer[Provenance]:
    pager = Pager(query, context.clock())
    if sum(map(bool, (query.capture, query.event_id, query.market_id))) != 1:
        raise Refusal("invalid_argument", "Name one of capture, event_id and market_id.")
    if query.capture:
        found = _of_capture(context, query.capture)
    elif query.market_id:
        found = _of_market(context, query.market_id)
    else:
        found = _of_event(context, query.event_id or "")
    with context.store.read() as db:
        current = filter(None, (db.transcripts.by_id(t.id) for t in found.transcripts[:_SHOWN]))
        records = [read_record(context, db, transcript) for transcript in current]
        files = [r.transcript.capture for r in records if r.transcript.capture]
        captures = list(dict.fromkeys([*found.captures, *db.provenance.of_hashes(files)]))
    page = pager.answer((Item(_capture_row(each)) for each in captures), pager.now)
    feeds = sorted({each.feed for each in captures} & feed_rights().keys())
    data = Provenance(
        capture_count=len(captures),
        captures=page.data,
        rights=[rights_of(feed) for feed in feeds],
        transcripts=[_origin(context, record) for record in records],
        gaps=[*found.gaps, *(gap for record in records for gap in _silences(record))][:MAX_LIMIT],
    )
    notes = [note for each in records for note in coverage_notes(each.transcript, pager.now)]
    return Answer(data, pager.now, [*found.missing, *notes], page=page.page)


def _of_capture(context: Context, typed: str) -> _Found:
    if not _HASH.fullmatch(sha256 := bare_hash(typed)):
        raise Refusal("invalid_argument", "A capture is sha256: and 64 hex digits.")
    with context.store.read() as db:
        captures, transcript = db.provenance.of_hashes([sha256]), db.transcripts.citing(sha256)
    # A file's hash is not salted, so it would confirm a guess at a closed text.
    if transcript and transcript.capture == sha256 and not _may_know_file(context, transcript):
        transcript = None
    if not (captures or transcript or (captures := tape_file(context, sha256))):
        raise Refusal("not_found", "No capture with this hash is held.")
    return _Found(captures, [transcript] if transcript else [])


def _of_market(context: Context, typed: str) -> _Found:
    session = VenueSession(context)
    if (listed := held_market(session, typed)) is None:
        raise Refusal("not_found", "No such market is held. search_markets finds ids by words.")
    market_id = listed.contract.market_id
    with context.store.read() as db:
        captures = db.provenance.of_market(market_id, listed.evidence.sha256)
        transcripts = _spoken(db, market_id, context.clock())
    session.note("prices between captures", "Only the moments of these captures are known here.")
    return _Found(captures, transcripts, missing=tuple(session.missing))


def _of_event(context: Context, event_id: str) -> _Found:
    now = context.clock()
    with context.store.read() as db:
        transcript = db.transcripts.get(event_id)
        named = (
            db.contracts.event(each, now) for each in db.mention_markets.events_named(event_id)
        )
        if listed := next(filter(None, named), None):
            spoken = [transcript] if transcript else _spoken(db, listed.event.event_id, now)
            return _Found(db.provenance.of_hashes([listed.evidence.sha256]), spoken)
        if transcript:
            return _Found([], [transcript])
        captures = db.provenance.of_event(find_event(db, event_id, now).event_id)
    coverage = get_history_coverage(context, CoverageQuery(event_id=event_id, limit=MAX_LIMIT))
    gaps = {(gap["start"], gap["end"]): gap for row in coverage.data for gap in row["gaps"]}
    return _Found(captures, [], tuple(gaps[span] for span in sorted(gaps)), tuple(coverage.missing))


def _spoken(db: Transaction, target: str, now: Instant) -> list[Transcript]:
    markets = db.mention_markets.of([target])
    return transcripts_of(db, markets, now) if markets else []


def _may_know_file(context: Context, transcript: Transcript) -> bool:
    return transcript.is_open or context.is_own


def _capture_row(held: CaptureRecord) -> CaptureRow:
    return CaptureRow(
        capture=f"sha256:{held.sha256}",
        feed=held.feed,
        origin=held.origin,
        captured_at=rfc3339(held.captured_at),
        time_is_guessed=held.time_is_guessed or held.feed == TRANSCRIPT,
        stored_at=rfc3339(held.stored_at),
        bytes=held.size,
        raw_is_kept=held.pruned_at is None,
    )


def _origin(context: Context, record: SegmentChain) -> TranscriptOrigin:
    transcript, current = record.transcript, current_segments(record.segments)
    times = [segment.received_at for segment in record.segments]
    file = transcript.capture if _may_know_file(context, transcript) else None
    return TranscriptOrigin(
        event_id=transcript.event_id,
        rights=transcript.rights,
        coverage=transcript.coverage,
        head=transcript.last_hash,
        file=file and f"sha256:{file}",
        segments=len(current),
        corrections=len(record.segments) - len(current),
        unknown_speaker_segments=sum(s.speaker is None for s in current if s.text),
        assumed_speaker_segments=sum(segment.assumed for segment in current),
        first_received_at=optional_time(min(times, default=None)),
        last_received_at=optional_time(max(times, default=None)),
    )


def _silences(record: SegmentChain) -> list[HistoryGap]:
    first_heard = (segment for segment in record.segments if segment.supersedes is None)
    times = sorted(segment.said_at or segment.received_at for segment in first_heard)
    return [
        HistoryGap(start=rfc3339(start), end=rfc3339(end), seconds=seconds(end - start))
        for start, end in pairwise(times)
        if end - start > SILENT_AFTER
    ]
