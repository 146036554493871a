"""Counts phrases in one event's transcript, for the answers that need a count."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from typing_extensions import TypedDict

from oddsdesk.model.contracts import Venue
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import (
    Attribution,
    MentionMarket,
    Transcript,
    TranscriptCoverage,
    Who,
    WordForm,
)
from oddsdesk.model.time import Instant, optional_time, parse_instant
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.markets.finding import find_market
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions.base_rate import Rate, counts_in, names_of, rate_of, sample_of
from oddsdesk.services.mentions.detection import Watch, market_watch
from oddsdesk.services.mentions.linking import (
    MentionSubject,
    find_subject,
    likely_transcripts,
    only_transcript,
    transcripts_of,
)
from oddsdesk.services.mentions.receipt_ids import receipt_id
from oddsdesk.services.mentions.record import SegmentChain, read_record
from oddsdesk.services.mentions.rights import require_listed, typed_phrase
from oddsdesk.speech.counting import Count, HitTally, count_of, speakers_in, tally
from oddsdesk.speech.matching import Hit, excerpt, find
from oddsdesk.speech.phrases import terms_of
from oddsdesk.speech.speakers import attribution_of, who_is

EVIDENCE_ONLY = "A count is evidence from a transcript, not a settlement: the venue goes by video."


class Counted(NamedTuple):
    watch: Watch
    hits: list[Hit]
    apart: HitTally
    total: Count | None
    """The count, or None if nothing was recorded."""


class CountPart(TypedDict):
    phrase: str
    coverage: TranscriptCoverage
    count: int | None
    unattributed_count: int | None
    required: int
    met: bool | None


class MentionRow(TypedDict):
    receipt_id: str
    segment: int
    speaker: str | None
    speaker_assumed: bool
    attribution: Attribution
    form: WordForm
    said_at: str | None
    offset_seconds: float | None
    received_at: str | None
    excerpt: str | None


def check_question(market_id: str | None, phrase: str | None, speaker: str | None) -> None:
    if market_id and (phrase or speaker):
        raise Refusal("invalid_argument", "A market has its own phrase and speaker: use event_id.")
    if speaker and not phrase:
        raise Refusal("invalid_argument", "speaker goes with a phrase. A market names its own.")


def subject_of_market(session: VenueSession, typed: str, event_id: str | None) -> MentionSubject:
    """Return a mention market with its transcript. `event_id` chooses among several."""
    market_id, context = find_market(session, typed).contract.market_id, session.context
    with context.store.read() as db:
        if (market := db.mention_markets.get(market_id)) is None:
            raise Refusal(
                "invalid_argument",
                "This is not a market on what someone says, or its phrase or speaker cannot be "
                "read from its rules. An event_id with a phrase counts any words.",
            )
        linked = transcripts_of(db, [market], context.clock())
        if event_id and not (linked and market.event_id == event_id):
            named = find_subject(db, event_id, context.clock()).transcript
            if named and named not in linked:
                message = "This market is not linked to this transcript. See `oddsdesk link`."
                raise Refusal("invalid_argument", message)
            linked = [named] if named else []
    transcript = only_transcript(linked)
    return MentionSubject(market.event_id or market_id, transcript, [market])


def record_of(
    context: Context, db: Transaction, transcript: Transcript | None
) -> SegmentChain | None:
    """Read the transcript afresh in this transaction, since a listener may have added to it."""
    current = transcript and db.transcripts.by_id(transcript.id)
    return read_record(context, db, current) if current else None


def phrase_watch(
    context: Context,
    db: Transaction,
    subject: MentionSubject,
    written: str,
    venue: Venue | None,
    speaker: str | None,
) -> Watch:
    """Return a watch for a typed phrase, by the rules of its market if the event has just one."""
    phrase, transcript = typed_phrase(written, venue), subject.transcript
    if transcript and not transcript.is_open:
        require_listed(context, db, phrase)
    listed = [
        market
        for market in subject.markets
        if venue in (None, market.venue)
        and (terms_of(market.phrase), market.phrase.required) == (terms_of(phrase), phrase.required)
    ]
    if len(listed) == 1 and speaker is None:
        return market_watch(listed[0], transcript)
    who = who_is(speaker, transcript) if transcript else Who((speaker,) if speaker else ())
    return Watch(written, listed[0].phrase if len(listed) == 1 else phrase, who)


def count_all(record: SegmentChain | None, watches: Sequence[Watch]) -> list[Counted]:
    if record is None or not record.segments:
        return [Counted(watch, [], HitTally([], [], []), None) for watch in watches]
    speakers, coverage = speakers_in(record.speech), record.transcript.coverage
    found = find([watch.phrase for watch in watches], record.speech)
    counted = []
    for watch, hits in zip(watches, found, strict=True):
        uses = [hit.segments[0].speaker for hit in hits]
        count = count_of(uses, speakers, watch.who, watch.phrase.required, coverage, watch.scope)
        counted.append(Counted(watch, hits, tally(hits, watch.who), count))
    return counted


def count_part(record: SegmentChain | None, counted: Counted) -> CountPart:
    count = counted.total
    return CountPart(
        phrase=counted.watch.written,
        coverage=record.transcript.coverage if record else "none",
        count=count.counted if count else None,
        unattributed_count=count.unattributed if count else None,
        required=counted.watch.phrase.required,
        met=count.met if count else None,
    )


def mention_hits(counted: Counted) -> list[Hit]:
    """Return the hits of the speaker and of unknown speakers, in the order of speech."""
    return sorted(counted.apart.counted + counted.apart.unattributed, key=lambda hit: hit.start)


def mention_row(record: SegmentChain, watch: Watch, hit: Hit) -> MentionRow:
    first, last = hit.segments[0], hit.segments[-1]
    return MentionRow(
        receipt_id=receipt_id(record.key, record.transcript, watch.phrase, hit),
        segment=last.seq,
        speaker=first.speaker,
        speaker_assumed=any(segment.assumed for segment in hit.segments),
        attribution=attribution_of(first.speaker, watch.who),
        form=hit.form,
        said_at=optional_time(last.said_at),
        offset_seconds=None if last.offset_ms is None else last.offset_ms / 1000,
        received_at=optional_time(max(segment.received_at for segment in hit.segments)),
        excerpt=excerpt(record.speech, hit.start, hit.end) if record.transcript.is_open else None,
    )


def rate_before(context: Context, watch: Watch, transcript: Transcript | None) -> Rate | None:
    """Return the base rate over the speaker's earlier events, within the series if there is one."""
    if len(watch.who.names) != 1:
        return None
    with context.store.read() as db:
        if not (names := names_of(watch.who.names[0], db.transcripts.speakers())):
            return None
    until = _start_of(transcript, watch.market, context.clock())
    sample = sample_of(context, names, transcript.series if transcript else None, until)
    others = [each for each in sample.events if not transcript or each.id != transcript.id]
    return rate_of(counts_in(context, sample._replace(events=others), watch.phrase), watch.phrase)


