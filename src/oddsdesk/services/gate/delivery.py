"""The outbox: each boost and withdrawal reaches the receiver at least once, and in order."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from typing_extensions import TypedDict

from oddsdesk.model.access import LOCAL
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.proposals import BoostTerms, Message
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.time import HOUR, MINUTE, SECOND, Instant, rfc3339
from oddsdesk.outlets import journal, webhook
from oddsdesk.proof.canonical import canonical, digest, read_object
from oddsdesk.services.context import Context
from oddsdesk.services.gate.audit_log import DESK, Attempt

if TYPE_CHECKING:
    from oddsdesk.store.home import Transaction

RETRY_AFTER = (2 * SECOND, 10 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE, HOUR)
"""The last is repeated for ever."""

_SENDING = 30 * SECOND
"""A message is left to the process that is sending it for this long, in case that one is killed."""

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

log = logging.getLogger(__name__)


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


def enqueue(
    context: Context,
    db: "Transaction",
    terms: BoostTerms,
    kind: MessageType,
    data: Mapping[str, Any],
) -> None:
    now, message_id = context.clock(), _message_id(terms, kind, data)
    body = {"id": message_id, "type": kind, "timestamp": rfc3339(now), "data": data}
    if earlier := db.outbox.of_proposal(terms.proposal_id):
        to_webhook = earlier[0].to_webhook
    else:
        to_webhook = context.settings.webhook_url is not None and context.is_own
    db.outbox.add(Message(message_id, terms.proposal_id, canonical(body).decode(), to_webhook), now)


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


def enqueue_earlier_end(
    context: Context, db: "Transaction", terms: BoostTerms, end: Instant
) -> None:
    notice = {"proposal_id": terms.proposal_id, "ends_at": rfc3339(end)}
    enqueue(context, db, terms, "boost.shortened", notice)


def journal_name(namespace: str) -> str:
    return "boosts.jsonl" if namespace == LOCAL else f"boosts-{namespace}.jsonl"


def delivery_of(db: "Transaction", proposal_id: str) -> Delivery | None:
    """Describe the proposal's first message that still waits, or else its last."""
    messages = db.outbox.of_proposal(proposal_id)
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


def deliver_due(context: Context, proposal_id: str | None = None) -> None:
    """Never raises a refusal: the boost is stored, so the caller must not hear that it failed."""
    try:
        while _deliver_next(context, proposal_id):
            pass
    except Refusal as refusal:
        log.warning("The outbox is stuck: %s", refusal.message)


def _deliver_next(context: Context, proposal_id: str | None) -> bool:
    now, can_post = context.clock(), context.settings.webhook_url is not None
    with context.store.read() as db:
        if db.outbox.next_due(now, proposal_id, can_post=can_post) is None:
            return False
    with context.store.write() as db:
        message = db.outbox.next_due(now, proposal_id, can_post=can_post)
        if message is None:
            return False
        if not message.to_webhook:  # The write lock makes this the file's only writer.
            _settle(context, db, message, _send(context, message))
            return True
        db.outbox.change(message.id, due_at=now + _SENDING)
    failure = _send(context, message)
    with context.store.write() as db:
        _settle(context, db, message, failure)
    return True


def _send(context: Context, message: Message) -> Refusal | None:
    settings = context.settings
    try:
        if not message.to_webhook:
            journal.append_once(context.home / journal_name(context.namespace), message)
        elif settings.webhook_url and settings.webhook_secret:
            settings.require_reachable(webhook.NAME, settings.webhook_url)
            secret = settings.webhook_secret.get_secret_value()
            webhook.send(context.http, settings.webhook_url, secret, message, context.clock())
        else:
            return Refusal("not_configured", "The webhook has no address or no secret here.")
    except Refusal as failure:
        return failure
    return None


def _settle(context: Context, db: "Transaction", message: Message, failure: Refusal | None) -> None:
    now, attempts = context.clock(), message.attempts + 1
    trying = Attempt(
        context,
        DESK,
        "deliver",
        message.proposal_id,
        {"message_id": message.id, "attempt": attempts},
    )
    if failure:
        due_at = now + RETRY_AFTER[min(attempts, len(RETRY_AFTER)) - 1]
        db.outbox.change(message.id, attempts=attempts, due_at=due_at, last_error=failure.message)
        trying.record(db, "failed", failure.message, failure.code)
    else:
        db.outbox.change(message.id, attempts=attempts, delivered_at=now, last_error=None)
        trying.succeed(
            db,
            "Taken by the webhook."
            if message.to_webhook
            else f"Written to {journal_name(context.namespace)}.",
        )
