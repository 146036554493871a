"""Verifies and exports the audit log, and verifies an export or a receipt anywhere."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

from typing_extensions import TypedDict

from oddsdesk.disk import refusing_unreadable
from oddsdesk.model.refusal import Refusal
from oddsdesk.proof.canonical import bare_hash, read_head, read_object
from oddsdesk.proof.chain import GENESIS, HEAD, Broken, Walk
from oddsdesk.proof.signatures import fault_of, public_key_of
from oddsdesk.services.context import Context
from oddsdesk.services.gate.publish import RECEIPT

MAX_LINE_CHARACTERS = 1_000_000


class Verified(TypedDict):
    kind: Literal["audit_log", "receipt"]
    entries: int
    head: str
    public_key: str | None
    public_key_checked: bool
    expected_head_at: int | None


def verify_log(context: Context, expected_head: str | None = None) -> Verified:
    walk = Walk(_hash(expected_head))
    with context.store.read() as db, _naming_the_entry():
        for seq, proposal_id, text in db.audit.entries():
            entry = _entry(text, walk)
            walk.step(entry)
            if (seq, proposal_id, context.namespace) != (
                walk.seq,
                entry.get("proposal_id"),
                entry.get("namespace"),
            ):
                raise Broken(walk.seq, "it is filed under another number, proposal or namespace")
        head = db.audit.head()
        if head is None and walk.seq == 0 and walk.expected_hash in (None, GENESIS):
            return _verified(walk, None, checked=False)
        public_key = public_key_of(context.store.signing_key.load())
        walk.finish(read_head(head), public_key)
    return _verified(walk, public_key, checked=True)


def export_log(context: Context, out: TextIO) -> tuple[int, str]:
    """Write an entry a line and then the signed head. Return the count and the head's hash."""
    count = 0
    with context.store.read() as db:
        head = db.audit.head()
        if head is None and not db.audit.last_seq():
            raise Refusal("not_found", "The audit log is empty: the gate has not been used.")
        for _, _, text in db.audit.entries():
            print(text, file=out)
            count += 1
    print(head or "", file=out)
    return count, read_head(head).get("hash", "")


def verify_file(path: Path, public_key: str | None, expected_head: str | None) -> Verified:
    """Verify an export or a receipt without a home. A refusal names the first bad entry."""
    public_key = public_key and public_key.strip().lower()
    with refusing_unreadable(path), path.open("rb") as raw:
        encoding = json.detect_encoding(raw.peek(4)[:4])
        with io.TextIOWrapper(raw, encoding, errors="replace") as file:
            opening = file.read(MAX_LINE_CHARACTERS)
            if receipt := _receipt_in(opening):
                return _verify_receipt(receipt, public_key, _hash(expected_head))
            file.seek(0)
            lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS), "")
            return _verify_export(lines, public_key, _hash(expected_head))


def _verify_export(lines: Iterable[str], public_key: str | None, expected: str | None) -> Verified:
    walk, head = Walk(expected), None
    with _naming_the_entry():
        for line in (line for line in lines if line.strip()):
            if head is not None:
                raise Broken(walk.seq + 1, "it was added after the signed head")
            entry = _entry(line, walk)
            if entry.get("kind") == HEAD:
                head = entry
            else:
                walk.step(entry)
        walk.finish(head, public_key)
    return _verified(walk, head["public_key"] if head else None, checked=public_key is not None)


def _receipt_in(text: str) -> dict[str, Any] | None:
    """Return the receipt in the text, alone or inside the answer or message that carried it."""
    try:
        outer = read_object(text)
    except ValueError:
        return None
    holders = [
        outer,
        *(outer[name] for name in ("data", "meta") if isinstance(outer.get(name), dict)),
    ]
    for holder in holders:
        receipt = holder.get("receipt", holder)
        if isinstance(receipt, dict) and isinstance(boost := receipt.get("boost"), dict):
            if holder is not receipt and any(
                holder.get(name, value) != value for name, value in boost.items()
            ):
                raise Refusal(
                    "invalid_argument",
                    "The boost around this receipt is not the one that it signs.",
                )
            return receipt
    return None


def _verify_receipt(
    receipt: dict[str, Any], public_key: str | None, expected: str | None
) -> Verified:
    fault = fault_of(receipt, public_key)
    audit = receipt.get("audit")
    if fault or receipt.get("kind") != RECEIPT or not isinstance(audit, dict):
        raise Refusal(
            "invalid_argument", f"The receipt does not hold: {fault or 'it is of an unknown kind'}."
        )
    walk = Walk(seq=audit.get("seq", 0), last_hash=audit.get("hash", ""))
    if expected not in (None, walk.last_hash):
        raise Refusal(
            "invalid_argument", "The receipt is not for the audit entry that was expected."
        )
    verified = _verified(walk, receipt["public_key"], checked=public_key is not None)
    return verified | {"kind": "receipt"}


def _entry(text: str, walk: Walk) -> dict[str, Any]:
    try:
        return read_object(text)
    except ValueError:
        raise Broken(walk.seq + 1, "it is cut off, or is not an audit entry") from None


def _hash(typed: str | None) -> str | None:
    return None if typed is None else bare_hash(typed)


def _verified(walk: Walk, public_key: str | None, *, checked: bool) -> Verified:
    return Verified(
        kind="audit_log",
        entries=walk.seq,
        head=walk.last_hash,
        public_key=public_key,
        public_key_checked=checked,
        expected_head_at=walk.expected_at,
    )


@contextmanager
def _naming_the_entry() -> Iterator[None]:
    try:
        yield
    except Broken as broken:
        raise Refusal(
            "invalid_argument",
            f"The log does not hold. The first bad entry is {broken.seq}: {broken.why}.",
            meta={"first_bad_seq": broken.seq},
        ) from None
