"""Implements a log in which each entry holds the hash of the one before, under a signed head."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from oddsdesk.proof.canonical import digest
from oddsdesk.proof.signatures import SigningKey, fault_of, sign

GENESIS = "0" * 64
HEAD = "oddsdesk.audit-head.v1"


class Broken(Exception):
    def __init__(self, seq: int, why: str) -> None:
        super().__init__(why)
        self.seq = seq
        """The first entry that cannot be trusted."""
        self.why = why


def linked(seq: int, previous: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    entry = {"seq": seq, **fields, "previous": previous}
    return entry | {"hash": digest(entry)}


def signed_head(key: SigningKey, namespace: str, seq: int, last_hash: str) -> dict[str, Any]:
    return sign(key, HEAD, {"namespace": namespace, "seq": seq, "hash": last_hash})


@dataclass
class Walk:
    """Checks entries one at a time, so a log of any length takes the same memory."""

    expected_hash: str | None = None
    """A head that was noted earlier, which the log must still contain."""
    seq: int = 0
    last_hash: str = GENESIS
    expected_at: int | None = None

    def step(self, entry: Mapping[str, Any]) -> None:
        seq = self.seq + 1
        if entry.get("seq") != seq:
            raise Broken(seq, "it is missing or out of order")
        own_hash = digest({name: value for name, value in entry.items() if name != "hash"})
        if entry.get("hash") != own_hash:
            raise Broken(seq, "it was altered: its hash does not match it")
        if entry.get("previous") != self.last_hash:
            raise Broken(
                max(self.seq, 1), "it was rewritten: the next entry does not follow from it"
            )
        self.seq, self.last_hash = seq, own_hash
        if own_hash == self.expected_hash:
            self.expected_at = seq

    def finish(self, head: Mapping[str, Any] | None, public_key: str | None) -> None:
        if head is None or head.get("kind") != HEAD:
            raise Broken(self.seq + 1, "the log is cut off: it has no signed head")
        if fault := fault_of(head, public_key):
            raise Broken(max(self.seq, 1), f"the head does not vouch for it: {fault}")
        signed_seq = head.get("seq")
        if not isinstance(signed_seq, int) or signed_seq > self.seq:
            raise Broken(self.seq + 1, f"it is missing: the signed head is at entry {signed_seq}")
        if signed_seq < self.seq:
            raise Broken(signed_seq + 1, "it was added after the signed head")
        if head.get("hash") != self.last_hash:
            raise Broken(max(self.seq, 1), "it, or the log up to it, is not what the head signed")
        if self.expected_hash not in (None, GENESIS) and self.expected_at is None:
            raise Broken(
                self.seq + 1, "the expected head is not in this log: it is older or another"
            )
