"""Telling the log that a record has ended, once for each state that it ends in."""

from typing import TYPE_CHECKING

from oddsdesk.model.speech import Detection, Transcript
from oddsdesk.model.time import Instant
from oddsdesk.services.mentions.record import MAX_SEGMENTS

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction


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
