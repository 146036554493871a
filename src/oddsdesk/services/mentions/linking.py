"""Works out which mention markets are about which transcript."""

from collections.abc import Sequence
from typing import NamedTuple

from oddsdesk.model.names import fold
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import MentionMarket, Transcript
from oddsdesk.model.time import DAY, parse_instant, utc_day
from oddsdesk.services.context import Transaction
from oddsdesk.speech.companies import same_company
from oddsdesk.speech.labels import same_person

_SUGGESTED, _LIKELY = 10, 3


class MentionSubject(NamedTuple):
    """What an event_id names: a transcript, a venue's event of mention markets, or both."""

    event_id: str
    transcript: Transcript | None
    markets: list[MentionMarket]


def markets_of(db: Transaction, transcript: Transcript) -> list[MentionMarket]:
    """Return the linked markets. A market's override beats its event's, and both beat a match."""
    said = {link.target: link.linked for link in db.mention_markets.links_of(transcript.event_id)}
    same_id = db.mention_markets.events_named(transcript.event_id)

    def is_linked(market: MentionMarket) -> bool:
        word = said.get(market.market_id, said.get(market.event_id or ""))
        if word is not None:
            return word
        return market.event_id in same_id or _is_the_occasion(market, transcript)

    return list(filter(is_linked, db.mention_markets.of([*said, *same_id], transcript.day)))


def transcripts_of(db: Transaction, markets: Sequence[MentionMarket], now: int) -> list[Transcript]:
    """Return the transcripts to which any of the markets is linked."""
    ids = {market.market_id for market in markets}
    event_ids = {market.event_id for market in markets if market.event_id}
    events = filter(None, (db.contracts.event(event_id, now) for event_id in event_ids))
    names = {link.event_id for link in db.mention_markets.links_to(ids | event_ids)}
    names |= event_ids | {held.event.slug for held in events}
    return [
        transcript
        for transcript in db.transcripts.among(names, {m.day for m in markets if m.day})
        if any(market.market_id in ids for market in markets_of(db, transcript))
    ]


def find_subject(db: Transaction, event_id: str, now: int) -> MentionSubject:
    if transcript := db.transcripts.get(event_id):
        return MentionSubject(event_id, transcript, markets_of(db, transcript))
    if not (markets := db.mention_markets.of(db.mention_markets.events_named(event_id))):
        raise no_such_event(db)
    its_id = markets[0].event_id or event_id
    if transcript := only_transcript(transcripts_of(db, markets, now)):
        theirs = [market for market in markets_of(db, transcript) if market.event_id == its_id]
        return MentionSubject(its_id, transcript, theirs)
    return MentionSubject(its_id, None, markets)


def likely_transcripts(db: Transaction, market: MentionMarket, now: int) -> list[Transcript]:
    """Suggest the speaker's transcripts from about the event's time, the likeliest first."""
    if market.not_before is None:
        return []
    first, likely = market.not_before, parse_instant(market.likely_day or utc_day(now))
    if market.is_next:
        last, likely = max(now, likely), first
    elif market.day or market.scope == "period":
        last = likely
    else:  # A ticker is most often dated the day after the event.
        first, last, likely = first - 2 * DAY, likely + DAY, likely - DAY // 2 - 1
    targets = [market.market_id, market.event_id or ""]
    judged = {link.event_id for link in db.mention_markets.links_to(targets)}
    theirs = [
        each
        for each in db.transcripts.of_days(utc_day(first), utc_day(last))
        if each.event_id not in judged and _may_be_about(market, each)
    ]
    theirs.sort(key=lambda each: abs(parse_instant(each.day or "") - likely))
    return theirs[: 1 if market.is_next and market.company else _LIKELY]


def _may_be_about(market: MentionMarket, transcript: Transcript) -> bool:
    is_its_call = same_company(market.company, transcript.company)
    return is_its_call or names_speaker(market, transcript.speaker)


def only_transcript(linked: Sequence[Transcript]) -> Transcript | None:
    if len(linked) > 1:
        raise Refusal(
            "invalid_argument",
            "Several transcripts are linked to this. Name one as event_id.",
            alternatives=[{"event_id": each.event_id, "title": each.title} for each in linked],
        )
    return linked[0] if linked else None


def no_such_event(db: Transaction) -> Refusal:
    return Refusal(
        "not_found",
        "No transcript, and no event of mention markets, has this id. get_calendar lists them; "
        "`oddsdesk listen` or `oddsdesk import` records one.",
        alternatives=[
            {"event_id": each.event_id, "title": each.title, "speaker": each.speaker}
            for each in db.transcripts.newest(_SUGGESTED)
        ],
    )


def names_speaker(market: MentionMarket, speaker: str | None) -> bool:
    return speaker is not None and any(same_person(speaker, name) for name in market.speakers)


def _is_the_occasion(market: MentionMarket, transcript: Transcript) -> bool:
    """Whether speaker, day and title all match. One person can speak three times in a day."""
    return (
        market.day is not None
        and market.day == transcript.day
        and names_speaker(market, transcript.speaker)
        and bool(market.occasion and transcript.title)
        and _occasion(market.occasion) == _occasion(transcript.title)
    )


def _occasion(title: str | None) -> str:
    return fold(title or "").removeprefix("the ")
