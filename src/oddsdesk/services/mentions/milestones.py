"""Entries of the log that are no mentions: that a record has begun, and that it has ended."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from oddsdesk.model.speech import Detection, MentionMarket, Transcript
from oddsdesk.model.time import Instant
from oddsdesk.services.mentions.record import MAX_SEGMENTS

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


def log_beginning(
    db: "Transaction", transcript: Transcript, markets: Sequence[MentionMarket], now: Instant
) -> None:
    """The counts stop being null. A venue's event that has any entry, a mention too, knows that."""
    venues = {market.event_id: market.venue for market in markets}
    told = db.detections.market_events(transcript)
    untold = [event_id for event_id in venues or [None] if event_id not in told]
    began = Detection(0, "record_began", transcript.event_id, now)
    db.detections.append(
        [
            replace(began, position=at, market_event_id=event_id, venue=venues.get(event_id))
            for at, event_id in enumerate(untold, db.detections.latest() + 1)
        ]
    )


def log_end(db: "Transaction", transcript: Transcript, now: Instant) -> None:
    """A listener that comes back and adds nothing has no new ending."""
    latest, event_id = db.detections.latest(), transcript.event_id
    endings = db.detections.between(
        0, latest, event_ids=[event_id], types=["event_ended"], is_own=True, limit=MAX_SEGMENTS
    )
    seq, coverage = transcript.seq, transcript.coverage
    if not any((each.segment, each.coverage) == (seq, coverage) for each, _ in endings):
        ending = Detection(latest + 1, "event_ended", event_id, now, segment=seq, coverage=coverage)
        db.detections.append([ending])
