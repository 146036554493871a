"""`get_mentions` counts one phrase, or the phrase of each of an event's markets."""

from collections import Counter
from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.amounts import number
from oddsdesk.model.contracts import ContractStatus, Listed, Venue
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import TextRights, TranscriptCoverage
from oddsdesk.model.time import Instant, seconds_since
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Text
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import MarketId
from oddsdesk.services.markets.rows import is_stale
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions import counts
from oddsdesk.services.mentions.base_rate import Rate
from oddsdesk.services.mentions.counts import Counted, CountPart, MentionRow
from oddsdesk.services.mentions.detection import Watch, market_watch, operators_watches
from oddsdesk.services.mentions.linking import MentionSubject, find_subject
from oddsdesk.services.mentions.record import SegmentChain, coverage_notes
from oddsdesk.services.mentions.rights import PhraseText, RulesOf, text_notes
from oddsdesk.speech.counting import near_misses
from oddsdesk.speech.phrases import in_words

_SHOWN_APART = 10


class MentionsQuery(Paged):
    market_id: MarketId | None = None
    event_id: Text | None = Field(None, description="From get_calendar.")
    phrase: PhraseText | None = None
    venue: RulesOf = None
    speaker: Text | None = None


class MarketCount(CountPart):
    market_id: str | None
    venue: Venue | None
    status: ContractStatus | None
    bid: float | None
    ask: float | None
    price_age_seconds: int | None
    price_stale: bool | None
    base_rate: Rate | None


class Rule(TypedDict):
    alternatives: list[str]
    speakers: list[str]
    counting: str


class NearMiss(TypedDict):
    words: str
    count: int


class OtherSpeaker(TypedDict):
    speaker: str
    count: int


class Mentions(TypedDict):
    """The answer has `markets` for a whole event, and the other fields for one phrase."""

    event_id: str
    rights: TextRights | None
    coverage: TranscriptCoverage
    note: str
    markets: NotRequired[list[MarketCount]]
    market_id: NotRequired[str | None]
    phrase: NotRequired[str]
    count: NotRequired[int | None]
    unattributed_count: NotRequired[int | None]
    required: NotRequired[int]
    met: NotRequired[bool | None]
    rule: NotRequired[Rule]
    other_speakers_count: NotRequired[int | None]
    other_speakers: NotRequired[list[OtherSpeaker]]
    near_miss_count: NotRequired[int | None]
    near_misses: NotRequired[list[NearMiss]]
    mentions: NotRequired[list[MentionRow]]


def get_mentions(context: Context, query: MentionsQuery) -> Answer[Mentions]:
    session, now = VenueSession(context), context.clock()
    counts.check_question(query.market_id, query.phrase, query.speaker)
    pager, subject = Pager(query, now), named_subject(session, query.market_id, query.event_id)
    with context.store.read() as db:
        record = counts.record_of(context, db, subject.transcript)
        subject = subject._replace(transcript=record.transcript if record else None)
        missing = session.missing + coverage_notes(subject.transcript, now)
        missing += text_notes(subject.transcript) + counts.link_notes(db, subject)
        markets = [each for each in subject.markets if query.venue in (None, each.venue)]
        listed = db.contracts.by_ids(db.mention_markets.row_ids([m.market_id for m in markets]))
        prices = {each.contract.market_id: each for each in listed}
        if query.phrase:
            venue, speaker = query.venue, query.speaker
            watches = [counts.phrase_watch(context, db, subject, query.phrase, venue, speaker)]
        else:
            chosen = subject.markets if query.market_id else markets
            watches = [market_watch(market, subject.transcript) for market in chosen]
    if query.market_id or query.phrase:
        answer = _one_phrase(pager, subject, record, watches[0], prices)
    else:
        watches.sort(key=lambda watch: (watch.written.casefold(), watch.key))
        own = [] if query.venue else own_watches(context, subject)
        answer = _every_market(context, pager, subject, record, watches + own, prices)
    evidence = [*answer.evidence, *(record.evidence if record else ())]
    return Answer(answer.data, now, [*missing, *answer.missing], evidence, page=answer.page)


def named_subject(
    session: VenueSession, market_id: str | None, event_id: str | None
) -> MentionSubject:
    if market_id:
        return counts.subject_of_market(session, market_id, event_id)
    if event_id is None:
        raise Refusal("invalid_argument", "Name a market_id or an event_id. See get_calendar.")
    with session.context.store.read() as db:
        return find_subject(db, event_id, session.context.clock())


