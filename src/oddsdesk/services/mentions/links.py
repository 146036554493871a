"""Stores manual overrides of whether a venue's event or market is about a transcript."""

from typing import NamedTuple

from oddsdesk.model.speech import MentionMarket, Transcript, TranscriptOverride
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.mentions.describing import require_operator
from oddsdesk.services.mentions.detection import redetect
from oddsdesk.services.mentions.linking import markets_of, names_speaker
from oddsdesk.services.mentions.milestones import log_links
from oddsdesk.speech.companies import same_company
from oddsdesk.venues.registry import references_in


class TranscriptLink(NamedTuple):
    transcript: Transcript
    target: str
    notes: list[str]


def link_transcript(
    context: Context, one: str, other: str, *, linked: bool | None
) -> TranscriptLink | None:
    """Link a transcript and mention markets, in either order. Return None for any other pair.

    `linked=None` removes the override. An override on an event replaces those on its markets.
    """
    require_operator(context)
    with context.store.write() as db:
        for event_id, typed in ((one, other), (other, one)):
            if (transcript := db.transcripts.get(event_id.strip())) is None:
                continue
            target, markets = _target(db, typed.strip())
            if not markets:
                continue
            before, position = set(markets_of(db, transcript)), db.detections.latest()
            replaced = [target, *(market.market_id for market in markets)]
            db.mention_markets.remove_links(transcript.event_id, replaced)
            if linked is not None:
                link = TranscriptOverride(transcript.event_id, target, linked, context.clock())
                db.mention_markets.put_link(link)
            redetect(context, db, transcript)
            after = set(markets_of(db, transcript))
            if transcript.seq:
                log_links(db, transcript, before ^ after, position, context.clock())
            notes = [f"The transcript has {len(after)} linked market(s)."]
            notes += _doubts(transcript, markets[0]) if linked else []
            return TranscriptLink(transcript, target, notes)
    return None


def _target(db: Transaction, typed: str) -> tuple[str, list[MentionMarket]]:
    references = references_in(typed)
    for named in references:
        if not named.is_event and (listed := db.contracts.named(named)):
            return listed.contract.market_id, db.mention_markets.of([listed.contract.market_id])
    for name in (typed, *(named.key for named in references)):
        for event_id in db.mention_markets.events_named(name):
            return event_id, db.mention_markets.of([event_id])
    return typed, []


def _doubts(transcript: Transcript, market: MentionMarket) -> list[str]:
    doubts = []
    if market.voice == "named" and not names_speaker(market, transcript.speaker):
        doubts.append(
            f"The market counts {' or '.join(market.speakers)}, and the transcript's speaker is "
            f"{transcript.speaker or 'not named'}."
        )
    if (
        market.company
        and transcript.company
        and not same_company(market.company, transcript.company)
    ):
        doubts.append(
            f"The market is on {market.company.title}, and the call on {transcript.company.title}."
        )
    if market.day and transcript.day and market.day != transcript.day:
        doubts.append(f"The market is for {market.day}, and the transcript is of {transcript.day}.")
    return doubts
