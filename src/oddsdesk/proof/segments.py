"""Chains a transcript's segments by hash. An entry holds a salted hash, never the text."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from oddsdesk.model.speech import Segment, Transcript
from oddsdesk.model.time import optional_time
from oddsdesk.proof.canonical import digest
from oddsdesk.proof.chain import GENESIS, Broken, Walk
from oddsdesk.proof.signatures import SigningKey, fault_of, sign

HEAD = "oddsdesk.transcript-head.v1"


def text_hash(salt: str, text: str) -> str:
    """Hash a text with a salt, without which a short sentence could be guessed."""
    return hashlib.sha256(f"{salt}{text}".encode()).hexdigest()


def entry_of(event_id: str, segment: Segment) -> dict[str, Any]:
    return _unhashed(event_id, segment) | {"hash": segment.hash}


def chained(event_id: str, segment: Segment, previous: str) -> Segment:
    linked = replace(segment, previous=previous or GENESIS)
    return replace(linked, hash=digest(_unhashed(event_id, linked)))


def head_of(transcript: Transcript) -> dict[str, Any]:
    return {
        "event_id": transcript.event_id,
        "seq": transcript.seq,
        "hash": transcript.last_hash or GENESIS,
        "coverage": transcript.coverage,
    }


def signed_head(key: SigningKey, transcript: Transcript) -> dict[str, Any]:
    return sign(key, HEAD, head_of(transcript))


def check_head(signed: Mapping[str, Any], transcript: Transcript, public_key: str) -> None:
    if fault := fault_of(signed, public_key):
        raise Broken(transcript.seq, f"the head does not vouch for it: {fault}")
    if any(signed.get(n) != value for n, value in (head_of(transcript) | {"kind": HEAD}).items()):
        raise Broken(transcript.seq, "the record is not what the head signed")


def check_chain(entries: Iterable[Mapping[str, Any]], seq: int, last_hash: str) -> None:
    walk = Walk()
    for entry in entries:
        walk.step(entry)
    check_end(walk, seq, last_hash)


def check_end(walk: Walk, seq: int, last_hash: str) -> None:
    if (walk.seq, walk.last_hash) != (seq, last_hash or GENESIS):
        raise Broken(min(walk.seq, seq) + 1, "the chain does not end at the signed head")


def _unhashed(event_id: str, segment: Segment) -> dict[str, Any]:
    return {
        "event_id": event_id,
        "seq": segment.seq,
        "slot": segment.slot,
        "supersedes": segment.supersedes,
        "label": segment.label,
        "speaker": segment.speaker,
        "speaker_assumed": segment.assumed,
        "said_at": optional_time(segment.said_at),
        "offset_ms": segment.offset_ms,
        "received_at": optional_time(segment.received_at),
        "text_hash": text_hash(segment.salt, segment.text),
        "previous": segment.previous,
    }
