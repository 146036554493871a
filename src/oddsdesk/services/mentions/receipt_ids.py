"""Encodes a mention's place in its receipt id, under a seal that only this desk can make.

So any phrase's mentions have receipts and a read stores nothing, while nobody can probe a closed
transcript by making ids up.
"""

import base64
import hmac
from collections.abc import Sequence

import msgspec

from oddsdesk.model.speech import Phrase, Segment, Transcript, WordForm
from oddsdesk.proof.signatures import SigningKey
from oddsdesk.speech.matching import Hit

PREFIX = "rcp_"
_SEAL_BYTES = 12
_RULES = ("plurals", "ordinals", "closed_compounds", "full_name_once")


class MentionLocation(msgspec.Struct, array_like=True):
    transcript: int
    seqs: tuple[int, ...]
    nth: int
    form: WordForm
    alternatives: tuple[str, ...]
    rules: int

    @property
    def phrase(self) -> Phrase:
        rules = {name: bool(self.rules >> bit & 1) for bit, name in enumerate(_RULES)}
        return Phrase(self.alternatives, 1, **rules)


def receipt_id(key: SigningKey, transcript: Transcript, phrase: Phrase, hit: Hit) -> str:
    rules = sum(getattr(phrase, name) << bit for bit, name in enumerate(_RULES))
    seqs = tuple(segment.seq for segment in hit.segments)
    location = MentionLocation(transcript.id, seqs, hit.nth, hit.form, phrase.alternatives, rules)
    return sealed_id(key, location, hit.segments)


def sealed_id(key: SigningKey, location: MentionLocation, segments: Sequence[Segment]) -> str:
    packed = msgspec.msgpack.encode(location)
    secret = hmac.digest(key.private_bytes_raw(), b"oddsdesk.receipt-id.v1", "sha256")
    hashes = "".join(segment.hash for segment in segments).encode()
    seal = hmac.digest(secret, packed + hashes, "sha256")[:_SEAL_BYTES]
    return PREFIX + base64.urlsafe_b64encode(seal + packed).decode().rstrip("=")


def location_in(typed: str) -> MentionLocation | None:
    """Decode an id without checking it. It is genuine only if `sealed_id` gives the same id."""
    try:
        raw = base64.urlsafe_b64decode(typed.removeprefix(PREFIX) + "==")
        location = msgspec.msgpack.decode(raw[_SEAL_BYTES:], type=MentionLocation)
    except ValueError:
        return None
    return location if 0 < location.transcript < 2**63 else None
