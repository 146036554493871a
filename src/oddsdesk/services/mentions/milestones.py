"""Logs that a transcript has begun, has had its links changed, or has ended."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from oddsdesk.model.contracts import Venue
from oddsdesk.model.speech import Detection, DetectionType, MentionMarket, Transcript
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Transaction
from oddsdesk.services.mentions.record import MAX_SEGMENTS


def log_beginning(
    db: Transaction, transcript: Transcript, markets: Sequence[MentionMarket], now: Instant
) -> None:
    """Log that counts are now known, for each venue's event that has no entry yet."""
    venues = {market.event_id: market.venue for market in markets}
    told = db.detections.market_events(transcript)
    untold = [event_id for event_id in venues or [None] if event_id not in told]
    _tell(db, "record_began", transcript, {each: venues.get(each) for each in untold}, now)


def log_links(
    db: Transaction,
    transcript: Transcript,
    changed: Collection[MentionMarket],
    position: int,
    now: Instant,
) -> None:
    """Log that these markets were linked or unlinked, unless an entry after `position` shows it."""
    told = db.detections.market_events(transcript, position)
    untold = {market.event_id: market.venue for market in changed if market.event_id not in told}
    _tell(db, "links_changed", transcript, untold, now)


def log_end(db: Transaction, transcript: Transcript, now: Instant) -> None:
    """Log the ending, unless a listener came back and added nothing since the last one."""
    latest, event_id = db.detections.latest(), transcript.event_id
    endings = db.detections.between(
        0, latest, event_ids=[event_id], types=["event_ended"], limit=MAX_SEGMENTS
    )
    seq, coverage = transcript.seq, transcript.coverage
    if not any((each.segment, each.coverage) == (seq, coverage) for each, _ in endings):
        ending = Detection(latest + 1, "event_ended", event_id, now, segment=seq, coverage=coverage)
        db.detections.append([ending])


def _tell(
    db: Transaction,
    kind: DetectionType,
    transcript: Transcript,
    venues: Mapping[str | None, Venue | None],
    now: Instant,
) -> None:
    """Append one entry for each venue's event."""
    entry = Detection(0, kind, transcript.event_id, now)
    db.detections.append(
        [
            replace(entry, position=at, market_event_id=event_id, venue=venues[event_id])
            for at, event_id in enumerate(venues, db.detections.latest() + 1)
        ]
    )
