"""`get_mentions` counts one phrase, or the phrase of each of an event's markets."""

from collections import Counter
from itertools import islice
from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.contracts import ContractStatus, Listed, Venue
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import TextRights, TranscriptCoverage
from oddsdesk.services.answers import Answer, Item, Paged, Pager, Text
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import MarketId
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions import counts
from oddsdesk.services.mentions.counts import Counted, CountPart, MentionRow
from oddsdesk.services.mentions.detection import Watch, market_watch, operators_watches
from oddsdesk.services.mentions.linking import MentionSubject, find_subject
from oddsdesk.services.mentions.prices import Price, is_live, listings_of, price_of, renew_prices
from oddsdesk.services.mentions.rates import MarketRates, Rate
from oddsdesk.services.mentions.record import coverage_notes
from oddsdesk.services.mentions.rights import PhraseText, RulesOf, text_notes
from oddsdesk.services.mentions.running import Running
from oddsdesk.speech.phrases import in_words
from oddsdesk.speech.speakers import attribution_of

_SHOWN_APART = 10


class MentionsQuery(Paged):
    market_id: MarketId | None = None
    event_id: Text | None = Field(None, description="From get_calendar.")
    phrase: PhraseText | None = None
    venue: RulesOf = None
    speaker: Text | None = None


class MarketCount(CountPart, Price):
    market_id: str | None
    venue: Venue | None
    status: ContractStatus | None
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
    bid: NotRequired[float | None]
    ask: NotRequired[float | None]
    price_age_seconds: NotRequired[int | None]
    price_stale: NotRequired[bool | None]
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
    markets = [each for each in subject.markets if query.venue in (None, each.venue)]
    renew_prices(session, markets, live=is_live(subject.transcript, now))
    with context.store.read() as db:
        missing = coverage_notes(subject.transcript, now)
        missing += text_notes(subject.transcript) + counts.link_notes(db, subject, now)
        prices = listings_of(db, (market.market_id for market in markets))
        if query.phrase:
            venue, speaker = query.venue, query.speaker
            watches = [counts.phrase_watch(context, db, subject, query.phrase, venue, speaker)]
        else:
            chosen = subject.markets if query.market_id else markets
            watches = [market_watch(market, subject.transcript) for market in chosen]
    if query.market_id or query.phrase:
        answer = _one_phrase(context, pager, subject, watches[0], prices)
    else:
        watches.sort(key=lambda watch: (watch.written.casefold(), watch.key))
        own = [] if query.venue else own_watches(context, subject)
        answer = _every_market(session, pager, subject, watches + own, prices)
    missing += [*answer.missing, *session.missing]
    return Answer(answer.data, now, missing, answer.evidence, page=answer.page)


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


def _heading(subject: MentionSubject, record: Running | None) -> Mentions:
    transcript = record.transcript if record else None
    return Mentions(
        event_id=transcript.event_id if transcript else subject.event_id,
        rights=transcript.rights if transcript else None,
        coverage=transcript.coverage if transcript else "none",
        note=counts.EVIDENCE_ONLY,
    )


def _one_phrase(
    context: Context, pager: Pager, subject: MentionSubject, watch: Watch, prices: dict[str, Listed]
) -> Answer[Mentions]:
    record, (counted,) = counts.count_all(context, subject.transcript, [watch], near=True)
    uses = record.uses[watch.phrase].by(counted.speakers("speaker", "unknown")) if record else ()
    with context.store.read() as db:
        shown_uses = islice(uses, pager.offset, None)
        rows = (Item(counts.mention_row(db, record, watch, use)) for use in shown_uses if record)
        page = pager.answer(rows, pager.now, already_offset=True)
    others = Counter({name or "": counted.by_speaker[name] for name in counted.speakers("other")})
    near, part = _near(record, watch), counts.count_part(record, counted)
    data, now = _heading(subject, record), context.clock()
    data["market_id"] = watch.market.market_id if watch.market else None
    data["phrase"], data["required"], data["met"] = part["phrase"], part["required"], part["met"]
    data["count"], data["unattributed_count"] = part["count"], part["unattributed_count"]
    price = price_of(prices.get(watch.key), now, live=is_live(subject.transcript, now))
    data["bid"], data["ask"], data["price_stale"] = price["bid"], price["ask"], price["price_stale"]
    data["price_age_seconds"] = price["price_age_seconds"]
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
    missing = list(counts.count_notes(subject.transcript, counted))
    if near and watch.phrase.closed_compounds and not part["met"]:
        why = "They are told by a list of common words, so a near miss may be one."
        missing.append(Missing(what="closed compounds", why=why))
    evidence = [prices[watch.key].evidence] if watch.key in prices else []
    evidence += record.evidence if record else []
    return Answer(data, pager.now, missing, evidence, page=page.page)


def _near(record: Running | None, watch: Watch) -> Counter[str]:
    near: Counter[str] = Counter()
    for (speaker, words), times in record.uses[watch.phrase].near.items() if record else ():
        if attribution_of(speaker, watch.who) != "other":
            near[words] += times
    return near


def _every_market(
    session: VenueSession,
    pager: Pager,
    subject: MentionSubject,
    watches: list[Watch],
    prices: dict[str, Listed],
) -> Answer[Mentions]:
    context, transcript, rates = session.context, subject.transcript, MarketRates(session)
    asked = watches[pager.offset : pager.offset + pager.limit + 1]
    record, counted = counts.count_all(context, transcript, asked)

    def row(each: Counted) -> Item[MarketCount]:
        listed, now = prices.get(each.watch.key), context.clock()
        contract = listed.contract if listed else None
        found = MarketCount(
            market_id=contract.market_id if contract else None,
            venue=contract.venue if contract else None,
            status=contract.status if contract else None,
            **price_of(listed, now, live=is_live(transcript, now)),
            **counts.count_part(record, each),
            base_rate=rates.before(each.watch, transcript, listed),
        )
        return Item(found, [listed.evidence] if listed else [])

    page = pager.answer(map(row, counted), pager.now, already_offset=True)
    shown = counted[: len(page.data)]
    missing = [note for each in shown for note in counts.count_notes(transcript, each)]
    if not watches:
        why = "None is linked to this event. Pass a phrase, or see `oddsdesk link`."
        missing.append(Missing(what="markets", why=why))
    data = _heading(subject, record)
    data["markets"] = page.data
    evidence = [*page.evidence, *(record.evidence if record else ())]
    return Answer(data, pager.now, missing, evidence, page=page.page)
