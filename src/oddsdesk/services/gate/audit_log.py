"""Writes the audit log. An action and its entry share a transaction, so neither exists alone."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import rfc3339
from oddsdesk.proof import chain
from oddsdesk.proof.canonical import canonical, read_head
from oddsdesk.proof.credentials import without_tokens
from oddsdesk.proof.signatures import fault_of, public_key_of
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.signing import key_in_write

AGENT = "agent"
DESK = "desk"

_PLAIN_NAME = re.compile(r"[A-Za-z_]{1,30}")
_NAMES_KEPT = 20


@dataclass
class Attempt:
    """Records who is trying what. `proposal_id` and `details` are filled in once certain.

    Nothing that a caller typed goes in unchecked, since any value may be a misplaced token.
    """

    context: Context
    actor: str
    action: str
    proposal_id: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def succeed(self, db: Transaction, reason: str) -> dict[str, Any]:
        return self.record(db, "ok", reason)

    def record(
        self, db: Transaction, outcome: str, reason: str, error: str | None = None
    ) -> dict[str, Any]:
        fields = {
            "namespace": self.context.namespace,
            "at": rfc3339(self.context.clock()),
            "actor": self.actor,
            "action": self.action,
            "outcome": outcome,
            "error": error,
            "reason": without_tokens(reason),
            "proposal_id": self.proposal_id,
            "details": self.details,
        }
        return _append(self.context, db, fields)

    def refuse(self, refusal: Refusal) -> None:
        with self.context.store.write() as db:
            self.record(db, "refused", f"{refusal.code}: {refusal.message}", refusal.code)


def agent_of(context: Context) -> str:
    return f"{AGENT}:{context.key.id}" if context.key else AGENT


def gate_contexts(context: Context) -> list[Context]:
    """Return an operator's context for each namespace that has used the gate."""
    with context.store.read() as db:
        return [context.as_operator(namespace) for namespace in db.audit.namespaces()]


def check_signing_key(context: Context) -> None:
    with context.store.read() as db:
        head = read_head(db.audit.head())
    if head.get("public_key") != public_key_of(context.store.signing_key.load()):
        raise Refusal(
            "not_configured",
            f"{context.store.signing_key.path} is not the key that signed the audit log. Every "
            "server on one database needs the same one.",
        )


@contextmanager
def attempt(context: Context, actor: str, action: str) -> Iterator[Attempt]:
    """Yield an attempt, and log any failure inside it after its transaction has rolled back."""
    trying = Attempt(context, actor, action)
    try:
        yield trying
    except Refusal as refusal:
        trying.refuse(refusal)
        raise
    except Exception as error:
        trying.refuse(Refusal("internal", f"The desk failed ({type(error).__name__})."))
        raise


def record_rejection(
    context: Context, tool: str, given: Mapping[str, object], refusal: Refusal
) -> None:
    """Log a call that was refused before it ran. Only the names of its arguments are kept."""
    rejected = Attempt(
        context, agent_of(context), tool, details={"argument_names": _plain_names(given)}
    )
    rejected.refuse(Refusal(refusal.code, "The call was refused before it ran."))


def _plain_names(names: Iterable[str]) -> list[str]:
    return sorted(name if _PLAIN_NAME.fullmatch(name) else "(unprintable)" for name in names)[
        :_NAMES_KEPT
    ]


def _append(context: Context, db: Transaction, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Append an entry. Check the head first, or the new signature would hide a truncated log."""
    stored, seq = db.audit.head(), db.audit.last_seq()
    is_first = stored is None and seq == 0
    key = key_in_write(context, db) if is_first else context.store.signing_key.load()
    previous = chain.GENESIS
    if not is_first:
        head = read_head(stored)
        is_ours = head.get("kind") == chain.HEAD and head.get("namespace") == context.namespace
        if not is_ours or head.get("seq") != seq or fault_of(head, public_key_of(key)):
            raise Refusal(
                "internal",
                "The audit log does not match its signed head, so the gate does nothing. Run "
                "`oddsdesk audit verify`, and restore a backup.",
            )
        previous = head["hash"]
    entry = chain.linked(seq + 1, previous, fields)
    head = chain.signed_head(key, context.namespace, seq + 1, entry["hash"])
    db.audit.append(
        seq + 1, entry["proposal_id"], canonical(entry).decode(), canonical(head).decode()
    )
    return entry