def count_notes(record: SegmentChain | None, counted: Counted) -> Iterator[Missing]:
    """Yield the notes that a reader needs before relying on this count."""
    if record is None or counted.total is None:
        return
    names = " or ".join(counted.watch.who.names)
    if not counted.total.heard:
        yield Missing(what=names or "speech", why="No segment is attributed to this speaker.")
    if any(segment.assumed for hit in counted.apart.counted for segment in hit.segments) and names:
        why = f"The source names nobody. That it is {names} is the operator's assumption."
        yield Missing(what="who spoke", why=why)
    if counted.watch.scope == "period":
        why = "The market covers more than one event, so this transcript can show only a Yes."
        yield Missing(what="other events", why=why)
    if counted.watch.scope == "first":
        why = "The market is on which phrase is said first, which a count does not decide."
        yield Missing(what="met", why=why)


def link_notes(db: Transaction, subject: MentionSubject) -> list[Missing]:
    if subject.transcript or not subject.markets:
        return []
    return [
        Missing(
            what="a link to a transcript",
            why=f"If {each.event_id} is this event: `oddsdesk link {each.event_id} "
            f"{subject.event_id}`.",
        )
        for each in likely_transcripts(db, subject.markets[0])
    ]


def _start_of(transcript: Transcript | None, market: MentionMarket | None, now: Instant) -> Instant:
    if transcript and transcript.starts_at is not None:
        return min(transcript.starts_at, now)
    day = (transcript.day if transcript else None) or (market.day if market else None)
    return min(parse_instant(day), now) if day else now
