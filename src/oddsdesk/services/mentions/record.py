"""Extends a transcript's signed chain of segments, and verifies the whole of it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import TRANSCRIPT, Segment, Transcript
from oddsdesk.model.time import MINUTE, Instant, in_words
from oddsdesk.proof import segments as chain
from oddsdesk.proof.canonical import canonical, read_head
from oddsdesk.proof.chain import Broken
from oddsdesk.proof.signatures import SigningKey, public_key_of
from oddsdesk.services.context import Context, Transaction
from oddsdesk.speech.index import index_version, postings_of
from oddsdesk.speech.matching import Speech, current_segments, speech_of

MAX_SEGMENTS = 50_000
SILENT_AFTER = 5 * MINUTE

Listening = Literal["live", "silent", "ended"]


@dataclass(frozen=True)
class SegmentChain:
    transcript: Transcript
    segments: list[Segment]
    """Every segment in the chain, including superseded ones."""
    key: SigningKey

    @cached_property
    def speech(self) -> Speech:
        return speech_of(current_segments(self.segments))

    @property
    def evidence(self) -> list[Evidence]:
        """Cite the chain's head, which covers all that was recorded up to it."""
        return [Evidence(last.hash, TRANSCRIPT, last.received_at) for last in self.segments[-1:]]


def read_record(context: Context, db: Transaction, transcript: Transcript) -> SegmentChain:
    key, segments = context.store.signing_key.load(), db.transcripts.segments(transcript)
    check_head(transcript, key)
    with refusing_broken(transcript):
        entries = (chain.entry_of(transcript.event_id, segment) for segment in segments)
        chain.check_chain(entries, transcript.seq, transcript.last_hash)
    return SegmentChain(transcript, segments, key)


def check_head(transcript: Transcript, key: SigningKey) -> None:
    """Verify the signed head. Do so before extending too, or an altered chain would be signed."""
    with refusing_broken(transcript):
        chain.check_head(read_head(transcript.signed_head), transcript, public_key_of(key))


def check_room(segments: int) -> None:
    if segments > MAX_SEGMENTS:
        message = f"A transcript holds at most {MAX_SEGMENTS:,} segments. Use another event_id."
        raise Refusal("invalid_argument", message)


def extend(
    db: Transaction, transcript: Transcript, added: Sequence[tuple[str | None, Segment]]
) -> Transcript:
    """Salt, chain and store segments that are numbered from the transcript's `seq` on."""
    check_room(transcript.seq + len(added))
    if not added:
        return transcript
    rows, previous = [], transcript.last_hash
    for sender_id, segment in added:
        salted = replace(segment, salt=secrets.token_hex(16))
        rows.append((sender_id, chain.chained(transcript.event_id, salted, previous)))
        previous = rows[-1][1].hash
    db.transcripts.append(transcript, rows)
    corrections = [segment.received_at for _, segment in rows if segment.supersedes is not None]
    return replace(
        transcript,
        seq=transcript.seq + len(rows),
        slots=max(transcript.slots, *(segment.slot for _, segment in rows)),
        last_hash=previous,
        corrected_at=max(corrections, default=transcript.corrected_at),
    )


def seal(db: Transaction, transcript: Transcript, key: SigningKey) -> Transcript:
    """Sign the head and save the transcript."""
    sealed = replace(transcript, signed_head=canonical(chain.signed_head(key, transcript)).decode())
    db.transcripts.save(sealed)
    return sealed


def index(db: Transaction, transcript: Transcript, segments: Sequence[Segment]) -> int:
    """Index the speaker's words, and return how many there are."""
    postings, words = postings_of(speech_of(current_segments(segments)), transcript)
    db.transcripts.put_index(transcript, postings, words, index_version())
    return words


def listening(transcript: Transcript, now: Instant) -> Listening:
    if transcript.ended_at is not None:
        return "ended"
    return "live" if now - (transcript.heard_at or 0) <= SILENT_AFTER else "silent"


def coverage_notes(transcript: Transcript | None, now: Instant) -> list[Missing]:
    """Note what the transcript lacks, so that nobody listening never reads as nothing said."""
    if transcript is None or transcript.coverage == "none":
        why = "Nothing of this event has been recorded, so no count is known. "
        return [Missing(what="the transcript", why=why + "See `oddsdesk listen` and `import`.")]
    if transcript.is_complete:
        return []
    silence = in_words(now - (transcript.heard_at or now))
    why = {
        "live": "The event is still being recorded, so a count can rise.",
        "silent": f"No listener has sent anything for {silence}, so a count is a lower bound.",
        "ended": "The record was not declared complete, so a count is a lower bound.",
    }[listening(transcript, now)]
    return [Missing(what="the rest of the event", why=why)]


@contextmanager
def refusing_broken(transcript: Transcript) -> Iterator[None]:
    try:
        yield
    except Broken as broken:
        raise Refusal(
            "internal",
            f"The record of {transcript.event_id} does not hold at segment {broken.seq}: "
            f"{broken.why}. Restore the database and the signing key from a backup.",
        ) from None
