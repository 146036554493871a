"""Numbers incoming segments, and tells new ones from resends and corrections."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import Said, Segment, Transcript
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Transaction
from oddsdesk.speech.speakers import speaker_of


def identified(said: Said) -> Said:
    """Give a segment with no id one from its content, so that a resend is recognised."""
    if said.id is not None and said.id != said.corrects:
        return said
    return said._replace(id="#" + hashlib.sha256(msgspec.json.encode(said)).hexdigest()[:32])


def new_segments(
    db: "Transaction | None",
    transcript: Transcript,
    batch: Sequence[Said],
    assume: bool,
    now: Instant,
) -> list[tuple[str | None, Segment]]:
    """Number a batch's segments and drop resends. Without `db`, assume none was sent before."""
    named = {name for said in batch for name in (said.id, said.corrects) if name}
    known, slots = db.transcripts.sent_as(transcript, named) if db else {}, transcript.slots
    added: list[tuple[str | None, Segment]] = []
    for said in batch:
        if earlier := known.get(said.id or ""):
            _check_resend(said, earlier)
            continue
        seq = transcript.seq + len(added) + 1
        segment = _segment_of(said, transcript, seq, slots + 1, now, assume=assume)
        if said.corrects is None:
            slots += 1
        elif target := known.get(said.corrects):
            stored = db.transcripts.segments(transcript, target.slot) if db else []
            versions = [*stored, *(s for _, s in added)]
            segment = _corrected(segment, [s for s in versions if s.slot == target.slot][-1])
        else:
            raise Refusal("not_found", f"No segment has the id {said.corrects}, to be corrected.")
        known |= {said.id: segment} if said.id else {}
        added.append((said.id, segment))
    return added


def _segment_of(
    said: Said, transcript: Transcript, seq: int, slot: int, now: Instant, *, assume: bool
) -> Segment:
    is_assumed = assume and said.label is None
    return Segment(
        seq=seq,
        slot=slot,
        text=said.text,
        received_at=now,
        label=said.label,
        speaker=transcript.speaker if is_assumed else speaker_of(said.label, transcript),
        assumed=is_assumed,
        said_at=said.said_at,
        offset_ms=said.offset_ms,
    )


def _corrected(segment: Segment, earlier: Segment) -> Segment:
    """Put a correction in the earlier segment's slot, keeping the fields that it omits."""
    kept = {"slot": earlier.slot, "supersedes": earlier.seq} | {
        name: getattr(earlier, name)
        for name in ("said_at", "offset_ms")
        if getattr(segment, name) is None
    }
    if segment.label is None:
        kept |= {name: getattr(earlier, name) for name in ("label", "speaker", "assumed")}
    return replace(segment, **kept)


def _check_resend(said: Said, earlier: Segment) -> None:
    """Refuse a reused id with other words, so that a restarted sender loses nothing silently."""
    if said.text != earlier.text or said.label not in (None, earlier.label):
        raise Refusal(
            "invalid_argument",
            f"The id {said.id} was sent before with other words or another speaker. Use a new id, "
            "or set `corrects` to this one to replace it.",
        )