def own_watches(context: Context, subject: MentionSubject) -> list[Watch]:
    if (transcript := subject.transcript) is None or not context.is_own:
        return []
    return operators_watches(transcript)


def _heading(subject: MentionSubject) -> Mentions:
    transcript = subject.transcript
    return Mentions(
        event_id=transcript.event_id if transcript else subject.event_id,
        rights=transcript.rights if transcript else None,
        coverage=transcript.coverage if transcript else "none",
        note=counts.EVIDENCE_ONLY,
    )


def _one_phrase(
    pager: Pager,
    subject: MentionSubject,
    record: SegmentChain | None,
    watch: Watch,
    prices: dict[str, Listed],
) -> Answer[Mentions]:
    (counted,) = counts.count_all(record, [watch])
    hits = counts.mention_hits(counted)[pager.offset :]
    rows = (Item(counts.mention_row(record, watch, hit)) for hit in hits if record)
    page = pager.answer(rows, pager.now, already_offset=True)
    others = Counter(hit.segments[0].speaker or "" for hit in counted.apart.by_others)
    near, part = _near(record, counted), counts.count_part(record, counted)
    data = _heading(subject)
    data["market_id"] = watch.market.market_id if watch.market else None
    data["phrase"], data["required"], data["met"] = part["phrase"], part["required"], part["met"]
    data["count"], data["unattributed_count"] = part["count"], part["unattributed_count"]
    data["rule"] = Rule(
        alternatives=list(watch.phrase.alternatives),
        speakers=list(watch.who.names) or ["anyone"],
        counting=in_words(watch.phrase),
    )
    data["other_speakers_count"] = others.total() if counted.total else None
    data["other_speakers"] = [
        OtherSpeaker(speaker=name, count=n) for name, n in others.most_common(_SHOWN_APART)
    ]
    data["near_miss_count"] = near.total() if counted.total else None
    shown = near.most_common(_SHOWN_APART) if record and record.transcript.is_open else []
    data["near_misses"] = [NearMiss(words=words, count=n) for words, n in shown]
    data["mentions"] = page.data
    missing = list(counts.count_notes(record, counted))
    if near and watch.phrase.closed_compounds and not part["met"]:
        why = "They are told by a list of common words, so a near miss may be one."
        missing.append(Missing(what="closed compounds", why=why))
    evidence = [prices[watch.key].evidence] if watch.key in prices else []
    return Answer(data, pager.now, missing, evidence, page=page.page)


def _near(record: SegmentChain | None, counted: Counted) -> Counter[str]:
    if record is None:
        return Counter()
    spans = near_misses(counted.watch.phrase, record.speech, counted.hits, counted.watch.who)
    words = record.speech.words
    return Counter(" ".join(word.written or "." for word in words[a:b]) for a, b in spans)


def _every_market(
    context: Context,
    pager: Pager,
    subject: MentionSubject,
    record: SegmentChain | None,
    watches: list[Watch],
    prices: dict[str, Listed],
) -> Answer[Mentions]:
    counted = counts.count_all(record, watches[pager.offset : pager.offset + pager.limit + 1])
    rows = (_market_row(context, record, each, prices.get(each.watch.key)) for each in counted)
    page = pager.answer(rows, pager.now, already_offset=True)
    shown = counted[: len(page.data)]
    missing = [note for each in shown for note in counts.count_notes(record, each)]
    if not watches:
        why = "None is linked to this event. Pass a phrase, or see `oddsdesk link`."
        missing.append(Missing(what="markets", why=why))
    data = _heading(subject)
    data["markets"] = page.data
    return Answer(data, pager.now, missing, page.evidence, page=page.page)


def _market_row(
    context: Context, record: SegmentChain | None, counted: Counted, listed: Listed | None
) -> Item[MarketCount]:
    now: Instant = context.clock()
    contract = listed.contract if listed else None
    row = MarketCount(
        market_id=contract.market_id if contract else None,
        venue=contract.venue if contract else None,
        status=contract.status if contract else None,
        bid=number(contract.bid) if contract else None,
        ask=number(contract.ask) if contract else None,
        price_age_seconds=seconds_since(listed.evidence.at, now) if listed else None,
        price_stale=is_stale(listed, now) if listed else None,
        **counts.count_part(record, counted),
        base_rate=counts.rate_before(context, counted.watch, record.transcript if record else None),
    )
    return Item(row, [listed.evidence] if listed else [])
