"""`verify_receipt` checks a receipt. A mention's is signed on request, if its chain holds."""

import hmac
from typing import Annotated, Any

import msgspec
from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.speech import Segment
from oddsdesk.proof.canonical import read_object
from oddsdesk.proof.signatures import fault_of, sign
from oddsdesk.services.answers import Answer, Arguments
from oddsdesk.services.context import Context
from oddsdesk.services.evidence.files import statement_in
from oddsdesk.services.evidence.statements import MENTION_RECEIPT, fault_in, shown_entry
from oddsdesk.services.gate.publish import RECEIPT as BOOST_RECEIPT
from oddsdesk.services.mentions.receipt_ids import PREFIX, MentionLocation, location_in, sealed_id
from oddsdesk.services.mentions.record import SegmentChain, read_record
from oddsdesk.services.mentions.rights import text_notes
from oddsdesk.services.signing import public_key
from oddsdesk.speech.matching import find

PROVES = (
    "A receipt shows that this desk recorded this, and that it is unaltered. It does not show "
    "that the transcript is right, who spoke, or how a market settles."
)


def _as_text(given: object) -> object:
    """Turn an object back into text, since some hosts parse an argument that looks like JSON."""
    return msgspec.json.encode(given).decode() if isinstance(given, dict) else given


class ReceiptQuery(Arguments):
    receipt: Annotated[str, BeforeValidator(_as_text)] = Field(
        max_length=100_000, description="A receipt_id, or a receipt as JSON text."
    )


class Checked(TypedDict):
    holds: bool
    why: str | None
    stands: bool | None
    public_key: str
    note: str
    receipt: dict[str, Any] | None


def verify_receipt(context: Context, query: ReceiptQuery) -> Answer[Checked]:
    """Check a receipt or its id. `stands` is false if a correction has removed the mention."""
    if query.receipt.startswith(PREFIX):
        return _by_id(context, query.receipt)
    if not query.receipt.startswith("{"):
        raise Refusal("not_found", f"A receipt_id begins with {PREFIX}. get_mentions gives them.")
    ours = public_key(context)
    data = Checked(holds=False, why=None, stands=None, public_key=ours, note=PROVES, receipt=None)
    try:
        receipt = data["receipt"] = statement_in(read_object(query.receipt))
    except ValueError:
        receipt = None
    if receipt is None:
        why: str | None = "it is not the JSON of a signed receipt"
    else:
        why = (fault_of if receipt.get("kind") == BOOST_RECEIPT else fault_in)(receipt, ours)
    data["holds"], data["why"] = why is None, why
    if receipt and not why and (found := _mention_named(context, str(receipt.get("receipt_id")))):
        data["stands"] = _stands(*found)
    return Answer(data, context.clock())


def _by_id(context: Context, receipt_id: str) -> Answer[Checked]:
    if (found := _mention_named(context, receipt_id)) is None:
        raise Refusal("not_found", "This desk gave out no such receipt_id. Check that it is whole.")
    record, location, segments = found
    transcript = record.transcript
    statement = {
        "receipt_id": receipt_id,
        "event_id": transcript.event_id,
        "phrase": " / ".join(location.alternatives),
        "rule": msgspec.to_builtins(location.phrase),
        "form": location.form,
        "nth": location.nth,
        "rights": transcript.rights,
        "segments": [
            shown_entry(transcript.event_id, each, with_text=transcript.is_open)
            for each in segments
        ],
    }
    receipt = msgspec.json.decode(msgspec.json.encode(sign(record.key, MENTION_RECEIPT, statement)))
    why, stands = fault_in(receipt, None), _stands(*found)
    missing = text_notes(transcript)
    if not stands:
        missing.append(Missing(what="the mention", why="A later correction removed or moved it."))
    data = Checked(
        holds=why is None,
        why=why,
        stands=stands,
        public_key=receipt["public_key"],
        note=PROVES,
        receipt=receipt,
    )
    return Answer(data, context.clock(), missing, record.evidence)


def _mention_named(
    context: Context, receipt_id: str
) -> tuple[SegmentChain, MentionLocation, list[Segment]] | None:
    if not receipt_id.isascii() or (location := location_in(receipt_id)) is None:
        return None
    with context.store.read() as db:
        if (transcript := db.transcripts.by_id(location.transcript)) is None:
            return None
        record = read_record(context, db, transcript)
    segments = [record.segments[seq - 1] for seq in location.seqs if 0 < seq <= transcript.seq]
    is_ours = hmac.compare_digest(sealed_id(record.key, location, segments), receipt_id)
    return (record, location, segments) if is_ours else None


def _stands(record: SegmentChain, location: MentionLocation, segments: list[Segment]) -> bool:
    then = (segments[0].slot, segments[0].speaker, location.nth)
    (hits,) = find([location.phrase], record.speech)
    return any((hit.segments[0].slot, hit.segments[0].speaker, hit.nth) == then for hit in hits)
