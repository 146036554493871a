"""A person's word that a venue's event, or one of its markets, is or is not about a transcript."""

from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from oddsdesk.model.references import references_in
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import Link, MentionMarket, Transcript
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.describing import require_operator
from oddsdesk.services.mentions.detection import redetect
from oddsdesk.services.mentions.linking import markets_of, names_speaker

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


class TranscriptLink(TypedDict):
    event_id: str
    target: str
    linked: bool
    markets: int
    linked_markets: int
    notes: list[str]


def link_transcript(
    context: Context, one: str, other: str, *, linked: bool
) -> TranscriptLink | None:
    """The two may come in either order. None where neither is a transcript's id."""
    require_operator(context)
    with context.store.write() as db:
        pairs = [
            (db.transcripts.get(a.strip()), b.strip()) for a, b in ((one, other), (other, one))
        ]
        held = [(transcript, typed) for transcript, typed in pairs if transcript]
        for transcript, typed in held:
            target, markets = _target(db, typed)
            if markets:
                theirs = [market.market_id for market in markets]
                db.mention_markets.put_link(Link(transcript.event_id, target, linked), theirs)
                redetect(context, db, transcript)
                return TranscriptLink(
                    event_id=transcript.event_id,
                    target=target,
                    linked=linked,
                    markets=len(markets),
                    linked_markets=len(markets_of(db, transcript)),
                    notes=_doubts(transcript, markets[0]) if linked else [],
                )
    if held:
        raise Refusal(
            "not_found",
            "A transcript is linked to a mention market or to an event of them, and none that is "
            "held has this name. `oddsdesk call get_calendar` lists them.",
        )
    return None


def _target(db: "Transaction", typed: str) -> tuple[str, list[MentionMarket]]:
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
    if market.day and transcript.day and market.day != transcript.day:
        doubts.append(f"The market is for {market.day}, and the transcript is of {transcript.day}.")
    return doubts
