"""Counts phrases in one event's transcript, for the answers that need a count."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from typing_extensions import TypedDict

from oddsdesk.model.contracts import Venue
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import (
    Attribution,
    Doubt,
    Transcript,
    TranscriptCoverage,
    Who,
    WordForm,
)
from oddsdesk.model.time import Instant, optional_time
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.markets.finding import find_market
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions.detection import Watch, market_watch
from oddsdesk.services.mentions.linking import (
    MentionSubject,
    find_subject,
    likely_transcripts,
    only_transcript,
    transcripts_of,
)
from oddsdesk.services.mentions.receipt_ids import receipt_id
from oddsdesk.services.mentions.rights import require_listed, typed_phrase
from oddsdesk.services.mentions.running import Running, count_running
from oddsdesk.speech.counting import Count, count_of
from oddsdesk.speech.matching import excerpt
from oddsdesk.speech.phrases import terms_of
from oddsdesk.speech.speakers import attribution_of, may_be_one_of, who_is
from oddsdesk.speech.tallies import Use

EVIDENCE_ONLY = "A count is evidence from a transcript, not a settlement: the venue goes by video."


_DOUBTS: dict[Doubt, str] = {
    "long_operator": "has too many words to be only the operator's",
    "heading": "may be a heading within someone's turn",
}
_DOUBTS_SHOWN = 3


class Counted(NamedTuple):
    watch: Watch
    total: Count | None
    """The count, or None if nothing was recorded."""
    by_speaker: Mapping[str | None, int] = {}
    is_assumed: bool = False

    def speakers(self, *attributions: Attribution) -> list[str | None]:
        """Return those who use the phrase and have one of these attributions."""
        return [s for s in self.by_speaker if attribution_of(s, self.watch.who) in attributions]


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


def counted_of(
    transcript: Transcript,
    watch: Watch,
    by_speaker: Mapping[str | None, int],
    voices: Collection[str | None],
    assumed: Collection[str | None],
) -> Counted:
    """Decide a count from its uses. `assumed` are the speakers with uses that are only assumed."""
    who, required = watch.who, watch.phrase.required
    total = count_of(by_speaker, voices, who, required, transcript.coverage, watch.scope)
    is_assumed = any(attribution_of(speaker, who) == "speaker" for speaker in assumed)
    return Counted(watch, total, by_speaker, is_assumed)


def count_all(
    context: Context, transcript: Transcript | None, watches: Sequence[Watch], *, near: bool = False
) -> tuple[Running | None, list[Counted]]:
    phrases = [watch.phrase for watch in watches]
    record = count_running(context, transcript, phrases, near=near) if transcript else None
    if record is None or record.last is None:
        return record, [Counted(watch, None) for watch in watches]
    return record, [
        counted_of(record.transcript, watch, uses.counts, uses.voices, uses.assumed)
        for watch, uses in zip(watches, map(record.uses.__getitem__, phrases), strict=True)
    ]


def count_part(record: Running | None, counted: Counted) -> CountPart:
    count = counted.total
    return CountPart(
        phrase=counted.watch.written,
        coverage=record.transcript.coverage if record else "none",
        count=count.counted if count else None,
        unattributed_count=count.unattributed if count else None,
        required=counted.watch.phrase.required,
        met=count.met if count else None,
    )


def mention_row(db: Transaction, record: Running, watch: Watch, use: Use) -> MentionRow:
    speech, hit = record.located(db, use)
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
        excerpt=excerpt(speech, hit.start, hit.end) if record.transcript.is_open else None,
    )


def count_notes(transcript: Transcript | None, counted: Counted) -> Iterator[Missing]:
    """Yield the notes that a reader needs before relying on this count."""
    if transcript is None or counted.total is None:
        return
    names = " or ".join(counted.watch.who.names)
    if not counted.total.heard:
        yield Missing(what=names or "speech", why="No segment is attributed to this speaker.")
    if counted.is_assumed and names:
        why = f"The source names nobody. That it is {names} is the operator's assumption."
        yield Missing(what="who spoke", why=why)
    for speaker in [] if counted.total.met else counted.speakers("unknown")[:_DOUBTS_SHOWN]:
        why = _doubt_about(speaker, counted.watch.who, transcript)
        yield Missing(what="who spoke", why=f"{why}, so those uses are unattributed.")
    if counted.watch.scope == "period":
        why = "The market covers more than one event, so this transcript can show only a Yes."
        yield Missing(what="other events", why=why)
    if counted.watch.scope == "first":
        why = "The market is on which phrase is said first, which a count does not decide."
        yield Missing(what="met", why=why)


def link_notes(db: Transaction, subject: MentionSubject, now: Instant) -> list[Missing]:
    if subject.transcript or not subject.markets:
        return []
    return [
        Missing(
            what="a link to a transcript",
            why=f"If {each.event_id} is this event: `oddsdesk link {each.event_id} "
            f"{subject.event_id}`.",
        )
        for each in likely_transcripts(db, subject.markets[0], now)
    ]


def _doubt_about(speaker: str | None, who: Who, transcript: Transcript) -> str:
    if speaker is None:
        return "The transcript does not name who says some of the words"
    if doubt := dict(transcript.doubts).get(speaker):
        return f'The label "{speaker}" {_DOUBTS[doubt]}'
    if speaker in who.unsure:
        return "The market's rules do not say whether the operator counts"
    if may_be_one_of(speaker, who):
        return f'The label "{speaker}" may mean {" or ".join(who.names)} (see --speaker-label)'
    return f'The transcript does not show whether "{speaker}" is of the group that counts'
