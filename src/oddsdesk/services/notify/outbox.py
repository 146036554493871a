"""The outbox delivers a subject's messages to each destination at least once, and in order."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from oddsdesk.model.messages import Message
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import HOUR, MINUTE, SECOND, rfc3339
from oddsdesk.proof.canonical import canonical
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.notify.destinations import Destination, JournalFile

RETRY_AFTER = (2 * SECOND, 10 * SECOND, 30 * SECOND, 2 * MINUTE, 10 * MINUTE, HOUR)
"""The delays before each retry. The last is repeated for ever."""

_SENDING = 30 * SECOND
"""A message is left to the process that is sending it for this long, in case that one is killed."""

log = logging.getLogger(__name__)


def enqueue(
    context: Context,
    db: Transaction,
    *,
    message_id: str,
    subject: str,
    destination: str,
    kind: str,
    data: Mapping[str, Any],
) -> None:
    """Add a message inside the write that makes it true, so that both are kept or neither is."""
    now = context.clock()
    body = {"id": message_id, "type": kind, "timestamp": rfc3339(now), "data": data}
    db.outbox.add(Message(message_id, subject, destination, canonical(body).decode()), now)


@dataclass(frozen=True)
class Notifier:
    """Delivers the messages that are addressed to its own destinations, and no others."""

    destinations: Callable[[Context], Mapping[str, Destination]]
    """Return a namespace's destinations by name. Messages for one that is absent here wait."""
    on_attempt: Callable[[Context, Transaction, Message, Refusal | None], None] | None = None
    """Called after each attempt with its failure, if any, inside the write that records it."""

    def deliver_all(self, context: Context) -> None:
        """Deliver what is due in every namespace. This is the step of a background job."""
        with context.store.read() as db:
            namespaces = db.outbox.namespaces_waiting()
        for namespace in namespaces:
            self.deliver_due(context.as_operator(namespace))

    def deliver_due(self, context: Context, subject: str | None = None) -> None:
        """Deliver what is due in the caller's namespace. A refusal is logged, not raised.

        The messages are stored, so the caller must not hear that its own work failed.
        """
        try:
            while self._deliver_next(context, subject):
                pass
        except Refusal as refusal:
            log.warning("The outbox is stuck: %s", refusal.message)

    def _deliver_next(self, context: Context, subject: str | None) -> bool:
        now, destinations = context.clock(), self.destinations(context)
        with context.store.read() as db:
            if db.outbox.next_due(now, list(destinations), subject) is None:
                return False
        with context.store.write() as db:
            message = db.outbox.next_due(now, list(destinations), subject)
            if message is None:
                return False
            destination = destinations[message.destination]
            if isinstance(destination, JournalFile):  # The write lock makes this its only writer.
                self._record(context, db, message, _send(context, destination, message))
                return True
            db.outbox.change(message.id, due_at=now + _SENDING)
        failure = _send(context, destination, message)
        with context.store.write() as db:
            self._record(context, db, message, failure)
        return True

    def _record(
        self, context: Context, db: Transaction, message: Message, failure: Refusal | None
    ) -> None:
        now, attempts = context.clock(), message.attempts + 1
        if failure:
            due = now + RETRY_AFTER[min(attempts, len(RETRY_AFTER)) - 1]
            db.outbox.change(message.id, attempts=attempts, due_at=due, last_error=failure.message)
        else:
            db.outbox.change(message.id, attempts=attempts, delivered_at=now, last_error=None)
        if self.on_attempt:
            self.on_attempt(context, db, message._replace(attempts=attempts), failure)


def _send(context: Context, destination: Destination, message: Message) -> Refusal | None:
    try:
        destination.send(context, message)
    except Refusal as failure:
        return failure
    return None
