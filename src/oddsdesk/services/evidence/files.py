"""`oddsdesk verify` checks a mention's receipt or an evidence pack, without a home."""

from pathlib import Path
from typing import Any, Literal

from typing_extensions import TypedDict

from oddsdesk.disk import refusing_unreadable
from oddsdesk.feeds.formats.limits import MIB
from oddsdesk.model.refusal import Refusal
from oddsdesk.proof.canonical import bare_hash, canonical, digest, read_object
from oddsdesk.services.evidence.statements import (
    COUNT_PACK,
    MENTION_RECEIPT,
    PRICE_PACK,
    Statement,
    fault_in,
)

MAX_PACK_BYTES = 128 * MIB

EvidenceKind = Literal["mention_receipt", "count_pack", "fair_price_pack"]
_KINDS: dict[str, EvidenceKind] = {
    MENTION_RECEIPT: "mention_receipt",
    COUNT_PACK: "count_pack",
    PRICE_PACK: "fair_price_pack",
}
_OPENING_BYTES = 65_536


class VerifiedEvidence(TypedDict):
    kind: EvidenceKind
    event_id: str
    answer: list[dict[str, Any]]
    recomputed_from: Literal["text", "phrase_facts", "quotes"]
    public_key: str
    public_key_checked: bool


def statement_in(outer: dict[str, Any]) -> dict[str, Any] | None:
    """Return a signed statement, whether alone or inside the answer that carried it."""
    holders = [each for each in (outer, outer.get("data")) if isinstance(each, dict)]
    found = [outer, *(holder.get(name) for holder in holders for name in ("receipt", "pack"))]
    return next((each for each in found if isinstance(each, dict) and "signature" in each), None)


def answer_of(statement: Statement) -> list[dict[str, Any]]:
    """Return a statement's conclusion, without its evidence."""
    if statement["kind"] == PRICE_PACK:
        return [{n: each[n] for n in ("name", "probability")} for each in statement["outcomes"]]
    if statement["kind"] == COUNT_PACK:
        names = ("market_id", "phrase", "count", "unattributed_count", "met")
        return [{name: each[name] for name in names} for each in statement["counts"]]
    last, when = statement["segments"][-1], ("speaker", "speaker_assumed", "said_at", "received_at")
    return [{"phrase": statement["phrase"], **{name: last[name] for name in when}}]


def verify_evidence(
    path: Path, public_key: str | None, expected_head: str | None
) -> VerifiedEvidence | None:
    """Verify a receipt or a pack, and refuse one that fails. Return None for another file."""
    if (outer := _read(path)) is None:
        return None
    statement, public_key = statement_in(outer), public_key and public_key.strip().lower()
    if statement is None and (link := _holder(outer).get("link")):
        message = f"This answer has only a link. Verify the file that it names: {link}"
        raise Refusal("invalid_argument", message)
    if "ok" in outer and b'"signature"' not in canonical(outer):
        message = "This answer holds nothing signed. See verify_receipt and get_evidence_pack."
        raise Refusal("invalid_argument", message)
    if statement is None or str(statement.get("kind")) not in _KINDS:
        return None
    if fault := fault_in(statement, public_key) or _fault_around(outer, statement, expected_head):
        noun = "receipt" if statement["kind"] == MENTION_RECEIPT else "pack"
        raise Refusal("invalid_argument", f"The {noun} does not hold: {fault}.")
    has_text = any("text" in entry for entry in statement.get("segments", ()))
    is_price = statement["kind"] == PRICE_PACK
    return VerifiedEvidence(
        kind=_KINDS[statement["kind"]],
        event_id=statement["event_id"],
        answer=answer_of(statement),
        recomputed_from="quotes" if is_price else "text" if has_text else "phrase_facts",
        public_key=statement["public_key"],
        public_key_checked=public_key is not None,
    )


def _read(path: Path) -> dict[str, Any] | None:
    with refusing_unreadable(path), path.open("rb") as file:
        # An audit log is far longer than its first line, and is not read whole for nothing.
        opening = file.read(_OPENING_BYTES)
        if b'"action":' in opening.partition(b"\n")[0][:12]:
            return None
        raw = opening + file.read(MAX_PACK_BYTES)
    try:
        return read_object(raw)
    except ValueError:
        if any(kind.encode() in raw.replace(b"\0", b"") for kind in _KINDS):
            message = f"{path} is cut off or was changed: it is not JSON as the desk writes it."
            raise Refusal("invalid_argument", message) from None
        return None


def _holder(outer: Statement) -> Statement:
    return outer["data"] if isinstance(outer.get("data"), dict) else outer


def _fault_around(outer: Statement, statement: Statement, expected_head: str | None) -> str | None:
    """Return a fault if the unsigned summary or the expected head differs from the statement."""
    holder, content = _holder(outer), canonical(statement)
    try:
        true = {name: statement[name] for name in ("event_id", "public_key")}
        true |= {"answer": answer_of(statement), "bytes": len(content), "sha256": digest(statement)}
        hashes = {entry["hash"] for entry in statement.get("segments", ())}
        hashes |= {statement["head"]["hash"]} if "head" in statement else set()
    except (LookupError, TypeError):
        return "it is not in the form of its kind"
    if any(holder.get(name) not in (None, value) for name, value in true.items()):
        return "the answer around it is not the one that it signs"
    if expected_head and bare_hash(expected_head) not in hashes:
        return "the expected head is not in it"
    return None
