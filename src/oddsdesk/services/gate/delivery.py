"""Queues the gate's messages about boosts for its receiver, and reports their delivery."""

from collections.abc import Mapping
from typing import Any, Literal

from typing_extensions import TypedDict

from oddsdesk.model.access import LOCAL
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.messages import Message
from oddsdesk.model.proposals import BoostTerms
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.proof.canonical import digest, read_object
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.gate.audit_log import DESK, Attempt
from oddsdesk.services.notify.destinations import Destination, JournalFile, Webhook
from oddsdesk.services.notify.outbox import Notifier, enqueue

_WEBHOOK, _JOURNAL = "boost webhook", "boost journal"

MessageType = Literal["boost.published", "boost.shortened", "boost.withdrawn"]

_UNDELIVERED = {
    "boost.published": ("not_delivered", "The receiver has not got this boost."),
    "boost.shortened": (
        "new_end_not_delivered",
        "The receiver has not been told that this boost ends earlier.",
    ),
    "boost.withdrawn": (
        "withdrawal_not_delivered",
        "The receiver has not been told of the withdrawal, and may still be offering this boost.",
    ),
}


class Delivery(TypedDict):
    message_id: str
    delivered: bool
    attempts: int
    last_error: str | None
    status: Literal["delivered", "waiting", "retrying"]
    undelivered: list[str]


def check_receiver(settings: Settings) -> None:
    if settings.webhook_url and settings.webhook_secret is None:
        raise Refusal(
            "not_configured",
            "The webhook has no secret. The operator runs `oddsdesk config set webhook_secret`.",
        )


def enqueue_boost_message(
    context: Context,
    db: Transaction,
    terms: BoostTerms,
    kind: MessageType,
    data: Mapping[str, Any],
) -> None:
    """Queue a message. A boost's later messages follow its first, whatever the settings are now."""
    if earlier := db.outbox.of_subject(terms.proposal_id):
        destination = earlier[0].destination
    else:
        destination = _WEBHOOK if context.settings.webhook_url and context.is_own else _JOURNAL
    enqueue(
        context,
        db,
        message_id=_message_id(terms, kind, data),
        subject=terms.proposal_id,
        destination=destination,
        kind=kind,
        data=data,
    )


def _message_id(terms: BoostTerms, kind: MessageType, data: Mapping[str, Any]) -> str:
    """Derive the id from what happened to which boost, so that a restored desk repeats it.

    A proposal's id is random, not a row number. A boost is published once and withdrawn once, but
    it can be shortened again to an earlier end.
    """
    new_end = data["ends_at"] if kind == "boost.shortened" else None
    identity = {
        "namespace": terms.namespace,
        "proposal_id": terms.proposal_id,
        "proposed_at": terms.proposed_at,
        "type": kind,
        "ends_at": new_end,
    }
    return f"msg_{digest(identity)[:24]}"


def enqueue_earlier_end(context: Context, db: Transaction, terms: BoostTerms, end: Instant) -> None:
    notice = {"proposal_id": terms.proposal_id, "ends_at": rfc3339(end)}
    enqueue_boost_message(context, db, terms, "boost.shortened", notice)


def _journal_name(namespace: str) -> str:
    return "boosts.jsonl" if namespace == LOCAL else f"boosts-{namespace}.jsonl"


def delivery_of(db: Transaction, proposal_id: str) -> Delivery | None:
    """Describe the proposal's first message that still waits, or else its last."""
    messages = db.outbox.of_subject(proposal_id)
    if not messages:
        return None
    waiting = [each for each in messages if each.delivered_at is None]
    message = waiting[0] if waiting else messages[-1]
    return Delivery(
        message_id=message.id,
        delivered=message.delivered_at is not None,
        attempts=message.attempts,
        last_error=message.last_error,
        status="delivered" if not waiting else "retrying" if message.attempts else "waiting",
        undelivered=[read_object(each.body)["type"] for each in waiting],
    )


def delivery_caveats(delivery: Delivery | None) -> list[Caveat]:
    """Return a caveat for the newest message that has not arrived. It supersedes the others."""
    if delivery is None or delivery["delivered"]:
        return []
    code, text = _UNDELIVERED[delivery["undelivered"][-1]]
    if delivery["last_error"]:
        text += f" Attempt {delivery['attempts']} failed: {delivery['last_error']}"
    text += " The desk keeps trying while a server or `oddsdesk gate` runs."
    return [Caveat(code=code, text=text)]


def _destinations(context: Context) -> dict[str, Destination]:
    settings = context.settings
    found: dict[str, Destination] = {
        _JOURNAL: JournalFile(context.home / _journal_name(context.namespace))
    }
    if url := settings.webhook_url:
        found[_WEBHOOK] = Webhook("The boost webhook", url, settings.webhook_secret)
    return found


def _audit(context: Context, db: Transaction, message: Message, failure: Refusal | None) -> None:
    details = {"message_id": message.id, "attempt": message.attempts}
    trying = Attempt(context, DESK, "deliver", message.subject, details)
    if failure:
        trying.record(db, "failed", failure.message, failure.code)
    elif message.destination == _WEBHOOK:
        trying.succeed(db, "Taken by the webhook.")
    else:
        trying.succeed(db, f"Written to {_journal_name(context.namespace)}.")


BOOSTS = Notifier(_destinations, on_attempt=_audit)
