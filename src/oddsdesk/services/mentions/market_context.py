"""Adds a mention market's count and base rate to `get_market_context`."""

from typing import NotRequired, cast

from oddsdesk.model.refusal import Missing
from oddsdesk.model.speech import TextRights
from oddsdesk.services.answers import Answer
from oddsdesk.services.context import Context
from oddsdesk.services.markets import market_context as any_market
from oddsdesk.services.markets.market_context import ContextQuery, MarketContext
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.mentions import counts
from oddsdesk.services.mentions.detection import market_watch
from oddsdesk.services.mentions.linking import MentionSubject, transcripts_of
from oddsdesk.services.mentions.prices import is_live, listings_of, renew_prices
from oddsdesk.services.mentions.rates import MarketRates, Rate
from oddsdesk.services.mentions.record import coverage_notes
from oddsdesk.speech.phrases import in_words


class MentionPart(counts.CountPart):
    event_id: str | None
    alternatives: list[str]
    speakers: list[str]
    rule: str
    base_rate: Rate | None
    note: str


class ContextWithMentions(MarketContext):
    mention: NotRequired[MentionPart]
    rights: NotRequired[TextRights | None]


def get_market_context(context: Context, query: ContextQuery) -> Answer[ContextWithMentions]:
    plain = any_market.get_market_context(context, query)
    data, now = cast(ContextWithMentions, plain.data), plain.as_of
    with context.store.read() as db:
        if (market := db.mention_markets.get(data["market_id"])) is None:
            return Answer(data, now, plain.missing, plain.evidence, plain.meta)
        linked = transcripts_of(db, [market], now)
        transcript = linked[0] if len(linked) == 1 else None
        listed = listings_of(db, [market.market_id]).get(market.market_id)
        if len(linked) > 1:
            why = "Several transcripts are linked. get_mentions counts each."
            missing = [Missing(what="the count", why=why)]
        else:
            subject = MentionSubject(market.event_id or market.market_id, transcript, [market])
            missing = coverage_notes(transcript, now) + counts.link_notes(db, subject, now)
    session = VenueSession(context)
    if is_live(transcript, now) and renew_prices(session, [market], live=True):
        plain = any_market.get_market_context(context, query)
        data = cast(ContextWithMentions, plain.data)
    record, (counted,) = counts.count_all(context, transcript, [market_watch(market, transcript)])
    data["rights"] = transcript.rights if transcript else None
    data["mention"] = MentionPart(
        event_id=transcript.event_id if transcript else market.event_id,
        **counts.count_part(record, counted),
        alternatives=list(market.phrase.alternatives),
        speakers=list(market.speakers) or ["anyone"],
        rule=in_words(market.phrase),
        base_rate=MarketRates(session).before(counted.watch, transcript, listed),
        note=counts.EVIDENCE_ONLY,
    )
    missing += [*counts.count_notes(transcript, counted), *session.missing]
    evidence = [*plain.evidence, *(record.evidence if record else ())]
    return Answer(data, now, [*plain.missing, *missing], evidence, plain.meta)
